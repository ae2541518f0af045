package scaffold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
)

const pfxModule = "github.com/pfx-mod/pfx"

// A Source is a copy of pfx's own code.
type Source struct {
	// Dir is its absolute path.
	Dir string
	// Version is set for a copy in Go's module cache, which a game requires by
	// version. Any other is a clone, which a game points at.
	Version string
}

// SourceAt returns the copy of pfx in dir.
func SourceAt(dir string) (Source, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Source{}, err
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "go.mod")); modfile.ModulePath(text) != pfxModule {
		return Source{}, fmt.Errorf("%s is not a copy of pfx: it has no go.mod for %s", dir, pfxModule)
	}
	s := Source{Dir: dir}
	if _, escaped, ok := strings.Cut(filepath.ToSlash(dir), "/"+pfxModule+"@"); ok {
		s.Version, err = module.UnescapeVersion(escaped)
	}
	return s, err
}

// FindSource returns the copy of pfx that the running program was built from.
func FindSource(ctx context.Context) (Source, error) {
	if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		if s, err := SourceAt(filepath.Join(file, "..", "..", "..", "..")); err == nil {
			return s, nil
		}
	}
	// The program was built with -trimpath, or its source has gone. Go may know
	// that version, or the current folder may be in a module that has pfx.
	queries := [][]string{{"list", "-m", "-json", pfxModule}}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == pfxModule && info.Main.Sum != "" {
		queries = [][]string{{"mod", "download", "-json", pfxModule + "@" + info.Main.Version}, queries[0]}
	}
	for _, query := range queries {
		var found struct{ Dir string }
		out, err := exec.CommandContext(ctx, "go", query...).Output()
		if err == nil && json.Unmarshal(out, &found) == nil && found.Dir != "" {
			return SourceAt(found.Dir)
		}
	}
	return Source{}, errors.New("cannot find the copy of pfx that this pfxgen was built from; give the path of a clone with --pfx")
}

// moduleFiles returns the go.mod and go.sum of a module that uses pfx and pfxgen.
// They have all that pfx's own have, so Go needs to look nothing up.
func (s Source) moduleFiles(path string) (goMod, goSum []byte, err error) {
	ownPath := filepath.Join(s.Dir, "go.mod")
	text, err := os.ReadFile(ownPath)
	if err != nil {
		return nil, nil, err
	}
	own, err := modfile.Parse(ownPath, text, nil)
	if err != nil {
		return nil, nil, err
	}
	if goSum, err = os.ReadFile(filepath.Join(s.Dir, "go.sum")); err != nil {
		return nil, nil, err
	}

	f := &modfile.File{}
	requires := []*modfile.Require{{Mod: module.Version{Path: pfxModule, Version: cmp.Or(s.Version, "v0.0.0")}}}
	for _, r := range own.Require {
		requires = append(requires, &modfile.Require{Mod: r.Mod, Indirect: true})
	}
	err = errors.Join(f.AddModuleStmt(path), f.AddGoStmt(own.Go.Version), f.AddTool(pfxModule+"/cmd/pfxgen"))
	f.SetRequireSeparateIndirect(requires)
	if s.Version == "" {
		err = errors.Join(err, f.AddReplace(pfxModule, "", s.Dir, ""))
	} else {
		sums, sumErr := s.sums()
		goSum, err = append(goSum, sums...), errors.Join(err, sumErr)
	}
	f.Cleanup()
	return modfile.Format(f.Syntax), goSum, err
}

// sums returns the lines of go.sum for a copy in the module cache.
func (s Source) sums() (string, error) {
	whole, err := dirhash.HashDir(s.Dir, pfxModule+"@"+s.Version, dirhash.Hash1)
	if err != nil {
		return "", err
	}
	goMod, err := dirhash.Hash1([]string{"go.mod"}, func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(s.Dir, name)) })
	return fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", pfxModule, s.Version, whole, goMod), err
}
