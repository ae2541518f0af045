package escape

import (
	"math"
	"strconv"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// meterAttacks reach for what the meter adds to a module.
func meterAttacks() []attack {
	// Each of these modules has one of everything that it can index.
	pastTheEnd := func(what string, body *wasm.Code) attack {
		g := loner().globals(1, wasm.I64).table(1, 0).data("x").fn(void, body, locals(1, wasm.I64)).starting()
		return attack{name: what + " one past the end", want: runtime.RefusedInvalid, mod: g.bare}
	}
	refill := code().I64Const(math.MaxInt64)
	names := []string{meter.FuelGlobal, meter.StackGlobal, meter.HostModule, "", "_start", "g0"}
	for i := range 20 {
		names = append(names, strconv.Itoa(i))
	}
	importing := func(module, name string, d wasm.Desc) func() []byte {
		return loner().with(func(g *guest) { g.Imports = []wasm.Import{{Module: module, Name: name, Desc: d}} }).fn(void, code()).bare
	}
	aCounter := wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I64, Mutable: true}}
	return []attack{
		pastTheEnd("a global", join(refill).GlobalSet(1)),
		pastTheEnd("a local", join(refill).LocalSet(1)),
		pastTheEnd("a function", code().Call(1)),
		pastTheEnd("a function reference", drop(code().Index(wasm.OpRefFunc, 1))),
		pastTheEnd("a type", push(0).CallIndirect(uint32(len(loner().Types)), 0)),
		pastTheEnd("a table", drop(code().Table(wasm.OpTableSize, 1))),
		pastTheEnd("a label", code().Br(1)),
		pastTheEnd("a data segment", code().Index(wasm.OpDataDrop, 1)),
		pastTheEnd("an element segment", code().Index(wasm.OpElemDrop, 1)),
		{name: "an element one past the end", want: runtime.RefusedInvalid, mod: loner().fn(void, code()).table(1, 1).bare},
		{name: "a start function one past the end", want: runtime.RefusedInvalid, mod: loner().with(func(g *guest) { g.Start = new(uint32) }).bare},
		{name: "an exported counter", want: runtime.RefusedInvalid, mod: loner().with(func(g *guest) {
			g.Exports = append(g.Exports, wasm.Export{Name: meter.FuelGlobal, Kind: wasm.KindGlobal})
		}).bare},
		{name: "an imported counter", want: runtime.RefusedInvalid, mod: importing("g0", meter.FuelGlobal, aCounter)},
		{name: "an imported service", want: runtime.RefusedInvalid, mod: importing(meter.HostModule, "0", wasm.Desc{})},
		{name: "globals with the meter's names", want: runtime.CauseFuel, mod: running(forever(join(refill).GlobalSet(0))).globals(1, wasm.I64).with(func(g *guest) {
			for _, name := range names {
				g.Exports = append(g.Exports, wasm.Export{Name: name, Kind: wasm.KindGlobal})
			}
		}).wrapped},
		{name: "functions with the meter's names", want: runtime.CauseFuel, mod: running(spin).with(func(g *guest) {
			for _, name := range names {
				g.export(name, void, code().Op(wasm.OpUnreachable))
			}
		}).wrapped},
		{name: "imports with the meter's names", want: runtime.CauseFuel, mod: fixture("impostor")},
		{name: "an import called with the meter's signature", want: runtime.CauseTrap, mod: func() []byte {
			g := newGuest()
			metered := wasm.FuncType{Params: many(2, wasm.I64), Results: many(1, wasm.I64)}
			return g.export("run", void, drop(join(refill, refill, push(0)).CallIndirect(g.AddType(metered), 0))).table(1, ping).wrapped()
		}},
		{name: "an import after overspending", want: runtime.CauseFuel, blunder: panics,
			limits: func(l *runtime.Limits) { l.Fuel = runtime.PerCall(150) },
			mod:    running(repeat(100, drop(push(0))).Call(blunder)).wrapped},
		{name: "a charge that would wrap the count", want: runtime.CauseFuel, mod: running(code().Call(blunder)).wrapped, blunder: overcharges},
		{name: "tail calls too wide for registers", want: runtime.RefusedFeature, saying: "tail call",
			mod: loner().fn(i32s(20, 0), repeat(20, push(0)).Index(wasm.OpReturnCall, 0)).bare},
	}
}
