package publish

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/onedrive"
)

type tree = filetree.Tree

func job(folder string, files tree) Job {
	j := Job{Folder: folder}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		j.Files = append(j.Files, File{name, []byte(files[name])})
	}
	return j
}

func read(folder string) tree { return filetree.Read(folder, "record.json", "busy") }

func both(a, b tree) tree {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

var (
	first  = tree{"m": "1", "same": "s", "a/stale/x": "x", "a/file": "f", "a/folder/in/x": "x", "a/Case": "c"}
	second = tree{"m": "2", "same": "s", "a/new": "n", "a/file/x": "x", "a/folder": "f", "a/case": "c"}
	theirs = tree{".git/HEAD": "h", "README.md": "r", "a/drawn": "d", "data/best": "7"}
)

func TestOnlyItsOwnFilesChange(t *testing.T) {
	dir := t.TempDir()
	must.Get(job(dir, first).Run(t.Context()))
	theirs.Write(dir)
	same := must.Get(os.Stat(filepath.Join(dir, "same")))
	os.SameFile(same, same) // Windows looks up a file's identity only when first asked

	report := must.Get(job(dir, second).Run(t.Context()))
	read(dir).Want(t, both(second, theirs))
	if want := []string{"README.md", "a/drawn", "data"}; !slices.Equal(report.Foreign, want) || report.Kept != "" {
		t.Errorf("got %+v, want %v", report, want)
	}
	if !os.SameFile(same, must.Get(os.Stat(filepath.Join(dir, "same")))) {
		t.Error("a file that was right was written again")
	}
	if _, err := os.Stat(filepath.Join(dir, "a", "stale")); err == nil {
		t.Error("an emptied folder is still there")
	}
}

func TestSomeonesFileInTheWayChangesNothing(t *testing.T) {
	for name, why := range map[string]string{
		"m": "has been changed", "same": "has been changed", "a/file": "has been changed",
		"a/new": "did not write", "a/NEW": "did not write", "a/new/x": "did not write", "a/folder/in/.theirs": "did not write",
	} {
		dir := t.TempDir()
		must.Get(job(dir, first).Run(t.Context()))
		before := filetree.Read(tree{name: "by hand"}.Write(dir))
		if _, err := job(dir, second).Run(t.Context()); err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), filepath.FromSlash(name)) {
			t.Errorf("%s: got %v", name, err)
		}
		filetree.Read(dir).Want(t, before)
	}

	dir := first.Write(t.TempDir())
	if _, err := job(dir, second).Run(t.Context()); err == nil {
		t.Error("files with no record were replaced")
	}
	filetree.Read(dir).Want(t, first)
}

func TestWhatSomeoneWroteOutlastsTheNeedForIt(t *testing.T) {
	dir := tree{"right": "r"}.Write(t.TempDir())
	must.Get(job(dir, tree{"right": "r", "edited": "1", "m": "1"}).Run(t.Context()))
	tree{"edited": "2"}.Write(dir)
	must.Get(job(dir, tree{"m": "1"}).Run(t.Context()))
	read(dir).Want(t, tree{"right": "r", "edited": "2", "m": "1"})
}

func TestAdopting(t *testing.T) {
	for _, record := range []tree{nil, {recordName: "<<<<<<< damaged"}} {
		dir := record.Write(both(first, theirs).Write(t.TempDir()))
		j := job(dir, second)
		j.Adopt = !Recorded(dir)
		kept := must.Get(j.Run(t.Context())).Kept
		read(kept).Want(t, tree{"m": "1", "a/file": "f", "a/folder/in/x": "x", "a/Case": "c"})
		must.Do(os.RemoveAll(kept))
		read(dir).Want(t, both(both(second, theirs), tree{"a/stale/x": "x"}))

		must.Get(job(dir, tree{"same": "changed"}).Run(t.Context()))
		read(dir).Want(t, both(theirs, tree{"same": "changed", "a/stale/x": "x"}))
	}
}

func TestAJobMayBeKilledAtAnyStep(t *testing.T) {
	killed := errors.New("killed")
	for steps := 1; ; steps++ {
		for _, next := range []tree{first, second, {"m": "3"}} {
			dir := t.TempDir()
			must.Get(job(dir, first).Run(t.Context()))
			theirs.Write(dir)
			j, left := job(dir, second), steps
			j.afterStep = func() error {
				if left--; left == 0 {
					return killed
				}
				return nil
			}
			if _, err := j.Run(t.Context()); !errors.Is(err, killed) {
				if must.Do(err); steps < len(second) {
					t.Errorf("it took fewer than %d steps", steps)
				}
				return
			}
			must.Get(job(dir, next).Run(t.Context()))
			read(dir).Want(t, both(next, theirs))
		}
	}
}

func TestAFileThatCannotBeWrittenChangesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "m")
	bad := both(second, tree{"z/" + strings.Repeat("x", 300): ""})
	if _, err := job(dir, bad).Run(t.Context()); err == nil {
		t.Fatal("it was written")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a first job that failed left its folder")
	}
	must.Get(job(dir, first).Run(t.Context()))
	before := filetree.Read(dir)
	if _, err := job(dir, bad).Run(t.Context()); err == nil {
		t.Fatal("it was written")
	}
	filetree.Read(dir).Want(t, before)
}

func TestJobsTakeTurns(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for n := range 4 {
		wg.Go(func() {
			if _, err := job(dir, tree{"a": strconv.Itoa(n), "b": strconv.Itoa(n)}).Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	got := read(dir)
	got.Want(t, tree{"a": got["a"], "b": got["a"]})
}

func TestRecordVersions(t *testing.T) {
	dir := t.TempDir()
	tree{recordName: string(must.Get(os.ReadFile("testdata/record-1.json"))), "a/old": "1", "m": "2"}.Write(dir)
	if p := must.Get(job(dir, tree{"m": "3"}).plan(onedrive.FS(os.DirFS(dir)))); !slices.Equal(p.removeLast, []string{"a/old"}) {
		t.Errorf("in OneDrive, the plan is %+v", p)
	}
	must.Get(job(dir, tree{"m": "3"}).Run(t.Context()))
	read(dir).Want(t, tree{"m": "3"})

	tree{recordName: `{"version": 2, "files": []}`}.Write(dir)
	if _, err := job(dir, tree{"m": "4"}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("with a later record, got %v", err)
	}
}
