package gen_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/wit"
)

// A corpusCase is a WIT file, or a folder that is one package.
type corpusCase struct {
	name, path string
	worlds     []*wit.World
	err        error
}

func corpusCases(tb testing.TB) []*corpusCase {
	root := testenv.Corpus(tb, "wit")
	var cases []*corpusCase
	for _, suite := range []string{"codegen", "real", "valid"} {
		suite = filepath.Join(root, suite)
		if _, err := os.Stat(suite); err != nil {
			continue
		}
		must.Do(filepath.WalkDir(suite, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !isCase(path, entry) {
				return err
			}
			name, _ := filepath.Rel(root, path)
			cases = append(cases, loadCase(filepath.ToSlash(name), path))
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}))

	}
	return cases
}

// isCase tells a package's folder from a suite's, whose files are unrelated and
// which has a licence beside them or lies directly in codegen.
func isCase(path string, entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return filepath.Ext(path) == ".wit"
	}
	parent := filepath.Base(filepath.Dir(path))
	if parent == "codegen" || filepath.Base(path) == "valid" {
		return false
	}
	files, _ := filepath.Glob(filepath.Join(path, "*.wit"))
	return len(files) > 0
}

func loadCase(name, path string) *corpusCase {
	c := &corpusCase{name: name, path: path}
	model, err := wit.Load(path, wit.Options{Features: []string{"active"}})
	if c.err = err; err == nil {
		for _, pkg := range model.Packages {
			c.worlds = append(c.worlds, pkg.Worlds...)
		}
	}
	return c
}

// testCorpus generates every world into one module, so that each check runs once,
// and gives each case the complaints that are about its own folders.
func testCorpus(t *testing.T, m module, side generator, checks ...[]string) {
	cases := corpusCases(t)
	results := make([][]error, len(cases))
	folder := func(i int) string { return fmt.Sprintf("case%03d/", i) }
	for i, c := range cases {
		for j, world := range c.worlds {
			results[i] = append(results[i], m.generate(t, side, world, fmt.Sprint(folder(i), "world", j)))
		}
	}
	var output strings.Builder
	for _, args := range checks {
		if out, err := m.run(t, args...); err != nil {
			t.Errorf("go %s: %v\n%.2000s", strings.Join(args, " "), err, out)
			output.WriteString(out)
		}
	}
	var passed, refused int
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if errors.Is(c.err, wit.ErrBinary) {
				t.Logf("refused: %v", c.err)
				return
			}
			must.Do(c.err)
			for _, err := range results[i] {
				if witErr, ok := errors.AsType[*wit.Error](err); ok && witErr.Feature != "" {
					t.Logf("refused: %s", witErr.Msg)
					refused++
				} else if err != nil {
					t.Error(err)
				} else {
					passed++
				}
			}
			for line := range strings.Lines(filepath.ToSlash(output.String())) {
				if strings.Contains(line, folder(i)) {
					t.Error(strings.TrimSpace(line))
				}
			}
		})
	}
	t.Logf("%d cases: %d worlds generated, and %d were refused for a feature", len(cases), passed, refused)
}

func TestCorpusBindings(t *testing.T) {
	testCorpus(t, newGameModule(t), gen.Host, []string{"vet", "./..."})
}

// BenchmarkCorpusLargest generates the world whose bindings are the longest.
func BenchmarkCorpusLargest(b *testing.B) {
	var largest *wit.World
	most := 0
	for _, c := range corpusCases(b) {
		for _, world := range c.worlds {
			files, _ := gen.Host(world, play) // a refused world has none
			size := 0
			for _, text := range files {
				size += len(text)
			}
			if size > most {
				largest, most = world, size
			}
		}
	}
	b.Logf("%s: %d KiB of Go", largest.ID(), most>>10)
	for b.Loop() {
		_, err := gen.Host(largest, play)
		must.Do(err)
	}
}

func TestCorpusGuestBindings(t *testing.T) {
	testCorpus(t, newModModule(t), guestWithStub, []string{"vet", "./..."}, []string{"GOOS=wasip1", "GOARCH=wasm", "vet", "./..."})
}
