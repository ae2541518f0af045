package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// descent returns a module that recurses as deep as its argument, and then calls its
// import twice.
func descent() *module {
	c := code().LocalGet(0).If(void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(1).Op(wasm.OpReturn).End()
	return newModule().importFunc(unary).fn(unary, c.I32Const(1).Call(0).Call(0))
}

// TestShimsStopAlike holds calls that go past a shim to calls that go through it.
func TestShimsStopAlike(t *testing.T) {
	errHost := errors.New("the host failed")
	type trial struct {
		limits       engine.Limits
		fuel         int64
		units        int
		fails, nests bool
	}
	var trials []trial
	add := func(change func(*trial)) {
		next := trial{limits: defaults, fuel: plenty, units: 3}
		change(&next)
		trials = append(trials, next)
	}
	add(func(t *trial) { t.fails = true })
	add(func(t *trial) { t.units = 2 }) // the slot is still null
	for n := range 50 {
		add(func(t *trial) { t.fuel = int64(n) })
	}
	for n := range 9 {
		for _, nests := range []bool{false, true} {
			add(func(t *trial) { t.nests, t.limits.Depth = nests, uint32(1+n) })
			add(func(t *trial) { t.nests, t.limits.StackBytes = nests, uint64(n*meter.MinFrameBytes) })
		}
	}

	run := func(t *testing.T, p *engine.Program, tr trial) string {
		var host testHost
		s, err := p.NewSandbox(tr.limits, &host)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		for i := range tr.units {
			if err := s.Start(i); err != nil {
				t.Fatal(err)
			}
		}
		var seen []int64
		host.call = func(_ int, stack []uint64) error {
			seen, stack[0] = append(seen, s.Fuel(), int64(stack[0])), stack[0]+1
			s.SetFuel(s.Fuel() - 3)
			switch {
			case tr.fails:
				return errHost
			case tr.nests && len(seen) < 8: // into the shim itself, and then past it again
				return s.Func(len(seen) / 2 % 2).Call([]uint64{0})
			}
			return nil
		}
		var all strings.Builder
		for range 2 { // what the first call leaves must not matter
			s.SetFuel(tr.fuel)
			stack := []uint64{2}
			err := s.Func(0).Call(stack)
			if trap, ok := errors.AsType[*engine.Trap](err); ok {
				fmt.Fprintln(&all, *trap, s.Fuel(), seen)
			} else {
				fmt.Fprintln(&all, err, stack, s.Fuel(), seen)
			}
		}
		return all.String()
	}

	eachMode(t, func(t *testing.T, mode mode) {
		for _, padding := range []int{0, 100} { // which makes the shim's the unit with most code
			compile := func(segments int) *engine.Program {
				g, entries := shimmed(t, descent())
				shim, fixup := g.Units[0].Module, g.Units[2].Module
				shim.Funcs = slices.Repeat(shim.Funcs, 1+padding)
				fixup.Elems = slices.Repeat(fixup.Elems, segments)
				return mode.compile(t, g, append(entries, wasm.Extern{}))
			}
			past, through := compile(1), compile(2)
			for _, tr := range trials {
				if got, want := run(t, past, tr), run(t, through, tr); got != want {
					t.Errorf("%+v:\ngot  %swant %s", tr, got, want)
				}
			}
		}
	})
}

func TestShimsAreSkippedOnlyIfFixed(t *testing.T) {
	write := func(c *wasm.Code) func(*wasm.Graph) {
		return func(g *wasm.Graph) {
			fixup := module{*g.Units[2].Module}
			g.Units[2].Module = fixup.fn(sig(nil), c).decode(t)
		}
	}
	forward := func(c *wasm.Code) func(*wasm.Graph) {
		return func(g *wasm.Graph) { g.Units[0].Module.Funcs[0].Code = c.End().Bytes() }
	}
	null := func() *wasm.Code { return code().I32Const(0).Zero(wasm.FuncRef) }
	tests := map[string]func(*wasm.Graph){
		"table.set":        write(null().Op(wasm.OpTableSet)),
		"table.fill":       write(null().I32Const(1).Op(wasm.OpTableFill)),
		"table.copy":       write(consts(0, 0, 0).Op(wasm.OpTableCopy)),
		"table.init":       write(consts(0, 0, 0).Op(wasm.OpTableInit)),
		"two segments":     func(g *wasm.Graph) { m := g.Units[2].Module; m.Elems = slices.Repeat(m.Elems, 2) },
		"no segment":       func(g *wasm.Graph) { g.Units[2].Module.Elems = nil },
		"the mod's own":    func(g *wasm.Graph) { g.Units[2].Imports[0] = wasm.Extern{Unit: 1, Index: 1} },
		"another type":     func(g *wasm.Graph) { g.Hosts[0], g.Units[2].Module.Types[0] = sig(nil), sig(nil) },
		"another slot":     forward(code().LocalGet(0).I32Const(1).CallIndirect(0, 0)),
		"another argument": forward(consts(0, 0).CallIndirect(0, 0)),
		"more work":        forward(code().LocalGet(0).I32Const(0).CallIndirect(0, 0).Op(wasm.OpI32Eqz)),
		"as it is made":    func(*wasm.Graph) {},
	}
	for name, change := range tests {
		g, entries := shimmed(t, descent())
		change(g)
		plan, err := meter.Rewrite(t.Context(), g, entries, meter.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, want := 0, 0
		if name == "as it is made" {
			want = 2
		}
		for _, f := range plan.Groups[0].Places.Funcs {
			got += len(f.Inlined)
		}
		if got != want {
			t.Errorf("%s: %d calls go past the shim, want %d", name, got, want)
		}
	}
}
