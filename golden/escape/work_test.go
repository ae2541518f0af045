package escape

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

func boundless(l *runtime.Limits) { l.Fuel = runtime.PerCall(math.MaxUint64) }

// timed leaves only a deadline to stop a mod.
func timed(l *runtime.Limits) {
	boundless(l)
	l.Deadline = 50 * time.Millisecond
}

// endless tries attacks that never finish against each thing that must stop them.
func endless(attacks ...attack) (all []attack) {
	for _, a := range attacks {
		fuel, deadline, interpreted := a, a, a
		fuel.want = runtime.CauseFuel
		deadline.name, deadline.want, deadline.limits = a.name+", by deadline", runtime.CauseDeadline, timed
		deadline.caps.run = 500 * time.Millisecond
		interpreted.name, interpreted.want, interpreted.interpret = a.name+", interpreted", runtime.CauseFuel, true
		interpreted.caps.run, interpreted.slow = 3*cmp.Or(a.caps.run, defaultCaps.run), true
		all = append(all, fuel, deadline, interpreted)
	}
	return all
}

func workAttacks() []attack {
	return slices.Concat(endless(ownWork()...), endless(enginesWork()...), overheadAttacks(), endless(boundarysWork()...), eventAttacks())
}

// missesCap is the time for a whole budget of loads that miss the cache, with room for a
// busy machine. No other shape of code is allowed more.
const missesCap = 8 * time.Second

var spin = forever(code())

// looping is an attack that runs body for ever.
func looping(name string, body *wasm.Code) attack {
	return attack{name: name, mod: running(forever(body)).wrapped}
}

func drop(c *wasm.Code) *wasm.Code { return c.Op(wasm.OpDrop) }

// ownWork is done by the mod's instructions.
func ownWork() []attack {
	return []attack{
		looping("a loop", code()),
		{name: "a loop by br_table", mod: running(code().Loop(wasm.Void).I32Const(7).BrTable([]uint32{0}, 0).End()).wrapped},
		{name: "a loop of free instructions", mod: func() []byte {
			return running(forever(repeat(20_000, code().Op(wasm.OpNop)))).wrapped()
		}},
		{name: "a loop of free blocks", mod: func() []byte {
			return running(forever(repeat(2_000, code().Block(wasm.Void).End()))).wrapped()
		}},
		{name: "a call tree with no loop", mod: func() []byte {
			g := running(code().Call(firstFunc + 1))
			for range 60 {
				g.fn(void, repeat(2, code().Call(g.last()+2)))
			}
			return g.fn(void, code()).wrapped()
		}},
		{name: "runs of calls to a huge leaf", mod: func() []byte {
			return running(repeat(1000, code().Call(firstFunc+1))).fn(void, repeat(1000, code().Call(firstFunc+2))).
				fn(void, repeat(2000, push(0, 0).Mem(wasm.OpI32Load, 0).Mem(wasm.OpI32Store, 4))).wrapped()
		}},
		{name: "tail calls", mod: running(code().Index(wasm.OpReturnCall, firstFunc)).wrapped},
		{name: "indirect tail calls", mod: func() []byte {
			g := newGuest()
			return g.export("run", void, push(0).Index(wasm.OpReturnCallIndirect, g.AddType(void))).table(1, firstFunc).wrapped()
		}},
		{name: "a start function", mod: newGuest().fn(void, spin).starting().wrapped},
		{name: "subnormal arithmetic", mod: running(forever(code().F64Const(1).Raw(repeat(100, code().Op(wasm.OpF64Sqrt).F64Const(1).Op(wasm.OpF64Mul)).Bytes()).
			GlobalSet(0))).globals(1, wasm.F64).wrapped},
		{name: "misses in every cache", caps: caps{run: missesCap}, slow: true, mod: func() []byte {
			// Each cache line of 32 MiB points to another, in one long cycle.
			const size = 32 << 20
			link := code().LocalGet(0).LocalGet(0).I32Const(1664525).Op(wasm.OpI32Mul).I32Const(64*40503).Op(wasm.OpI32Add).
				I32Const(size-1).Op(wasm.OpI32And).Mem(wasm.OpI32Store, 0)
			chase := code().LocalGet(0).Raw(repeat(100, code().Mem(wasm.OpI32Load, 0)).Bytes()).LocalSet(0)
			return running(forever(chase), counter).fn(void, count(0, size, 64, link), counter).starting().pages(size >> 16).wrapped()
		}},
	}
}

// enginesWork costs little fuel, and has the engine do much.
func enginesWork() []attack {
	null := code().Zero(wasm.FuncRef)
	return []attack{
		{name: "memory.fill", mod: running(forever(push(0, 1, 4<<20).Op(wasm.OpMemoryFill))).pages(64).wrapped},
		{name: "memory.copy", mod: running(forever(push(1, 0, 4<<20).Op(wasm.OpMemoryCopy))).pages(65).wrapped},
		{name: "memory.init", mod: running(forever(push(0, 0, 60_000).Op(wasm.OpMemoryInit))).with(func(g *guest) {
			g.Datas = []wasm.Data{{Mode: wasm.Passive, Init: make([]byte, 60_000)}}
		}).wrapped},
		looping("memory.fill of nothing", push(0, 0, 0).Op(wasm.OpMemoryFill)),
		looping("memory.grow by nothing", drop(join(push(0), repeat(100, code().Op(wasm.OpMemoryGrow).Op(wasm.OpI32Eqz))))),
		looping("memory.grow that fails", drop(join(push(-1), repeat(100, code().Op(wasm.OpMemoryGrow))))),
		looping("table.grow by nothing", drop(join(null, push(0)).Op(wasm.OpTableGrow))),
		{name: "table.fill", mod: running(forever(join(push(0), null, push(9000)).Op(wasm.OpTableFill))).table(9000).wrapped},
		{name: "table.copy", mod: running(forever(push(1, 0, 8999).Op(wasm.OpTableCopy))).table(9000).wrapped},
		{name: "table.init", mod: running(forever(push(0, 0, 9000).Op(wasm.OpTableInit))).with(func(g *guest) {
			g.Elems = []wasm.Elem{{Mode: wasm.Passive, Type: wasm.FuncRef, Init: wasm.FuncRefs(slices.Repeat([]uint32{firstFunc}, 9000)...)}}
		}).table(9000).wrapped},
		{name: "calls among many globals", mod: running(forever(code().Call(firstFunc+1))).fn(void, code()).globals(10_000, wasm.I64).wrapped},
	}
}

func speak(ctx context.Context, _ *arena, m *mod) error {
	_, err := m.CallSpeak(ctx)
	return err
}

func listen(texts int) func(context.Context, *arena, *mod) error {
	return func(ctx context.Context, _ *arena, m *mod) error { return m.CallListen(ctx, make([]string, texts)) }
}

// discard makes a relic with the given representation and drops it.
func discard(rep *wasm.Code) *wasm.Code { return join(rep).Call(newRelic).Call(dropRelic) }

// descend is the end of a destructor that runs itself again, as many times as its argument.
var descend = join(code().LocalGet(0).If(wasm.Void), discard(code().LocalGet(0).I32Const(1).Op(wasm.OpI32Sub))).End()

// boundarysWork is done in crossing to and from the game, or between components.
func boundarysWork() []attack {
	return []attack{
		looping("a flood of imports", code().Call(ping)),
		looping("a flood of empty lists", push(0, 0).Call(takeTexts)),
		looping("a flood of lists of empty strings", push(0, 8000).Call(takeTexts)),
		looping("a flood of results", push(60_000, 0).Call(giveBytes)),
		{name: "a flood of log lines", mod: running(forever(push(0, 4000).Call(logLine))).data(terminalCodes).wrapped},
		{name: "a flood of UTF-16", mod: running(forever(push(0, 30_000).Call(takeText))).with(func(g *guest) { g.encoding = component.UTF16 }).wrapped},
		looping("tokens made and dropped", code().Call(newToken).Call(dropToken)),
		looping("relics made and dropped", discard(push(0))),
		{name: "a relic read and read again", mod: running(join(drop(push(1).Call(newRelic)),
			forever(drop(join(push(1), repeat(100, code().Call(relicRep))))))).wrapped},
		{name: "realloc for an argument", play: listen(1), mod: newGuest().export("listen", i32s(2, 0), code()).realloc(spin).wrapped},
		{name: "realloc for a result", mod: running(push(1, 0).Call(giveBytes)).realloc(spin).wrapped},
		{name: "realloc that dawdles over each of many arguments", play: listen(200_000), mod: newGuest().export("listen", i32s(2, 0), code()).
			realloc(count(4, 7000, 1, code()).I32Const(0), counter).pages(32).wrapped},
		{name: "post-return", play: speak, mod: newGuest().export("speak", i32s(0, 1), push(0)).export("cabi_post_speak", i32s(1, 0), spin).wrapped},
		{name: "a destructor that the mod runs", mod: running(discard(push(0))).export(destructor, i32s(1, 0), spin).wrapped},
		{
			name: "a destructor that the game runs",
			mod:  newGuest().export(relicsName+"#forge", i32s(0, 1), push(0).Call(newRelic)).export(destructor, i32s(1, 0), spin).wrapped,
			play: func(ctx context.Context, _ *arena, m *mod) error {
				relic, err := m.Relics().CallForge(ctx)
				if err != nil { // on a busy machine, even this can miss a deadline
					return err
				}
				return relic.Drop(ctx)
			},
		},
		{name: "destructors that nest and unwind", mod: running(forever(discard(push(50)))).export(destructor, i32s(1, 0), descend).wrapped},
		{name: "destructors that each grow a stack", mod: running(forever(discard(push(20)))).
			export(destructor, i32s(1, 0), join(code().Call(firstFunc+2), descend)).heavy(void, code()).wrapped},
		{name: "calls between components", mod: fixture("chatter")},
		{name: "nested tuples between components", mod: fixture("tuples")},
	}
}

// heavy adds a function that runs body in a native frame of about 400 KB, and two
// more after it.
func (g *guest) heavy(t wasm.FuncType, body *wasm.Code) *guest {
	const n = 25
	vectors, source, sink := many(1000, wasm.V128), g.last()+2, g.last()+3
	never := join(push(0).Mem(wasm.OpI32Load, 60_000).If(wasm.Void), repeat(n, code().Call(source)), repeat(n, code().Call(sink))).End()
	return g.fn(t, join(body, never)).
		fn(wasm.FuncType{Results: vectors}, code().Op(wasm.OpUnreachable)).
		fn(wasm.FuncType{Params: vectors}, code())
}

// eventAttacks make work for other mods.
func eventAttacks() []attack {
	among := func(n int, accomplice func() []byte) func(context.Context, *arena, *mod) error {
		return func(ctx context.Context, a *arena, m *mod) error {
			component := accomplice()
			for i := range n {
				a.add(fmt.Sprint("accomplice-", i), component)
			}
			return m.CallRun(ctx)
		}
	}
	listener := func(body *wasm.Code) func() []byte {
		return newGuest().export("on-event", void, body, counter).wrapped
	}
	raiseOnce := running(code().Call(raise)).wrapped
	return append(
		endless(
			looping("a flood of events", code().Call(raise)),
			attack{name: "events for listeners that work hard", mod: running(forever(code().Call(raise))).wrapped,
				play: among(4, listener(count(0, 100_000, 1, code())))},
		),
		attack{name: "events that fan out to every mod", want: runtime.CauseFuel, mod: raiseOnce, play: among(12, listener(code().Call(raise)))},
		attack{name: "events that fan out in loops", want: runtime.CauseFuel, mod: raiseOnce, play: among(12, listener(forever(code().Call(raise))))},
	)
}
