package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// FuzzCompile checks that wazero compiles whatever the decoder and the meter accept, and
// that it then runs and stops alike on both engines.
func FuzzCompile(f *testing.F) {
	for name, build := range costly {
		if name != "many wide types" {
			f.Add(build(3).Encode())
		}
	}
	f.Add(importLoop().Encode())
	f.Add(recursion().Encode())
	f.Add(subjects()["f64x2.min"].crowded(1).Encode())
	compiler, interpreter := engine.New(engine.Config{}), engine.New(engine.Config{Interpreter: true})
	defer compiler.Close()
	defer interpreter.Close()

	f.Fuzz(func(t *testing.T, binary []byte) {
		m, err := wasm.Decode(binary)
		if err != nil {
			return
		}
		for _, imp := range m.Imports {
			if imp.Kind != wasm.KindFunc {
				return
			}
		}
		yield := len(binary)%2 == 0
		got, want := transcript(t, compiler, m, yield), transcript(t, interpreter, m, !yield)
		if got != want {
			t.Errorf("the compiler:\n%s\nthe interpreter:\n%s", got, want)
		}
	})
}

// transcript starts a module, calls its first few functions, and tells what happened.
func transcript(t *testing.T, e *engine.Engine, m *wasm.Module, yield bool) string {
	g, entries := alone(m)
	entries = entries[:min(len(entries), 4)]
	p, err := e.Compile(t.Context(), g, entries, engine.Options{Yield: yield})
	if errors.As(err, new(*wasm.LimitError)) || errors.As(err, new(*wasm.FeatureError)) {
		return "refused"
	} else if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	s, err := p.NewSandbox(defaults, &testHost{call: func(_ int, stack []uint64) error {
		clear(stack)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.SetFuel(10_000)
	if err := s.Start(0); err != nil {
		return err.Error()
	}
	var out strings.Builder
	for i := range entries {
		s.SetFuel(10_000)
		stack := make([]uint64, 2*wasm.MaxParams)
		err := s.Func(i).Call(stack)
		if err != nil || slices.ContainsFunc(m.Types[m.Funcs[i].Type].Results, wasm.ValType.IsRef) {
			clear(stack) // a reference is an address
		}
		fmt.Fprintln(&out, err, s.Fuel(), stack[:len(m.Types[m.Funcs[i].Type].Results)], s.AppendState(nil))
	}
	return out.String()
}
