package escape

import (
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// An overhead is a shape of code that has the engine do n things for the same fuel.
type overhead struct {
	name string
	// most is the greatest n that loads.
	most  int
	shape func(n int) *guest
}

// overheadAttacks try each shape at its greatest against the clock, and just past that
// against the loader.
func overheadAttacks() (attacks []attack) {
	const saying = "for each unit of fuel in function"
	for _, o := range overheads() {
		at := func(n int) func() []byte { return func() []byte { return o.shape(n).wrapped() } }
		// The cap is the one that misses in every cache have.
		fuel := attack{name: o.name, want: runtime.CauseFuel, mod: at(o.most), slow: true, caps: caps{run: missesCap}}
		interpreted, deadline := fuel, fuel
		interpreted.name, interpreted.interpret = o.name+", interpreted", true
		deadline.name, deadline.want, deadline.limits = o.name+", interpreted by deadline", runtime.CauseDeadline, timed
		deadline.interpret, deadline.slow, deadline.caps.run = true, false, 500*time.Millisecond
		attacks = append(attacks, fuel, interpreted, deadline, tooMuch(fmt.Sprint(o.name, ", one too many"), saying, at(o.most+1)))
	}
	return append(attacks,
		tooMuch("49,000 unused locals", "split that function", func() []byte { return calling(code(), locals(49_000, wasm.V128)).wrapped() }),
		tooMuch("a recursion that pays for its locals only afterwards", saying, func() []byte {
			return calling(join(code().Call(firstFunc+1), repeat(1000, drop(push(0)))), locals(49_000, wasm.V128)).wrapped()
		}),
	)
}

// calling returns a guest that calls one function for ever.
func calling(body *wasm.Code, l ...wasm.Locals) *guest {
	return running(forever(repeat(100, code().Call(firstFunc+1)))).fn(void, body, l...).globals(1, wasm.I32).globals(1, wasm.V128)
}

// scattered returns a guest whose functions, each of n locals, use some fuel and
// tail-call one another out of order.
func scattered(count uint32, n, fuel int) *guest {
	const stride = 7919 // a prime
	g := running(code().Index(wasm.OpReturnCall, firstFunc+1))
	for i := range count {
		g.fn(void, repeat(fuel-1, drop(push(0))).Index(wasm.OpReturnCall, firstFunc+1+(i+stride)%count), locals(uint32(n), wasm.I64))
	}
	return g
}

func overheads() []overhead {
	// Global 0 is a zero that the compiler cannot know.
	unlessZero := func(c *wasm.Code) *wasm.Code { return join(code().GlobalGet(0).If(wasm.Void), c).End() }
	set := func(n int) *wasm.Code {
		return each(uint32(n), func(i uint32) *wasm.Code { return code().GlobalGet(1).Op(wasm.OpI8x16Abs).LocalSet(i) })
	}
	use := func(n int) *wasm.Code {
		return each(uint32(n), func(i uint32) *wasm.Code { return code().LocalGet(i).GlobalSet(1) })
	}
	vectors := func(n int) wasm.Locals { return locals(uint32(n), wasm.V128) }
	spinning := func(body *wasm.Code, l ...wasm.Locals) *guest {
		return running(body, l...).globals(1, wasm.I32).globals(1, wasm.V128)
	}
	// nest opens n blocks, each of which has a branch that is never taken, around some code.
	nest := func(n int, inner *wasm.Code) *wasm.Code {
		exits := each(uint32(n), func(i uint32) *wasm.Code { return code().GlobalGet(0).BrIf(i + 1) })
		return join(repeat(n, code().Block(wasm.Void)), unlessZero(join(inner, exits)), repeat(n, code().End()))
	}
	return []overhead{
		{"unused locals", 64, func(n int) *guest { return calling(code(), vectors(n)) }},
		{"unused locals, by tail calls", 128, func(n int) *guest {
			return running(code().Index(wasm.OpReturnCall, firstFunc), locals(uint32(n), wasm.I64))
		}},
		{"unused locals, in all the code that the cache holds", 128, func(n int) *guest { return scattered(128, n, 1) }},
		{"unused locals, in more code than the cache holds", 16, func(n int) *guest { return scattered(15_000, n, 1) }},
		{"unused locals, in many short runs", 192, func(n int) *guest { return scattered(5000, n, 6) }},
		{"unused locals, in long runs", 1856, func(n int) *guest { return scattered(500, n, 32) }},
		{"locals that a call skips", 204, func(n int) *guest { return calling(join(unlessZero(set(n)), unlessZero(use(n))), vectors(n)) }},
		{"locals carried round a loop", 171, func(n int) *guest {
			return spinning(forever(unlessZero(join(use(n), set(n)))), vectors(n))
		}},
		{"locals merged at each of ten ends", 37, func(n int) *guest {
			return spinning(forever(join(nest(10, set(n)), unlessZero(use(n)))), vectors(n))
		}},
		{"ends of blocks", 26, func(n int) *guest { return spinning(forever(nest(n, code()))) }},
		{"loops that never turn", 4, func(n int) *guest { return spinning(forever(repeat(n, code().Loop(wasm.Void).End()))) }},
		{"values carried by branches", 343, func(n int) *guest {
			// The value beneath the others makes each branch move them all down.
			g := newGuest()
			wide := wasm.BlockType(g.AddType(i32s(n, n)))
			shift := code().Block(wide).I32Const(1).Br(0).End()
			return g.export("run", void, repeat(n, push(0)).Loop(wide).Raw(shift.Bytes()).Br(0).End().Op(wasm.OpUnreachable))
		}},
		{"results handed up through calls", 16, func(n int) *guest {
			wide := wasm.FuncType{Results: many(n, wasm.V128)}
			g := spinning(forever(join(code().Call(firstFunc+1), repeat(n, drop(code())))))
			for range 900 {
				g.fn(wide, code().Call(g.last()+2))
			}
			return g.fn(wide, repeat(n, code().GlobalGet(1)))
		}},
	}
}
