package build

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/text"
)

// A compiler builds a project's core module, and returns its path. It says in opts
// which handlers the mod has, unless the module itself does.
type compiler func(ctx context.Context, p *project, scratch string, opts *wrap.Options) (string, error)

// A language is one that a build can compile.
type language struct {
	name    string
	compile compiler
	// takes reports whether compile reads a source file, or leaves that to the language's own rules.
	takes func(name string) bool
}

// The extensions of source files. Those of scripts may belong to a mod's tooling instead.
var (
	cppExtensions    = []string{".cpp", ".cc", ".cxx", ".c++"}
	sourceExtensions = append([]string{".c", ".s", ".go", ".rs", ".zig", ".cppm", ".wat"}, cppExtensions...)
	scriptExtensions = []string{".js", ".mjs", ".ts", ".mts", ".py"}
)

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func isCPP(name string) bool     { return hasExtension(name, cppExtensions...) || path.Ext(name) == ".C" }
func isCFamily(name string) bool { return hasExtension(name, ".c") || isCPP(name) }

// isCInput reports whether a file is C or C++, at the top of a mod's folder or under src.
func isCInput(name string) bool {
	return isCFamily(name) && (path.Dir(name) == "." || strings.HasPrefix(name, "src/"))
}

// languageOf chooses by the files in a folder. It returns nil if none is in a language that it knows.
func languageOf(dir string, sources []string) *language {
	isGo := func(name string) bool { return path.Ext(name) == ".go" }
	_, err := os.Stat(filepath.Join(dir, "Cargo.toml"))
	switch {
	case err == nil:
		scripted := slices.Contains(sources, "build.rs") // which may compile anything
		return &language{"Rust", compileRust, func(name string) bool { return scripted || path.Ext(name) == ".rs" }}
	case slices.ContainsFunc(sources, func(name string) bool { return isGo(name) && path.Dir(name) == "." }):
		return &language{"Go", compileGo, isGo}
	case slices.ContainsFunc(sources, isCInput):
		return &language{"C or C++, from the top of the folder and src", compileC, isCInput}
	}
	return nil
}

// hasSource reports whether a folder has code that a build would compile.
func hasSource(dir string) bool {
	sources, _ := listSources(dir) // those that it could list will do
	return languageOf(dir, sources) != nil
}

// notSources are the folders at the top of a mod's whose files are not its author's code.
var notSources = []string{BindingsFolder, WITFolder, assetsName, dataName, "target", "vendor", "node_modules", "zig-out", "zig-cache"}

// listSources returns the slash-separated paths of the code in a mod's folder.
func listSources(dir string) (names []string, err error) {
	var walk func(folder string, above []fs.FileInfo) error
	walk = func(folder string, above []fs.FileInfo) error {
		here, err := os.Stat(filepath.Join(dir, folder))
		if err != nil || !here.IsDir() || slices.ContainsFunc(above, func(i fs.FileInfo) bool { return os.SameFile(i, here) }) {
			return nil //nolint:nilerr // a link may lead nowhere, to a file, or back up
		}
		entries, err := os.ReadDir(filepath.Join(dir, folder))
		for _, e := range entries {
			switch name := path.Join(folder, e.Name()); {
			case strings.HasPrefix(e.Name(), ".") || slices.Contains(notSources, name):
			case !e.IsDir() && (hasExtension(name, sourceExtensions...) || hasExtension(name, scriptExtensions...)):
				names = append(names, name)
			case strings.HasPrefix(name+"/", "src/"):
				err = errors.Join(err, walk(name, append(above, here)))
			case e.IsDir():
				_ = walk(name, nil) // what is there is only warned of
			}
		}
		return err
	}
	err = walk(".", nil)
	return names, err
}

// warnOfSkipped names the source files that a language's compiler will not read.
func (p *project) warnOfSkipped(l *language) {
	skipped := slices.DeleteFunc(slices.Clone(p.sources), func(name string) bool {
		return l.takes(name) || hasExtension(name, scriptExtensions...)
	})
	if len(skipped) == 0 {
		return
	}
	taken := p.readSources(l.takes)
	skipped = slices.DeleteFunc(skipped, func(name string) bool { // as by #include
		return bytes.Contains(taken, []byte(path.Base(name)+`"`))
	})
	if len(skipped) > 0 {
		p.notef("warning: %s is built as %s, which leaves out %s", p.Source, l.name, someOf(skipped))
	}
}

// readSources returns the text of some source files, to search for hints.
func (p *project) readSources(wanted func(name string) bool) (all []byte) {
	for _, name := range p.sources {
		if wanted(name) {
			code, _ := os.ReadFile(filepath.Join(p.dir, name)) // the compiler reports on one that it cannot read
			all = append(all, code...)
		}
	}
	return all
}

// someOf lists the first few of some files.
func someOf(names []string) string {
	const most = 8
	if len(names) > most {
		return text.List(names[:most]) + ", among others"
	}
	return text.List(names)
}
