package wit_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/wit"
)

// The reference models were made with this one feature on.
var corpusOptions = wit.Options{Features: []string{"active"}}

// eachCase runs test on each file or folder in dir that has a result beside it.
func eachCase(t *testing.T, dir, suffix string, test func(t *testing.T, path string, result []byte)) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		stem, ext := e.Name(), filepath.Ext(e.Name())
		if !e.IsDir() {
			if stem = strings.TrimSuffix(stem, ext); ext != ".wit" && ext != ".wat" && ext != ".wasm" {
				continue
			}
		}
		t.Run(e.Name(), func(t *testing.T) {
			result, err := os.ReadFile(filepath.Join(dir, stem+suffix))
			if err != nil {
				t.Fatal(err)
			}
			test(t, filepath.Join(dir, e.Name()), result)
		})
	}
}

func TestCorpusValid(t *testing.T) {
	eachCase(t, testenv.Corpus(t, "wit/valid"), ".wit.json", func(t *testing.T, path string, reference []byte) {
		model, err := wit.Load(path, corpusOptions)
		if errors.Is(err, wit.ErrBinary) {
			t.Logf("following the advice in: %v", err)
			model, err = wit.Load(printBinaries(t, path), corpusOptions)
		}
		if err != nil {
			t.Fatal(err)
		}
		compareWithReference(t, model, reference)
		lowerAll(t, model)
	})
}

// printBinaries returns a copy of a case in which wasm-tools has turned each package
// that is encoded as WebAssembly into text, since pfx reads only text.
func printBinaries(t *testing.T, path string) string {
	copied := t.TempDir()
	binaries := []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if err := os.CopyFS(copied, os.DirFS(path)); err != nil {
			t.Fatal(err)
		}
		binaries, _ = filepath.Glob(filepath.Join(copied, "deps", "*.wa[st]*"))
	}
	for _, binary := range binaries {
		text := filepath.Join(copied, "root.wit")
		if binary != path {
			text = binary + ".wit"
		}
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "wasm-tools"), "component", "wit", binary, "-o", text)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if binary != path {
			if err := os.Remove(binary); err != nil {
				t.Fatal(err)
			}
		}
	}
	return copied
}

var referencePos = regexp.MustCompile(`(?:-->|\*) tests/ui/parse-fail/(\S+)`)

// TestCorpusInvalid requires every case to be refused. No standard says where: pfx
// points at the first mistake in the text, and the reference now and then at one
// that follows from it. So positions need only agree in nearly every case.
func TestCorpusInvalid(t *testing.T) {
	dir := testenv.Corpus(t, "wit/invalid")
	var cases, elsewhere int
	eachCase(t, dir, ".wit.result", func(t *testing.T, path string, result []byte) {
		_, err := wit.Load(path, corpusOptions)
		refusal, ok := errors.AsType[*wit.Error](err)
		if !ok {
			t.Fatalf("got %v, want a refusal like\n%s", err, result)
		}
		var want []string // two for a duplicate, and none for some refusals
		for _, m := range referencePos.FindAllSubmatch(result, -1) {
			want = append(want, filepath.Join(dir, string(m[1])))
		}
		if cases++; want != nil && !slices.Contains(want, refusal.Pos.String()) {
			elsewhere++
			t.Logf("got\n%v\nwhere the reference has\n%s", refusal, result)
		}
	})
	if elsewhere > 2+cases/20 {
		t.Errorf("%d of %d refusals are not at the reference's position", elsewhere, cases)
	}
}

// TestCorpusWorlds loads every API that bindings are generated for.
func TestCorpusWorlds(t *testing.T) {
	for _, suite := range []string{"codegen", "real"} {
		t.Run(suite, func(t *testing.T) {
			dir := testenv.Corpus(t, "wit/"+suite)
			for _, path := range roots(t, dir) {
				t.Run(filepath.ToSlash(path), func(t *testing.T) {
					for _, all := range []bool{false, true} {
						model, err := wit.Load(filepath.Join(dir, path), wit.Options{AllFeatures: all})
						if err != nil {
							t.Fatal(err)
						}
						lowerAll(t, model)
					}
				})
			}
		})
	}
}

// roots finds the cases in a suite. Each project's folder holds files that stand
// alone, and folders in which the outermost .wit files are one package.
func roots(t *testing.T, dir string) []string {
	var found []string
	fsys := os.DirFS(dir)
	err := fs.WalkDir(fsys, ".", func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || !strings.Contains(path, "/"):
			return err
		case filepath.Ext(path) == ".wit":
			found = append(found, path)
		case e.IsDir():
			if files, _ := fs.Glob(fsys, path+"/*.wit"); files != nil {
				found = append(found, path)
				return fs.SkipDir
			}
		}
		return nil
	})
	if err != nil || found == nil {
		t.Fatalf("found no cases in %s: %v", dir, err)
	}
	return found
}

// lowerAll requires every world to lower, or to be refused for a feature that is off.
func lowerAll(t *testing.T, model *wit.Model) {
	t.Helper()
	for _, pkg := range model.Packages {
		for _, w := range pkg.Worlds {
			_, err := w.Lower()
			if refusal, ok := errors.AsType[*wit.Error](err); err != nil && (!ok || refusal.Feature == "") {
				t.Error(err)
			}
		}
	}
}
