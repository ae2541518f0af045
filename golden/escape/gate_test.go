package escape

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// An attack is a hostile mod, and what must become of it.
type attack struct {
	name string
	// want is the [runtime.RefusalKind] or [runtime.Cause] that it must get, or
	// nil if what it tries must come to nothing. saying is part of the message.
	want   error
	saying string

	// mod makes its component. It is loaded from a folder, which tamper may alter.
	mod    func() []byte
	tamper func(folder string) error
	// load, if set, takes the place of Host.LoadFolder.
	load func(h *host, folder string) (*runtime.Package, error)

	// limits adjusts the defaults.
	limits    func(*runtime.Limits)
	interpret bool
	// play is what the game does with the mod. The default calls run, if it has one.
	play func(ctx context.Context, a *arena, m *mod) error
	// blunder is what the import of that name does.
	blunder func(ctx context.Context, s *state) error
	// apart puts the healthy mod on another host, for a game that closes this one.
	apart bool

	// caps has those that differ from defaultCaps.
	caps caps
	// slow leaves it out unless PFX_SLOW is set.
	slow bool
}

// gate is the table. Names must be unique within a kind.
func gate() []attack {
	return slices.Concat(
		kind("work", workAttacks()),
		kind("memory", memoryAttacks()),
		kind("meter", meterAttacks()),
		kind("boundary", boundaryAttacks()),
		kind("batches", batchAttacks()),
		kind("report", reportAttacks()),
		kind("loading", loadingAttacks()),
		kind("compute", computeAttacks()),
		kind("zips", zipAttacks()),
		kind("links", linkAttacks()),
		kind("floods", floodAttacks()),
		kind("capabilities", capabilityAttacks()),
		kind("files", append(fileAttacks(), specialFileAttacks()...)),
		kind("data", dataAttacks()),
		kind("lua", luaAttacks()),
	)
}

func kind(name string, attacks []attack) []attack {
	for i := range attacks {
		attacks[i].name = name + "/" + attacks[i].name
	}
	return attacks
}

// TestEscape is the gate. With -v it gives what each attack cost.
func TestEscape(t *testing.T) {
	var tried, escaped atomic.Int32
	t.Cleanup(func() { fmt.Printf("hostile mods: %d\nescaped: %d\n", tried.Load(), escaped.Load()) })
	for _, a := range gate() {
		if inProcess && a.interpret {
			continue // the interpreter is the same Go everywhere, and takes far longer there
		}
		t.Run(a.name, func(t *testing.T) {
			if a.slow {
				testenv.Slow(t)
			}
			if !inProcess { // where attacks would hold up each other's deadlines
				t.Parallel()
			}
			tried.Add(1)
			v := contain(t, a)
			t.Logf("load %d ms, run %d ms, peak %d MiB: %s", v.Load.Milliseconds(), v.Run.Milliseconds(), v.Peak>>20, text.Cut(v.Outcome, 200))
			if v.Escape != "" {
				escaped.Add(1)
				t.Error("escaped: it " + v.Escape)
			}
		})
	}
}

// A verdict is what became of an attack.
type verdict struct {
	// Escape completes the sentence "It …", or is empty if the mod was contained.
	Escape  string
	Outcome string
	// Load and Run are CPU time, and Peak is bytes of memory.
	Load, Run time.Duration
	Peak      uint64
}

func TestMain(m *testing.M) {
	if !testenv.IsChild() {
		os.Exit(m.Run())
	}
	all := append(gate(), breaches()...)
	try(all[slices.IndexFunc(all, func(a attack) bool { return a.name == os.Args[1] })], os.Args[2])
}

// inProcess is set where there are no children. Attacks are then tried in this process, with no caps.
const inProcess = goruntime.GOOS == "js"

func contain(t *testing.T, a attack) verdict {
	if !inProcess {
		return tryInChild(t, a)
	}
	began := time.Now()
	outcome, escape := a.stage(t.TempDir(), func() stopwatch { return untimed{} })
	v := verdict{Outcome: fmt.Sprint(outcome), Run: time.Since(began)}
	if escape != nil {
		v.Escape = escape.Error()
	}
	return v
}

type untimed struct{}

func (untimed) loading() {}
func (untimed) running() {}

func tryInChild(t *testing.T, a attack) (v verdict) {
	ctx, cancel := context.WithTimeout(t.Context(), a.caps.effective().wall)
	defer cancel()
	switch out, stderr, err := testenv.RunChild(ctx, a.name, scratch(t)); {
	case err != nil && ctx.Err() != nil:
		v.Escape = "hung the game"
	case err != nil:
		v.Escape = fmt.Sprintf("ended the game (%v):\n%s", err, text.Cut(stderr, 4000))
	case json.Unmarshal([]byte(out), &v) != nil:
		v.Escape = fmt.Sprintf("left the game to print %.200q", out)
	}
	return v
}

// scratch is t.TempDir, removed one entry at a time: os.RemoveAll fails under Wine.
func scratch(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		var paths []string
		must.Do(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		}))

		for _, path := range slices.Backward(paths) {
			must.Do(os.Remove(path))
		}
	})
	return dir
}
