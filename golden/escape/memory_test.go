package escape

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// allPages is the default cap on memory.
const allPages = 1024

func memoryAttacks() []attack {
	null := code().Zero(wasm.FuncRef)
	withMemory := func(pages uint32) string { return string(loner().pages(pages).Encode()) }
	// listed makes the first 8 MB of memory a million strings, each the first n bytes.
	listed := func(n int32) *wasm.Code {
		return count(0, 8e6, 8, code().LocalGet(0).I64Const(int64(n)<<32).Mem(wasm.OpI64Store, 0))
	}
	aMillion := func(n int32) *guest {
		return running(push(0, 1e6).Call(takeTexts)).fn(void, listed(n), counter).starting().pages(200)
	}
	hundredTimes := func(l *runtime.Limits) { l.Fuel = runtime.PerCall(1e9) }
	countdown := func(self uint32) *wasm.Code {
		return code().LocalGet(0).If(wasm.Void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(self).End()
	}
	return []attack{
		{name: "growth by pages", want: runtime.CauseMemory, mod: running(forever(drop(push(1).Op(wasm.OpMemoryGrow)))).wrapped},
		{name: "growth at once", want: runtime.CauseMemory, mod: running(drop(push(65535).Op(wasm.OpMemoryGrow))).wrapped},
		{name: "growth in a start function", want: runtime.CauseMemory, mod: newGuest().fn(void, drop(push(allPages).Op(wasm.OpMemoryGrow))).starting().wrapped},
		{name: "growth in realloc", want: runtime.CauseMemory, mod: running(push(1, 0).Call(giveBytes)).realloc(push(allPages).Op(wasm.OpMemoryGrow)).wrapped},
		{name: "every page touched", mod: running(count(0, allPages<<16, 4096, code().LocalGet(0).I32Const(1).Mem(wasm.OpI32Store, 0)), counter).pages(allPages).wrapped},
		{name: "4 GiB at the start", want: runtime.CauseMemory, mod: newGuest().pages(wasm.MaxPages).wrapped},
		{name: "several memories, each under the cap", want: runtime.CauseMemory, mod: func() []byte { return instantiating(4, withMemory(300)) }},
		{name: "several memories that grow", want: runtime.CauseMemory, mod: func() []byte {
			return instantiating(4, string(loner().fn(void, drop(push(300).Op(wasm.OpMemoryGrow))).starting().Encode()))
		}},
		{name: "too many memories", want: runtime.RefusedTooLarge, saying: "memories", mod: func() []byte { return instantiating(5, withMemory(0)) }},
		{name: "two memories in a module", want: runtime.RefusedFeature, saying: "multi-memory",
			mod: loner().with(func(g *guest) { g.Memories = make([]wasm.Limits, 2) }).bare},

		{name: "a table that grows", want: runtime.CauseTable, mod: running(forever(drop(join(null, push(1)).Op(wasm.OpTableGrow)))).wrapped},
		{name: "a table that grows at once", want: runtime.CauseTable, limits: boundless,
			mod: running(drop(join(null, push(math.MaxInt32)).Op(wasm.OpTableGrow))).wrapped},
		{name: "a huge table at the start", want: runtime.CauseTable, mod: loner().table(math.MaxUint32).bare},
		{name: "several tables, each under the cap", want: runtime.CauseTable, mod: func() []byte { return instantiating(2, string(loner().table(6000).Encode())) }},
		{name: "ref.func in a loop", want: runtime.CauseFuel, limits: hundredTimes, caps: caps{memory: 96 << 20},
			mod: running(forever(push(0).Index(wasm.OpRefFunc, firstFunc).Op(wasm.OpTableSet))).table(1, firstFunc).wrapped},

		{name: "a load whose offset wraps", want: runtime.CauseTrap, mod: running(drop(push(8).Mem(wasm.OpI32Load, math.MaxUint32))).wrapped},
		{name: "a store below the memory", want: runtime.CauseTrap, mod: running(push(-8, 1).Mem(wasm.OpI32Store, 0)).wrapped},
		{name: "a store astride the end", want: runtime.CauseTrap, mod: running(push(65535, 1).Mem(wasm.OpI32Store, 0)).wrapped},
		{name: "a fill whose length wraps", want: runtime.CauseTrap, mod: running(push(-16, 1, 32).Op(wasm.OpMemoryFill)).wrapped},
		{name: "a long copy whose length wraps", want: runtime.CauseTrap, limits: boundless, mod: running(push(16, 32, -16).Op(wasm.OpMemoryCopy)).wrapped},
		{name: "a data segment that wraps", want: runtime.CauseTrap, mod: loner().data("wraps").with(func(g *guest) { g.Datas[0].Offset = wasm.ConstI32(-2) }).bare},
		{name: "an element segment past the end", want: runtime.CauseTrap, mod: loner().fn(void, code()).table(1, 0, 0).bare},
		{name: "a string whose length wraps", want: runtime.CauseTrap, saying: "out of bounds", mod: running(push(16, -8).Call(takeText)).wrapped},
		{name: "a list whose size wraps", want: runtime.CauseTrap, saying: "out of bounds", mod: running(push(0, 1<<29).Call(takeNumbers)).wrapped},
		{name: "a result pointer that wraps", want: runtime.CauseTrap, saying: "out of bounds", mod: running(push(1, -4).Call(giveBytes)).wrapped},
		{name: "a result of 4 GiB", want: runtime.CauseFuel, mod: running(push(-1, 0).Call(giveBytes)).wrapped},

		{name: "one string listed a million times", want: runtime.CauseFuel, limits: func(l *runtime.Limits) { l.Fuel = runtime.PerCall(20e6) }, mod: aMillion(1 << 16).wrapped},
		{name: "one string listed a million times, with fuel to spare", want: runtime.CauseMemory, limits: boundless, mod: aMillion(1 << 16).wrapped},
		{
			name: "one string returned a million times", want: runtime.CauseMemory, limits: boundless,
			mod: aMillion(1<<16).export("recite", i32s(0, 1), push(8e6).I64Const(1e6<<32).Mem(wasm.OpI64Store, 0).I32Const(8e6)).wrapped,
			play: func(ctx context.Context, _ *arena, m *mod) error {
				_, err := m.CallRecite(ctx)
				return err
			},
		},
		{name: "one token lent millions of times", mod: running(join(drop(code().Call(newToken)), push(0, 2<<20).Call(takeTokens))).
			fn(void, join(push(0, 1).Mem(wasm.OpI32Store, 0), each(21, func(i uint32) *wasm.Code { return push(4<<i, 0, 4<<i).Op(wasm.OpMemoryCopy) }))).
			starting().pages(128).wrapped},
		{name: "a flood of tokens", want: runtime.CauseTable, saying: "handles", limits: boundless, mod: running(forever(drop(code().Call(newToken)))).wrapped},
		{name: "a flood of relics", want: runtime.CauseTable, saying: "handles", mod: running(forever(drop(push(0).Call(newRelic)))).wrapped},
		{
			name: "a flood of relics given to the game", want: runtime.CauseTable, saying: "handles",
			mod: newGuest().export(relicsName+"#forge", i32s(0, 1), push(0).Call(newRelic)).wrapped,
			play: func(ctx context.Context, _ *arena, m *mod) (err error) {
				for err == nil {
					_, err = m.Relics().CallForge(ctx)
				}
				return err
			},
		},

		{name: "recursion", want: runtime.CauseDepth, mod: running(code().Call(firstFunc)).wrapped},
		{name: "recursion with no depth limit", want: runtime.CauseStack, limits: func(l *runtime.Limits) { l.Depth = math.MaxInt32 }, mod: running(code().Call(firstFunc)).wrapped},
		{name: "recursion through a destructor", want: runtime.CauseDepth, mod: running(discard(push(-1))).export(destructor, i32s(1, 0), descend).wrapped},
		{name: "huge frames", want: runtime.CauseStack, saying: "fixed limit of 32 MiB", mod: running(code().Call(firstFunc+1)).heavy(void, code().Call(firstFunc+1)).wrapped},
		{name: "huge frames, interpreted", want: runtime.CauseStack, interpret: true, mod: running(code().Call(firstFunc+1)).heavy(void, code().Call(firstFunc+1)).wrapped},
		{name: "frames of many locals, interpreted", want: runtime.CauseStack, interpret: true, mod: func() []byte {
			const n = 5000
			return running(join(code().Call(firstFunc), each(n, func(i uint32) *wasm.Code { return drop(code().LocalGet(i)) })), locals(n, wasm.V128)).wrapped()
		}},
		{name: "a full stack for each memory", mod: func() []byte {
			return instantiating(4, string(loner().heavy(i32s(1, 0), countdown(0)).fn(void, push(75).Call(0)).starting().Encode()))
		}},
		{name: "a stack for each nested destructor", want: runtime.CauseDepth, mod: running(discard(push(-1))).
			export(destructor, i32s(1, 0), join(code().Call(firstFunc+2), descend)).heavy(void, code()).wrapped},

		{name: "what an earlier instance left behind", mod: scavenger, play: scavenge},
		{name: "what an earlier instance left behind, interpreted", interpret: true, mod: scavenger, play: scavenge},
	}
}

// scavenger's roll grows its memory, returns the union of all its bits, and then
// sets them all.
func scavenger() []byte {
	const size = 16 << 16
	gather := code().LocalGet(1).LocalGet(0).Mem(wasm.OpI64Load, 0).Op(wasm.OpI64Or).LocalSet(1)
	body := join(drop(push(size>>16-1).Op(wasm.OpMemoryGrow)), count(0, size, 8, gather), push(0, -1, size).Op(wasm.OpMemoryFill))
	return newGuest().export("roll", rollType, body.LocalGet(1), counter, locals(1, wasm.I64)).wrapped()
}

func scavenge(ctx context.Context, a *arena, m *mod) error {
	// Enough rounds for memories to be reused at every offset that they are given.
	for range 70 {
		if found, err := m.CallRoll(ctx); err != nil || found != 0 {
			return errors.Join(err, errors.New("its memory was not all zeros"))
		}
		must.Do(m.Close())
		m = must.Get(a.start(m.Package()))
	}
	return nil
}

// terminalCodes would clear a terminal, retitle it, forge a line and reverse the rest.
var terminalCodes = strings.Join([]string{"\x1b[2J", "\x1b]0;owned\a", "\u009b31m", "\r\n", "\u202e"}, "x")
