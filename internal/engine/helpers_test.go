package engine_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

const (
	i32, i64, f32, f64, v128 = wasm.I32, wasm.I64, wasm.F32, wasm.F64, wasm.V128

	nan32, nan64 = 0x7fc00000, 0x7ff8000000000000
	plenty       = 1 << 40
)

type types = []wasm.ValType

var defaults = engine.Limits{MemoryBytes: 64 << 20, TableElements: 10_000, StackBytes: 512 << 10, Depth: 1000}

func code() *wasm.Code { return new(wasm.Code) }

// A mode is a way to run a program. All must agree on everything.
type mode struct {
	engine.Config
	engine.Options
}

func eachMode(t *testing.T, test func(*testing.T, mode)) {
	t.Helper()
	yield, interpreter := engine.Options{Yield: true}, engine.Config{Interpreter: true}
	t.Run("compiler", func(t *testing.T) { test(t, mode{}) })
	t.Run("compiler yielding", func(t *testing.T) { test(t, mode{Options: yield}) })
	t.Run("interpreter", func(t *testing.T) { test(t, mode{Config: interpreter}) })
	t.Run("interpreter yielding", func(t *testing.T) { test(t, mode{interpreter, yield}) })
}

func (m mode) compile(tb testing.TB, g *wasm.Graph, entries []wasm.Extern) *engine.Program {
	tb.Helper()
	e := engine.New(m.Config)
	defer e.Close()
	p, err := e.Compile(tb.Context(), g, entries, m.Options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Close)
	if runtime.GOOS == "js" && !m.Interpreter && !p.InBrowser() && !beyondBrowsers(g, entries) {
		tb.Fatal("the browser's engine did not take it")
	}
	return p
}

// beyondBrowsers reports whether Go would pass a reference, or hundreds of vectors.
func beyondBrowsers(g *wasm.Graph, entries []wasm.Extern) bool {
	all := slices.Clone(g.Hosts)
	for _, e := range entries {
		all = append(all, g.Units[e.Unit].Module.Spaces().Func(e.Index))
	}
	return slices.ContainsFunc(all, func(t wasm.FuncType) bool {
		return len(t.Params) > 499 || slices.ContainsFunc(slices.Concat(t.Params, t.Results), wasm.ValType.IsRef)
	})
}

// sandbox returns a sandbox with plenty of fuel and no unit started.
func (m mode) sandbox(tb testing.TB, g *wasm.Graph, entries []wasm.Extern, l engine.Limits, h engine.Host) *engine.Sandbox {
	tb.Helper()
	s, err := m.compile(tb, g, entries).NewSandbox(l, h)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	s.SetFuel(plenty)
	return s
}

// testHost does nothing, unless it is given something to do.
type testHost struct {
	call func(index int, stack []uint64) error
	poll func() error
}

func (h *testHost) CallHost(index int, stack []uint64) error {
	if h.call == nil {
		return nil
	}
	return h.call(index, stack)
}

func (h *testHost) Poll() error {
	if h.poll == nil {
		return nil
	}
	return h.poll()
}

func wantTrap(tb testing.TB, err error, cause engine.Cause) engine.Trap {
	tb.Helper()
	var t *engine.Trap
	if !errors.As(err, &t) || t.Cause != cause {
		tb.Fatalf("got %v, want a trap with the cause %v", err, cause)
	}
	return *t
}
