package folder

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
)

var roomy = Limits{Bytes: 256 << 20, Files: 1024, WriteFuel: 1000}

func want(t testing.TB, what string, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Fatalf("%s: got %v, want %v", what, got, wanted)
	}
}

func write(d *Data, name string, size int) error { return d.Write(free, name, make([]byte, size)) }

func read(d *Data, name string) error {
	_, err := d.Read(free, name, 0, math.MaxUint64)
	return err
}

// restarted returns d as a new process would have it.
func restarted(d *Data) *Data {
	return &Data{home: d.home, limits: d.limits, ledger: new(ledger), view: d.view}
}

func wantOnDisk(t *testing.T, dir string, names ...string) {
	t.Helper()
	var got []string
	want(t, "walking", fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		got = append(got, name)
		return err
	}), nil)
	if !slices.Equal(got[1:], names) {
		t.Fatalf("the disk has %q, want %q", got[1:], names)
	}
}

func TestFoldersComeAndGo(t *testing.T) {
	d := NewData(t.TempDir(), roomy)
	want(t, "reading", read(d, "a"), ErrNotFound)
	wantOnDisk(t, d.home)
	want(t, "writing", errors.Join(write(d, "a/b/c", 1), write(d, "a/d", 1)), nil)
	want(t, "a file over a folder", write(d, "a/b", 1), ErrWrongKind)
	want(t, "a file in a file", write(d, "a/d/e", 1), ErrWrongKind)
	want(t, "reading in a file", read(d, "a/d/e"), ErrNotFound)
	want(t, "reading a folder", read(d, "a"), ErrWrongKind)
	want(t, "removing a folder", d.Remove(free, "a"), ErrWrongKind)
	want(t, "removing", d.Remove(free, "a/b/c"), nil)
	wantOnDisk(t, d.home, "data", "data/a", "data/a/d")
	want(t, "removing again", d.Remove(free, "a/b/c"), ErrNotFound)
}

func TestNamesHaveOneSpelling(t *testing.T) {
	d := NewData(t.TempDir(), roomy)
	for first, second := range map[string]string{"Save": "save", "Maps/a": "maps/b", "caf\u00e9": "cafe\u0301", "straße": "STRASSE"} {
		want(t, first, write(d, first, 1), nil)
		want(t, "writing "+second, write(d, second, 1), ErrNameTaken)
		want(t, "reading "+second, read(d, second), ErrNotFound)
		want(t, "removing "+second, d.Remove(free, second), ErrNotFound)
		want(t, "reading "+first, read(restarted(d), first), nil)
	}
}

func TestQuota(t *testing.T) {
	d := NewData(t.TempDir(), Limits{Bytes: 100, Files: 4})
	want(t, "filling", errors.Join(write(d, "a", 60), write(d, "b", 40)), nil)
	want(t, "one byte more", write(d, "c", 1), ErrFull)
	want(t, "after a restart", write(restarted(d), "c", 1), ErrFull)
	want(t, "growing", write(d, "a", 61), ErrFull)
	want(t, "replacing", write(d, "a", 60), nil)
	want(t, "two folders and a file", write(d, "c/d/e", 0), ErrFull)
	want(t, "a folder and a file", write(d, "c/d", 0), nil)
	want(t, "one file more", write(d, "e", 0), ErrFull)
	wantOnDisk(t, filepath.Join(d.home, "data"), "a", "b", "c", "c/d")

	want(t, "the player's tidying", os.Remove(filepath.Join(d.home, "data", "b")), nil)
	want(t, "after it", write(d, "e", 40), nil)
	lowered := NewData(d.home, Limits{Bytes: 10, Files: 1})
	want(t, "saving under a lower quota", write(lowered, "a", 60), nil)
}

func TestInstancesShareTheQuota(t *testing.T) {
	home, limits := t.TempDir(), Limits{Bytes: 30, Files: 100}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if err := write(NewData(home, limits), fmt.Sprint(i), 10); err != nil && !errors.Is(err, ErrFull) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if files, _ := os.ReadDir(filepath.Join(home, "data")); len(files) != 3 {
		t.Errorf("the disk has %v", files)
	}
}

func TestDraft(t *testing.T) {
	d := NewData(t.TempDir(), Limits{Bytes: 100, Files: 10})
	draft, err := d.Draft(free, "Map")
	want(t, "beginning", err, nil)
	_, err = draft.Write(make([]byte, 70))
	want(t, "drafting", errors.Join(err, draft.Flush()), nil)
	want(t, "reading it early", read(d, "Map"), ErrNotFound)
	want(t, "writing beside it", write(NewData(d.home, d.limits), "map", 31), ErrFull)
	want(t, "taking its name", write(d, "map", 30), nil)
	want(t, "publishing", draft.Publish(free), ErrNameTaken)
	draft.Discard()
	want(t, "using its room", write(d, "b", 70), nil)
	wantOnDisk(t, d.home, "data", "data/b", "data/map")
}

func TestWorkIsPaidForFirst(t *testing.T) {
	d, broke := NewData(t.TempDir(), roomy), errors.New("out of fuel")
	for name, op := range map[string]func(Meter) error{
		"write":  func(pay Meter) error { return d.Write(pay, "a", []byte("new")) },
		"remove": func(pay Meter) error { return d.Remove(pay, "a") },
	} {
		// Whichever payment fails, nothing has changed.
		want(t, "setting up", d.Write(free, "a", []byte("old")), nil)
		for paid := 0; ; paid++ {
			left := paid
			err := op(func(uint64) error {
				if left--; left < 0 {
					return broke
				}
				return nil
			})
			if err == nil && paid > 0 {
				break
			}
			want(t, name, err, broke)
			wantOnDisk(t, d.home, "data", "data/a")
			if got, _ := d.Read(free, "a", 0, 9); string(got) != "old" {
				t.Fatalf("%s left %q after %d payments", name, got, paid)
			}
		}
	}
}

const (
	writerVariable = "PFX_WRITER"
	victimSize     = 1 << 20
)

// TestMain makes a child write until it is killed, with one draft half done.
func TestMain(m *testing.M) {
	home := os.Getenv(writerVariable)
	if home == "" {
		os.Exit(m.Run())
	}
	d := NewData(home, roomy)
	draft, err := d.Draft(free, "save")
	if err == nil {
		_, err = draft.Write(make([]byte, victimSize/2))
	}
	for i := 0; err == nil; i++ {
		if err = d.Write(free, "save", bytes.Repeat([]byte{byte(i)}, victimSize)); err == nil {
			_, err = fmt.Println("written") // this fails once the parent has gone
		}
	}
	panic(err)
}

func TestKilledInMidWrite(t *testing.T) {
	self, err := os.Executable()
	want(t, "finding the test", err, nil)
	home := t.TempDir()
	for round := range 6 {
		args := append(strings.Fields(os.Getenv("PFX_EXEC")), self)
		child := exec.CommandContext(t.Context(), args[0], args[1:]...)
		child.Env, child.Stderr = append(os.Environ(), writerVariable+"="+home), os.Stderr
		out, err := child.StdoutPipe()
		want(t, "starting", errors.Join(err, child.Start()), nil)
		_, err = bufio.NewReader(out).ReadString('\n')
		time.Sleep(time.Duration(round) * 400 * time.Microsecond)
		want(t, "killing", errors.Join(err, child.Process.Kill()), nil)
		_ = child.Wait() // it says that the child was killed

		got, err := os.ReadFile(filepath.Join(home, "data", "save"))
		if err != nil || len(got) != victimSize || bytes.Count(got, got[:1]) != victimSize {
			t.Fatalf("the file has %d bytes, which are not those of one write: %v", len(got), err)
		}
		if files, _ := os.ReadDir(filepath.Join(home, "data")); len(files) < 2 || len(files) > 3 {
			t.Fatalf("want the file and this child's drafts, got %v", files)
		}
	}
	want(t, "using all the rest", write(NewData(home, Limits{Bytes: victimSize + 1, Files: 2}), "more", 1), nil)
	wantOnDisk(t, home, "data", "data/more", "data/save")
}

// BenchmarkFuel shows how long a unit of fuel can hold up the game.
func BenchmarkFuel(b *testing.B) {
	for _, files := range []int{1, 1000} {
		d := NewData(b.TempDir(), Limits{Bytes: 256 << 20, Files: 1024, WriteFuel: 2_000_000})
		want(b, "setting up", write(d, "save", 100), nil)
		for i := range files - 1 {
			want(b, "setting up", os.WriteFile(filepath.Join(d.home, "data", fmt.Sprint("chunk-", i)), nil, 0o666), nil)
		}
		run := func(name string, op func(Meter) error) {
			b.Run(fmt.Sprint(name, "/files=", files), func(b *testing.B) {
				var fuel uint64
				for b.Loop() {
					want(b, name, op(func(n uint64) error { fuel += n; return nil }), nil)
				}
				b.ReportMetric(float64(fuel)/float64(b.N), "fuel/op")
				b.ReportMetric(float64(b.Elapsed())/float64(fuel), "ns/fuel")
			})
		}
		run("read", func(pay Meter) error { _, err := d.Read(pay, "save", 0, 100); return err })
		run("list", func(pay Meter) error { _, err := d.List(pay, ""); return err })
		run("write", func(pay Meter) error { return d.Write(pay, "save", make([]byte, 100)) })
	}
}

func TestOnlyDraftsAreSwept(t *testing.T) {
	d := NewData(t.TempDir(), roomy)
	dead := draftPrefix + strings.Repeat("A", 52)
	filetree.Tree{"data/" + dead: "", "data/.draft-notes": "mine"}.Write(d.home)
	want(t, "writing", write(d, "a", 1), nil)
	wantOnDisk(t, d.home, "data", "data/.draft-notes", "data/a")
}
