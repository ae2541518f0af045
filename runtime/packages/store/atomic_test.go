package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages"
)

func pair(version int) Order {
	return exactly(fmt.Sprintf("a %d.0.0; b = '^%[1]d'", version), fmt.Sprintf("b %d.0.0", version))
}

func pairText(version int) string { return fmt.Sprintf("a %d.0.0, b %[1]d.0.0", version) }

func errorOf[T any](_ T, err error) error { return err }

// operations are what a child process can be told to do.
var operations = map[string]func(context.Context, *Store) error{
	"install":  func(ctx context.Context, s *Store) error { return errorOf(s.Install(ctx, pair(3))) },
	"remove":   func(ctx context.Context, s *Store) error { return errorOf(s.Remove(ctx, "a")) },
	"rollback": func(ctx context.Context, s *Store) error { return errorOf(s.Rollback(ctx)) },
	"collect":  func(ctx context.Context, s *Store) error { return errorOf(s.Collect(ctx, 0)) },
	"many": func(ctx context.Context, s *Store) (err error) {
		for i := range 5 {
			err = errors.Join(err, errorOf(s.Install(ctx, exactly(fmt.Sprintf("m%d-%d 1.0.0", os.Getpid(), i), "shared 1.0.0"))))
		}
		return err
	},
}

const killed = 9

// TestMain is also the child, which dies at the step given, with nothing cleaned up.
func TestMain(m *testing.M) {
	if !testenv.IsChild() {
		os.Exit(m.Run())
	}
	s, steps := New(os.Args[1], limits), must.Get(strconv.Atoi(os.Args[3]))
	s.step = func() {
		if steps--; steps == 0 {
			os.Exit(killed)
		}
	}
	if err := operations[os.Args[2]](context.Background(), s); err != nil {
		panic(err)
	}
}

func child(t *testing.T, s *Store, operation string, step int) error {
	if _, stderr, err := testenv.RunChild(t.Context(), s.dir, operation, strconv.Itoa(step)); err != nil {
		return fmt.Errorf("%w\n%s", err, stderr)
	}
	return nil
}

func TestKilledAtEveryStep(t *testing.T) {
	for _, c := range []struct {
		operation     string
		history       int
		before, after string
	}{
		{"install", 0, "", pairText(3)},
		{"install", 2, pairText(2), pairText(3)},
		{"remove", 2, pairText(2), "b 2.0.0"},
		{"rollback", 2, pairText(2), pairText(1)},
		{"collect", 2, pairText(2), pairText(2)},
	} {
		t.Run(fmt.Sprint(c.operation, c.history), func(t *testing.T) {
			start := New(t.TempDir(), limits)
			for version := range c.history {
				must.Get(start.Install(t.Context(), pair(version+1)))
			}
			outcomes := map[string]int{}
			for step := 1; ; step++ {
				s := New(t.TempDir(), limits)
				if err := os.CopyFS(s.dir, os.DirFS(start.dir)); err != nil {
					t.Fatal(err)
				}
				err := child(t, s, c.operation, step)
				if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != killed) {
					t.Fatal(err)
				} else if err == nil {
					wantWhole(t, s, c.after)
					break
				}
				got := seen(s.dir)
				if outcomes[got]++; got == c.before {
					wantWhole(t, s, c.before)
					if err := operations[c.operation](t.Context(), s); err != nil {
						t.Fatalf("after step %d: %v", step, err)
					}
				}
				must.Get(s.Collect(t.Context(), 0))
				wantWhole(t, s, c.after)
				for _, path := range must.Get(filepath.Glob(filepath.Join(s.path(), "*", "*"))) {
					if atomicfile.IsTemporary(filepath.Base(path)) {
						t.Errorf("after step %d, %s outlasts a collection", step, path)
					}
				}
			}
			if outcomes[c.before] == 0 || outcomes[c.after] == 0 {
				t.Errorf("the steps did not fall on both sides of the switch: %v", outcomes)
			}
		})
	}
}

func TestInstallsAtOnce(t *testing.T) {
	s := New(filepath.Join(t.TempDir(), "mods"), limits)
	var group errgroup.Group
	group.Go(func() error { return child(t, s, "many", 0) })
	group.Go(func() error { return child(t, s, "many", 0) })
	group.Go(func() error { return operations["many"](t.Context(), s) })
	group.Go(func() error { return errorOf(s.Install(t.Context(), pair(1))) })
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if g := must.Get(s.Current()); g.Number != 16 || len(g.Lock.Mods) != 18 {
		t.Errorf("an install was lost: generation %d has %s", g.Number, seen(s.dir))
	}
	if problems := must.Get(s.Verify(t.Context())).Problems; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestWaitingIsShownAndCanBeCancelled(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	ctx, cancel := context.WithCancel(t.Context())
	s.Progress = func(p Progress) {
		if strings.HasPrefix(p.Doing, "waiting") {
			cancel()
		}
	}
	if err := s.locked(t.Context(), func(txn) error { return errorOf(s.Install(ctx, pair(2))) }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantWhole(t, s, pairText(1))
}

func TestAScanThatIsCollectedSaysSo(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	found := must.Get(packages.Scan(limits, s.dir))
	must.Get(s.Install(t.Context(), pair(2)))
	if must.Get(s.Collect(t.Context(), 1)); readAll(found) != pairText(1) {
		t.Errorf("got %s", readAll(found))
	}
	if c := must.Get(s.Collect(t.Context(), 0)); c.Packages != 2 {
		t.Errorf("collected %+v", c)
	}
	_, err := found.Entries[0].Read(limits)
	if wantError(t, err, "list them again"); !errors.Is(err, packages.RefusedChanged) {
		t.Errorf("got %v", err)
	}
}

// loadDir loads the mods as a game does, and returns their ids and versions.
func loadDir(dir string, options ...packages.Option) string {
	host := must.Get(runtime.NewHost[int](runtime.API{}, limits))
	defer host.Close()
	host.Use(anyLayer{})
	loaded := must.Get(packages.LoadDir(host, dir, options...))
	var mods []string
	for _, r := range loaded.Refused {
		mods = append(mods, r.Error())
	}
	for _, pkg := range loaded.Packages {
		mods = append(mods, pkg.Manifest().ID+" "+pkg.Manifest().Version)
	}
	slices.Sort(mods)
	return strings.Join(mods, ", ")
}

type anyLayer struct{}

func (anyLayer) Tables() []string               { return []string{"layer"} }
func (anyLayer) Admit(*runtime.Candidate) error { return nil }

func TestALoadThatIsCollectedStartsAgain(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	overtake := sync.OnceFunc(func() { // after b has loaded, and before a is read
		must.Get(s.Install(t.Context(), pair(2)))
		must.Get(s.Collect(t.Context(), 0))
	})
	if got := loadDir(s.dir, packages.WithProgress(func(packages.Progress) { overtake() })); got != pairText(2) {
		t.Errorf("got %s", got)
	}
}

func TestAScanLeavesNoFileOpen(t *testing.T) {
	if goruntime.GOOS != "linux" {
		t.Skip("it counts open files in /proc")
	}
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	found := must.Get(packages.Scan(limits, s.dir))
	for _, fd := range must.Get(filepath.Glob("/proc/self/fd/*")) {
		if path, _ := os.Readlink(fd); strings.Contains(path, t.Name()) {
			t.Errorf("%s is open", path)
		}
	}
	if got := readAll(found); got != pairText(1) {
		t.Errorf("got %s", got)
	}
}

func TestAViewThatIsOvertakenLooksAgain(t *testing.T) {
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	var looked []int
	err := s.reading(func(root *os.Root) error {
		return installed.View(root, func(g installed.Generation) {
			if looked = append(looked, g.Number); g.Number == 1 {
				must.Get(s.Install(t.Context(), pair(2)))
			}
		})
	})
	if fmt.Sprint(looked) != "[1 2]" || err != nil {
		t.Errorf("looked at %v, %v", looked, err)
	}
}

func TestLoadingDuringChanges(t *testing.T) {
	const last = 25
	s := New(t.TempDir(), limits)
	must.Get(s.Install(t.Context(), pair(1)))
	group, ctx := errgroup.WithContext(t.Context())
	group.Go(func() (err error) {
		for version := 2; version <= last && err == nil; version++ {
			err = errors.Join(errorOf(s.Install(ctx, pair(version))), errorOf(s.Collect(ctx, 0)))
		}
		return err
	})
	for version := 1; version < last && ctx.Err() == nil; {
		got := loadDir(s.dir)
		for version < last && got != pairText(version) {
			version++
		}
		if got != pairText(version) {
			t.Errorf("a game sees %q", got)
		}
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}
