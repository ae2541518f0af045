package escape

import (
	"encoding/binary"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestRoundsLeaveNothing(t *testing.T) { testRounds(t, 200) }

func TestTenThousandRoundsLeaveNothing(t *testing.T) {
	testenv.Slow(t)
	testRounds(t, 10_000)
}

// testRounds loads, starts, fails and closes a mod that many times, in each way
// that a game might.
func testRounds(t *testing.T, rounds int) {
	for _, way := range []struct {
		name                   string
		closePackage, ownHosts bool
	}{
		{"closing each package", true, false},
		{"leaving packages to the collector", false, false},
		{"with a host for each", false, true},
	} {
		t.Run(way.name, func(t *testing.T) {
			shared := open(t, attack{blunder: panics})
			round := func(i int) {
				game := shared
				if way.ownHosts {
					game = newArena(attack{blunder: panics})
					defer func() { must.Do(game.close()) }()
				}
				pkg := game.load("failing", failing(i))
				m, err := game.host.Start(t.Context(), pkg, game.newState)
				if err == nil {
					_, err = m.Call(t.Context(), "run")
					must.Do(m.Close())
				}
				if err == nil {
					t.Fatalf("round %d did not fail", i)
				}
				if way.closePackage {
					pkg.Close()
				} else if !way.ownHosts {
					// The spare capacity of a slice of wazero's keeps the code of up to as many
					// modules as were ever open at once. That is bounded, but would blur the count.
					goruntime.GC()
					goruntime.Gosched()
				}
			}
			const warmUp = 50
			for i := range warmUp {
				round(i)
			}
			before := measure()
			for i := range rounds {
				round(warmUp + i)
			}
			wantNoGrowth(t, before)
			goruntime.KeepAlive(shared)
		})
	}
}

// wantNoGrowth waits for the footprint to come back, since cleanups run in their own time.
func wantNoGrowth(t *testing.T, before footprint) {
	t.Helper()
	after := measure()
	for tries := 0; !after.within(before) && tries < 200; tries++ {
		time.Sleep(100 * time.Millisecond)
		after = measure()
	}
	if t.Logf("before: %v; after: %v", before, after); !after.within(before) {
		t.Error("the process has grown")
	}
}

// failing returns a mod that holds a token and some memory, and then fails. No two
// have the same code or the same types, so no cache can hide a leak.
func failing(i int) []byte {
	failures := []*wasm.Code{
		code().Op(wasm.OpUnreachable), code().Call(firstFunc + 1), code().Call(blunder),
		drop(push(allPages).Op(wasm.OpMemoryGrow)), push(0, -1).Call(takeText), push(0, 0, -1).Op(wasm.OpMemoryFill),
	}
	var own wasm.FuncType
	for _, b := range binary.AppendUvarint(nil, uint64(i)) {
		for bit := range 8 {
			own.Params = append(own.Params, wasm.I32-wasm.ValType(b>>bit&1))
		}
	}
	g := running(join(drop(code().Call(newToken)), push(0, int32(i)).Mem(wasm.OpI32Store, 0), failures[i%len(failures)]))
	if i/len(failures)%2 == 1 {
		g.starting()
	}
	return g.fn(void, code().Call(firstFunc+1)).fn(own, code()).wrapped()
}

// A footprint is what the process holds.
type footprint struct {
	heap, goroutines int
	// These are known only on Linux. regions is the bytes in writable mappings that
	// could hold a mod's memory, and code is the bytes in executable ones.
	mappings, regions, code int
}

func (f footprint) String() string {
	return fmt.Sprintf("heap %d KiB, %d goroutines, %d mappings, %d MiB reserved, %d KiB of code",
		f.heap>>10, f.goroutines, f.mappings, f.regions>>20, f.code>>10)
}

// within allows for maps that have grown and for Go's own mappings. Even in 200
// rounds it notices a mod's memory or code lost once in ten, or 1.5 KiB lost in each.
func (f footprint) within(before footprint) bool {
	return f.heap < before.heap+256<<10 && f.goroutines <= before.goroutines &&
		f.mappings < before.mappings+64 && f.regions < before.regions+512<<20 && f.code < before.code+64<<10
}

// collect also gives cleanups, and the finalizers behind them, a chance to run.
func collect() {
	for range 3 {
		goruntime.GC()
		goruntime.Gosched()
	}
}

func measure() footprint {
	collect()
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	f := footprint{heap: int(stats.HeapAlloc), goroutines: goruntime.NumGoroutine()}
	if goruntime.GOOS != "linux" {
		return f
	}
	for line := range strings.Lines(string(must.Get(os.ReadFile("/proc/self/maps")))) {
		var start, end uint64
		var mode string
		must.Get(fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode))
		f.mappings++
		switch size := int(end - start); {
		case strings.Contains(mode, "x"):
			f.code += size
		case mode == "rw-p" && size >= allPages<<16:
			f.regions += size
		}
	}
	return f
}
