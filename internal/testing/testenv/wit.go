package testenv

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
)

// WITCases returns the folder of one suite of valid WIT in the conformance files,
// and the slash-separated path in it of each case: a file that stands alone, or a
// folder whose outermost files are one package.
func WITCases(tb testing.TB, suite string) (dir string, cases []string) {
	tb.Helper()
	dir = Corpus(tb, "wit/"+suite)
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case suite != "valid" && path.Dir(name) == ".":
			// The other suites have a folder for each project, with unrelated files in it.
		case e.IsDir():
			if inside, _ := fs.Glob(files, name+"/*.wit"); inside != nil {
				cases = append(cases, name)
				return fs.SkipDir
			}
		case filepath.Ext(name) == ".wit":
			cases = append(cases, name)
		}
		return nil
	})
	if err != nil || cases == nil {
		tb.Fatalf("found no cases in %s: %v", dir, err)
	}
	return dir, cases
}
