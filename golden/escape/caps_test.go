package escape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

// caps bound a child. Times are CPU time on all threads, so a busy machine does
// not fail the gate, but for wall, which catches a child that waits for ever.
type caps struct {
	load, run, wall time.Duration
	memory          uint64
}

var defaultCaps = caps{load: time.Second, run: 2 * time.Second, wall: 5 * time.Minute, memory: 256 << 20}

// effective fills in the defaults, and allows for what slows the whole process.
func (c caps) effective() caps {
	slowdown, bloat := time.Duration(1), uint64(1)
	if testenv.Emulator != "" || racing() {
		slowdown, bloat = 30, 4
	}
	return caps{
		load:   cmp.Or(c.load, defaultCaps.load) * slowdown,
		run:    cmp.Or(c.run, defaultCaps.run) * slowdown,
		wall:   cmp.Or(c.wall, defaultCaps.wall),
		memory: cmp.Or(c.memory, defaultCaps.memory) * bloat,
	}
}

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// A watchdog ends its process, with a verdict, as soon as that passes a cap.
type watchdog struct {
	caps caps

	mu      sync.Mutex
	verdict verdict
	// phase is the verdict's time that is running, which may reach allowed.
	phase          *time.Duration
	since, allowed time.Duration
}

func watch(c caps) *watchdog {
	w := &watchdog{caps: c.effective(), phase: new(time.Duration), allowed: time.Hour}
	// Native code that never returns can stall the watchdog along with the collector.
	limitCPU(w.caps.load + w.caps.run + 30*time.Second)
	go func() {
		for range time.Tick(10 * time.Millisecond) {
			w.mu.Lock()
			w.check()
			w.mu.Unlock()
		}
	}()
	return w
}

func (w *watchdog) loading() { w.begin(&w.verdict.Load, w.caps.load) }
func (w *watchdog) running() { w.begin(&w.verdict.Run, w.caps.run) }

func (w *watchdog) begin(phase *time.Duration, allowed time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.check()
	w.since, _ = usage()
	w.phase, w.allowed = phase, allowed
}

func (w *watchdog) check() {
	cpu, resident := usage()
	*w.phase = cpu - w.since
	w.verdict.Peak = max(w.verdict.Peak, resident, heldByGo())
	switch {
	case *w.phase > w.allowed:
		w.exit(fmt.Sprintf("took over %v of CPU time", w.allowed))
	case w.verdict.Peak > w.caps.memory:
		w.exit(fmt.Sprintf("took over %d MiB of memory", w.caps.memory>>20))
	}
}

// heldByGo counts what Go has allocated, even if nothing has touched it yet.
func heldByGo() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// finish ends the process.
func (w *watchdog) finish(outcome, escape error) {
	w.mu.Lock()
	w.verdict.Outcome = fmt.Sprint(outcome)
	if w.check(); escape != nil {
		w.exit(escape.Error())
	}
	w.exit("")
}

func (w *watchdog) exit(escape string) {
	w.verdict.Escape = escape
	must.Do(json.NewEncoder(os.Stdout).Encode(w.verdict))
	os.Exit(0)
}
