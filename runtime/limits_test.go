package runtime_test

import (
	"testing"
	"time"

	"github.com/pfx-mod/pfx/runtime"
)

func TestDefaultLimits(t *testing.T) {
	l := runtime.DefaultLimits()
	wantEqual(t, "fuel", l.Fuel.String(), "10000000 per call")
	wantEqual(t, "bytes", []int64{l.MemoryBytes, l.StackBytes, l.ComponentBytes, l.ManifestBytes}, []int64{64 << 20, 512 << 10, 16 << 20, 16 << 10})
	wantEqual(t, "counts", []int{l.TableElements, l.Instances, l.Tables, l.Memories, l.Depth}, []int{10_000, 32, 16, 4, 1000})
	wantEqual(t, "log", l.Log, runtime.LogLimits{})
}

func TestNewHostChecksLimits(t *testing.T) {
	for words, change := range map[string]func(*runtime.Limits){
		"DefaultLimits":           func(l *runtime.Limits) { *l = runtime.Limits{} },
		"Fuel must be at least 1": withFuel(runtime.PerTick(0)),
		"more than the 5":         withFuel(runtime.Banked(6, 5)),
		"Depth is 0":              func(l *runtime.Limits) { l.Depth = 0 },
		"MemoryBytes is -1":       func(l *runtime.Limits) { l.MemoryBytes = -1 },
		"Log.LineBytes is 0":      func(l *runtime.Limits) { l.Log.LinesPerTick = 1 },
		"stack":                   func(l *runtime.Limits) { l.Depth, l.StackBytes = 1<<30, 1<<40 },
	} {
		limits := runtime.DefaultLimits()
		change(&limits)
		_, err := runtime.NewHost[int](runtime.API{}, limits)
		wantWords(t, err, words)
	}
}

func TestParseLimits(t *testing.T) {
	for file, change := range map[string]func(*runtime.Limits){
		"":                                   func(*runtime.Limits) {},
		"\uFEFFdepth = 5\r\ntables = 0\r\n":  func(l *runtime.Limits) { l.Depth, l.Tables = 5, 0 },
		`deadline = "50ms"`:                  func(l *runtime.Limits) { l.Deadline = 50 * time.Millisecond },
		"fuel = { per_call = 7 }":            withFuel(runtime.PerCall(7)),
		"[fuel]\nper_tick = 7":               withFuel(runtime.PerTick(7)),
		"[fuel]\nper_tick = 7\nmost = 1_000": withFuel(runtime.Banked(7, 1000)),
		"[log]":                              func(l *runtime.Limits) { l.Log = runtime.DefaultLogLimits() },
		"[log]\nline_bytes = 9":              func(l *runtime.Limits) { l.Log = runtime.LogLimits{LinesPerTick: 16, LineBytes: 9} },
	} {
		want := runtime.DefaultLimits()
		change(&want)
		if got, err := runtime.ParseLimits([]byte(file)); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
	for file, words := range map[string]string{
		"memory-byte = 1":                    "did you mean `memory_bytes`?",
		"Depth = 1":                          "did you mean `depth`?",
		"[log]\ndepth = 1":                   "in `[log]`, `depth` is not a known key",
		"\nmemory_bytes = \"64 MiB\"":        "line 2",
		"depth = 1.5":                        "`depth` must be a whole number",
		"depth = 0":                          "at least 1",
		`deadline = "soon"`:                  `such as "50ms"`,
		"[fuel]":                             "`per_call`",
		"[fuel]\nper_call = 1\nper_tick = 1": "`per_call`",
	} {
		_, err := runtime.ParseLimits([]byte(file))
		wantWords(t, err, words)
	}
}
