// Package tree_test holds the repository to the layout that docs/design.md describes, and checks its links.
package tree_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

const (
	module = "github.com/pfx-mod/pfx/"
	root   = "../../.."
)

// shipping returns the packages that end up in a game or in pfxgen.
var shipping = sync.OnceValue(func() []*packages.Package {
	// go test repeats a cached result unless a folder that the test itself listed has changed.
	must.Do(filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != root && (d.Name() == "testdata" || d.Name()[0] == '.') {
			return fs.SkipDir
		}
		return err
	}))
	all := must.Get(packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedImports | packages.NeedTypes}, "./..."))
	if packages.PrintErrors(all) > 0 {
		panic("the module does not build")
	}
	return slices.DeleteFunc(all, func(p *packages.Package) bool {
		return within(p.PkgPath, "internal/testing", "examples", "golden") || p.Name == "main" && !within(p.PkgPath, "cmd")
	})
})

// within reports whether an import path is one of this module's folders, or beneath one.
func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(f string) bool { return strings.HasPrefix(path+"/", module+f+"/") })
}

func short(path string) string { return strings.TrimPrefix(path, module) }

// layers lists the trees from the bottom up. A package belongs to the longest folder that
// holds it, and may import only from its own layer and those beneath.
var layers = [][]string{
	{"internal", "runtime/abi/schema"},
	// These two act as a game does, for both package replay and pfxgen. So they import runtime,
	// but cannot lie in runtime/internal, which pfxgen cannot see.
	{"runtime", "internal/standin", "internal/coremodule"},
	{"wit", "internal/handler", "internal/outline"}, // which gen and pfxgen share
	{"gen", "templates"},
	{"internal/tool"},
	{"cmd"},
	{"internal/testing", "examples", "golden"},
}

func layerOf(t *testing.T, path string) (layer int) {
	longest := ""
	for i, folders := range layers {
		for _, f := range folders {
			if within(path, f) && len(f) > len(longest) {
				layer, longest = i, f
			}
		}
	}
	if longest == "" {
		t.Errorf("%s is in no layer", short(path))
	}
	return layer
}

func TestImportsPointDownwards(t *testing.T) {
	for _, p := range shipping() {
		for path := range p.Imports {
			if strings.HasPrefix(path, module) && layerOf(t, path) > layerOf(t, p.PkgPath) {
				t.Errorf("%s imports %s, which is in a layer above it", short(p.PkgPath), short(path))
			}
		}
	}
}

func TestWhatTheRuntimeAndTheGeneratorLink(t *testing.T) {
	for name, allowed := range map[string][]string{
		"runtime": {"github.com/tetratelabs/wazero", "github.com/pelletier/go-toml/v2", "golang.org/x/"},
		"gen":     {"github.com/dave/jennifer", "golang.org/x/"},
	} {
		for _, system := range []string{"linux", "darwin", "windows"} {
			config := &packages.Config{
				Dir: root, Env: append(os.Environ(), "GOOS="+system),
				Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
			}
			for p := range packages.Postorder(must.Get(packages.Load(config, module+name))) {
				if p.Module != nil && !p.Module.Main && !slices.ContainsFunc(allowed, func(a string) bool { return strings.HasPrefix(p.Module.Path, a) }) {
					t.Errorf("on %s, package %s links %s", system, name, p.PkgPath)
				}
			}
		}
	}
}

func TestPackageNamesAreDistinct(t *testing.T) {
	seen := map[string]string{}
	for _, p := range shipping() {
		// An interface's bindings take its name, and so does the extension that serves it.
		if strings.HasPrefix(p.PkgPath, module+"runtime/mods/") {
			continue
		}
		if other, taken := seen[p.Name]; taken {
			t.Errorf("%s and %s are both named %s", short(other), short(p.PkgPath), p.Name)
		}
		seen[p.Name] = p.PkgPath
	}
}
