package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/golden/internal/siege/crowd"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// These attacks are on what runs beside a mod's own code: queues, tables and batches.

type row = abi.Tuple2[uint64, uint64]

func (*state) Locate(context.Context, uint32) (row, error) { return row{}, nil }
func (*state) Shove(context.Context, rune) error           { return nil }
func (*state) Haul(context.Context, crowd.Load) error      { return nil }

// A crowder imports only these.
const (
	locate uint32 = iota
	shove
	haul

	firstCrowderFunc
)

const loadBytes, rowBytes, pageEnd = 136, 16, wasm.PageSize

func crowder() *guest {
	g := loner()
	for i, name := range []string{locate: "locate", shove: "shove", haul: "haul"} {
		params := []int{locate: 2, shove: 1, haul: 1}[i]
		g.Imports = append(g.Imports, wasm.Import{Module: "pfx-test:siege/crowd@0.1.0", Name: name, Desc: wasm.Desc{Func: g.AddType(i32s(params, 0))}})
	}
	return g
}

// updating returns a crowder whose update runs body for element 2, and gives 0.
func updating(body *wasm.Code) *guest {
	return crowder().export("update", i32s(1, 1), join(code().LocalGet(0).I32Const(2).Op(wasm.OpI32Eq).If(wasm.Void), body).End().I32Const(0))
}

var fourIDs = []uint32{0, 1, 2, 3}

// publish gives a mod a table of eight rows, each filled with one word.
func publish(m *mod, word uint64) *abi.Table[row] {
	table := crowd.NewLocateTable()
	must.Do(errors.Join(table.Set(slices.Repeat([]row{{F0: word, F1: word}}, 8)), m.SetTable(table)))
	return table
}

func updateEach(ctx context.Context, _ *arena, m *mod) error {
	publish(m, 1)
	_, err := m.CallUpdateEach(ctx, fourIDs)
	return err
}

func placeEach(ctx context.Context, _ *arena, m *mod) error {
	_, err := m.CallPlaceEach(ctx, fourIDs)
	return err
}

func batchAttacks() (attacks []attack) {
	const trap, fuel = runtime.CauseTrap, runtime.CauseFuel
	const there = "at element 2 of a batch"
	add := func(name string, want error, saying string, g *guest, change ...func(*attack)) {
		a := attack{name: name, want: want, saying: saying, mod: g.wrapped, play: updateEach}
		for _, f := range change {
			f(&a)
		}
		attacks = append(attacks, a)
	}
	playing := func(play func(context.Context, *arena, *mod) error) func(*attack) {
		return func(a *attack) { a.play = play }
	}
	byDeadline := func(a *attack) { a.limits = timed }
	placing := func(address int32) *guest { return crowder().export("place", i32s(1, 1), push(address)) }
	fromRealloc := func(body *wasm.Code) *guest {
		return crowder().export("listen", i32s(2, 0), code()).realloc(join(body, push(1024)))
	}
	allocate := playing(func(ctx context.Context, _ *arena, m *mod) error {
		publish(m, 1)
		return m.CallListen(ctx, []string{"x"})
	})

	add("room for a row that passes the end", trap, "out of bounds", updating(push(0, pageEnd-rowBytes+8).Call(locate)))
	add("room for a row that wraps round", trap, "out of bounds", updating(push(0, -8).Call(locate)))
	add("unaligned room for a row", trap, "unaligned", updating(push(0, 4).Call(locate)))
	add("queued arguments that pass the end", trap, "out of bounds", updating(push(pageEnd-loadBytes+8).Call(haul)))
	add("queued arguments that wrap round", trap, "out of bounds", updating(push(-8).Call(haul)))
	add("unaligned queued arguments", trap, "unaligned", updating(push(4).Call(haul)))
	add("values at the very end", nil, "", updating(push(0, pageEnd-rowBytes).Call(locate).I32Const(pageEnd-loadBytes).Call(haul)))
	add("a queued surrogate", trap, there, updating(join(push('a').Call(shove), push(0xd800).Call(shove))))
	add("a result that passes the end", trap, "out of bounds", placing(pageEnd-4), playing(placeEach))
	add("a result that wraps round", trap, "out of bounds", placing(-4), playing(placeEach))
	add("a surrogate in a result", trap, "at element 0", placing(0).data("\x00\x00\x00\x00\x00\xd8"), playing(placeEach))
	add("realloc that reads a table", trap, "cannot leave", fromRealloc(push(0, 0).Call(locate)), allocate)
	add("realloc that queues", trap, "cannot leave", fromRealloc(push(0).Call(shove)), allocate)

	add("a loop", fuel, there, updating(spin))
	add("a loop, by deadline", runtime.CauseDeadline, there, updating(spin), byDeadline)
	add("reading without end", fuel, there, updating(forever(push(0, 0).Call(locate))))
	add("reading without end, by deadline", runtime.CauseDeadline, there, updating(forever(push(0, 0).Call(locate))), byDeadline)
	add("queueing without end", fuel, there, updating(forever(push(0).Call(haul))))
	add("queueing without end, by deadline", runtime.CauseDeadline, there, updating(forever(push(0).Call(haul))), byDeadline)
	add("queueing without end at the start", fuel, "", crowder().fn(void, forever(push(0).Call(shove))).starting())
	add("recursion", runtime.CauseDepth, there, updating(push(0, 0).Call(locate).I32Const(2).Call(firstCrowderFunc).Op(wasm.OpDrop)))
	add("huge frames", runtime.CauseStack, there, updating(code().Call(firstCrowderFunc+1)).heavy(void, push(0).Call(shove).Call(firstCrowderFunc+1)))
	add("a full stack for each export", nil, "", drilled(), playing(drill))

	add("rows that it was not given", nil, "", prying(), playing(pry))
	add("one function for exports of two types", nil, "", twoFaced(), playing(callBothFaces))
	add("tables for a thousand mods", nil, "", crowder(), playing(func(ctx context.Context, a *arena, _ *mod) error {
		pkg := a.load("one-of-many", prying().wrapped())
		for range 1000 {
			m := must.Get(a.start(pkg))
			publish(m, 1)
			must.Get(m.CallUpdateEach(ctx, fourIDs))
		}
		return nil
	}), func(a *attack) { a.slow, a.caps.run = true, 5*defaultCaps.run })
	for _, from := range []struct {
		module, name string
		kind         wasm.ExternKind
	}{
		{meter.QueueModule, meter.SideMemory, wasm.KindMemory},
		{meter.RowsModule, meter.SideMemory, wasm.KindMemory},
		{meter.DriversModule, meter.DriverFunc, wasm.KindFunc},
	} {
		g := loner().with(func(g *guest) {
			g.Memories, g.Exports = nil, nil
			g.Imports = []wasm.Import{{Module: from.module, Name: from.name, Desc: wasm.Desc{Kind: from.kind, Func: g.AddType(void)}}}
		})
		attacks = append(attacks, attack{name: "an import from " + from.module, want: runtime.RefusedInvalid, mod: g.bare})
	}
	add("globals with the shortcuts' names", fuel, there, updating(forever(join(code().I64Const(-1).GlobalSet(0), push(0).Call(haul)))).globals(1, wasm.I64).with(func(g *guest) {
		for _, name := range []string{meter.OpenGlobal, meter.QueueGlobal, meter.ElementGlobal} {
			g.Exports = append(g.Exports, wasm.Export{Name: name, Kind: wasm.KindGlobal})
		}
	}))
	return attacks
}

// drilled has exports that each go as deep as the stack allows.
func drilled() *guest {
	const deep = firstCrowderFunc
	g := crowder().heavy(i32s(1, 0), code().LocalGet(0).If(wasm.Void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(deep).End())
	for _, name := range "abcdefgh" {
		g.export("pfx-test:siege/drills@0.1.0#"+string(name), i32s(1, 0), push(75).Call(deep))
	}
	return g
}

func drill(ctx context.Context, _ *arena, m *mod) error {
	d := m.Drills()
	for _, each := range []func(context.Context, []uint32) (int, error){
		d.CallAEach, d.CallBEach, d.CallCEach, d.CallDEach, d.CallEEach, d.CallFEach, d.CallGEach, d.CallHEach,
	} {
		if _, err := each(ctx, fourIDs); err != nil {
			return err
		}
	}
	return nil
}

// prying's update gives the end of a row.
func prying() *guest {
	return crowder().export("update", i32s(1, 1), code().LocalGet(0).I32Const(0).Call(locate).I32Const(0).Mem(wasm.OpI32Load, 8))
}

// pry looks for the rows of another mod, of a table that has shrunk, and of one that has been replaced.
func pry(ctx context.Context, a *arena, m *mod) error {
	const secret = 0x5ec2e7
	publish(must.Get(a.start(m.Package())), secret)
	publish(m, secret)
	must.Do(publish(m, secret).Set([]row{{F1: 7}}))
	// The last ones wrap round to the first rows, if multiplied by their size.
	seen, err := m.CallUpdateEach(ctx, []uint32{0, 1, 7, 8, math.MaxUint32, 1 << 28, 1<<28 + 1, 1 << 31})
	if err != nil || !slices.Equal(seen, []uint32{7, 0, 0, 0, 0, 0, 0, 0}) {
		return fmt.Errorf("it saw %#x, and error %w", seen, err)
	}
	return nil
}

// twoFaced's update and place are one function, which grows its memory.
func twoFaced() *guest {
	g := crowder().export("update", i32s(1, 1), drop(push(1).Op(wasm.OpMemoryGrow)).I32Const(4)).data("....\x09\x00\x00\x00x")
	g.Exports = append(g.Exports, wasm.Export{Name: "place", Index: g.last()})
	return g
}

func callBothFaces(ctx context.Context, _ *arena, m *mod) error {
	var small snapshot.Snapshot
	must.Do(small.Take(m.Mod))
	for range 2 {
		numbers, places := must.Get(m.CallUpdateEach(ctx, fourIDs)), must.Get(m.CallPlaceEach(ctx, fourIDs))
		if got := fmt.Sprint(numbers, places); got != "[4 4 4 4] [{9 120} {9 120} {9 120} {9 120}]" {
			return errors.New("it gave " + got)
		}
		must.Do(small.Restore(m.Mod)) // which takes a new sandbox, since a memory cannot shrink
	}
	return nil
}
