package engine

import (
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestBrowsersWords(t *testing.T) {
	// Each has V8's words, SpiderMonkey's and JavaScriptCore's.
	for kind, messages := range map[TrapKind][]string{
		Unreachable:       {"unreachable", "unreachable executed", "Unreachable code should not be executed"},
		MemoryAccess:      {"memory access out of bounds", "index out of bounds", "Out of bounds memory access"},
		TableAccess:       {"table index is out of bounds", "null function or function signature mismatch", "indirect call to null", "Out of bounds call_indirect", "call_indirect to a null table entry"},
		TypeMismatch:      {"null function or function signature mismatch", "indirect call signature mismatch", "call_indirect to a signature that does not match"},
		DivideByZero:      {"divide by zero", "remainder by zero", "integer divide by zero", "Division by zero"},
		IntegerOverflow:   {"divide result unrepresentable", "float unrepresentable in integer range", "integer overflow", "Out of bounds Trunc operation"},
		InvalidConversion: {"float unrepresentable in integer range", "invalid conversion to integer", "Out of bounds Trunc operation"},
	} {
		note := func() (uint64, bool) { return map[TrapKind]uint64{InvalidConversion: 1}[kind], kind == TableAccess }
		for _, message := range messages {
			if got := browserKind(message, note); got != kind {
				t.Errorf("%q is %q, want %q", message, trapReasons[got], trapReasons[kind])
			}
		}
	}
}

// noOffsets is an engine that names a frame's function and no more.
type noOffsets struct{ linker }

func (l noOffsets) diagnose(s *Sandbox, err error) fault {
	f := l.linker.diagnose(s, err)
	for i, frame := range f.frames {
		f.frames[i] = codeFrame{module: frame.module}
		for n, sites := range s.program.plan.Groups[0].Places.Funcs {
			if sites.At <= frame.at {
				f.frames[i].function = uint32(n)
			}
		}
	}
	return f
}

func TestStopsWithoutOffsets(t *testing.T) {
	body := func(c *wasm.Code) wasm.Func { return wasm.Func{Code: c.End().Bytes()} }
	m := wasm.Module{Types: []wasm.FuncType{{}}, Funcs: []wasm.Func{
		body(new(wasm.Code).Loop(wasm.Void).Br(0).End()), body(new(wasm.Code).Call(1)), body(new(wasm.Code).Op(wasm.OpUnreachable)),
	}}
	decoded, _ := wasm.Decode(m.Encode())
	g := &wasm.Graph{Units: []wasm.Unit{{Module: decoded}, {Module: decoded}}}
	e := New(Config{})
	defer e.Close()
	p, err := e.Compile(t.Context(), g, []wasm.Extern{{Unit: 1}, {Unit: 1, Index: 1}, {Unit: 1, Index: 2}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	p.linker = noOffsets{p.linker}
	s, _ := p.NewSandbox(Limits{StackBytes: 64 << 10, Depth: 10}, nil)
	defer s.Close()
	if s.Start(0) != nil || s.Start(1) != nil {
		t.Fatal("it did not start")
	}
	for entry, want := range []Trap{{Cause: Fuel}, {Cause: Depth}, {Cause: Trapped, Kind: Unreachable, Unit: 1}} {
		s.SetFuel(1000)
		got, _ := errors.AsType[*Trap](s.Func(entry).Call(nil))
		if got.Cause != want.Cause || got.Kind != want.Kind || got.Unit != want.Unit || got.Frames != nil {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}
