package live_test

import (
	"bytes"
	"fmt"
	"os"
	goruntime "runtime"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/live"
)

func TestThousandReloadsLeaveNothing(t *testing.T) {
	testenv.Slow(t)
	r := oneModule(t)
	count := uint32(1)
	reload := func(n uint32) {
		for range n {
			r.swap("brain", step(count+1)) // each is different, so no cache hides a leak
			r.tick("brain swapped")
			count++
		}
	}
	reload(50)
	heap, mappings, code := footprint()
	reload(1000)
	heapAfter, mappingsAfter, codeAfter := footprint()
	t.Logf("heap %d to %d KiB, mappings %d to %d, code %d to %d KiB", heap>>10, heapAfter>>10, mappings, mappingsAfter, code>>10, codeAfter>>10)
	if heapAfter > heap+256<<10 || mappingsAfter > mappings+32 || codeAfter > code+64<<10 {
		t.Error("the process has grown")
	}
	r.wantBump("brain", 1+count)
}

// footprint returns the heap's size and, where there is a /proc, the number of
// mappings and the size of the executable ones.
func footprint() (heap uint64, mappings int, code uint64) {
	if goruntime.GOOS == "linux" {
		for line := range bytes.Lines(must.Get(os.ReadFile("/proc/self/maps"))) {
			var start, end uint64
			var mode []byte
			must.Get(fmt.Sscanf(string(line), "%x-%x %s", &start, &end, &mode))
			if mappings++; bytes.ContainsRune(mode, 'x') {
				code += end - start
			}
		}
	}
	for range 3 { // a closed package's cleanup holds its program until it has run
		goruntime.GC()
		goruntime.Gosched()
	}
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return stats.HeapAlloc, mappings, code
}

// BenchmarkSwapTick is the tick in which a Rust module is swapped: its save, the
// new start, its restore and closing the old code. Give it -benchtime=200x, since
// each round first compiles, untimed.
func BenchmarkSwapTick(b *testing.B) {
	r := newRig(b).write("brain.wasm", brain(0)).open("brain.wasm")
	r.wantEvents("brain started")
	for n := 1; b.Loop(); n++ {
		b.StopTimer()
		r.swap("brain", brain(n))
		b.StartTimer()
		if r.tick("brain swapped")[0].Swapped.Outcome != runtime.Kept {
			b.Fatal("the state was lost")
		}
	}
}

// BenchmarkLoadModule is what happens off the game's goroutine.
func BenchmarkLoadModule(b *testing.B) {
	host, module := newHost(b), brain(0)
	for b.Loop() {
		must.Get(live.LoadModule(b.Context(), host, "brain", module)).Close()
	}
}

func BenchmarkQuietTick(b *testing.B) {
	r := newRig(b).write("brain.wasm", brain(0)).open("brain.wasm")
	for b.Loop() {
		r.Tick(b.Context())
	}
}
