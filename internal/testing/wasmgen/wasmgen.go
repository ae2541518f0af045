// Package wasmgen makes random programs for testing the meter and the engine.
//
// A program is valid, always terminates, and is a function of its seed alone.
// It is built to upset compilers: its functions keep more floats and vectors
// live across calls, loops and branches than a CPU has registers, and its data
// is full of NaNs and other edge cases. Functions write their locals to memory
// as they go, so a wrong bit anywhere is likely to show there.
package wasmgen

import (
	"math/rand/v2"
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A Program is a graph of one or two modules, and the calls to make into it.
//
// Its modules also link by name: an import's module is [HostModule] or the
// number of a unit, and everything is named by [Name].
type Program struct {
	Graph *wasm.Graph
	// Memories has each memory once.
	Memories []wasm.Extern
	// Calls are to be made in order, once the units have started. The last ones
	// write each unit's globals and the state of its tables to memory.
	Calls []Call

	pieces []piece
}

// A Call is a call of a function whose parameters and results are all scalars.
type Call struct {
	Func wasm.Extern
	Type wasm.FuncType
	Args []uint64
}

// HostModule is the module name under which programs import from the host.
const HostModule = "host"

// Name returns the name under which e is exported.
func Name(e wasm.Extern) string { return e.Kind.String() + strconv.Itoa(int(e.Index)) }

// Cycle is the number of consecutive seeds whose programs, between them, start
// by running every instruction that has a fixed type.
const Cycle = 16

// Generate returns a program that may import from the host, and may be two
// modules that share functions, globals and a memory. Every other seed gives
// what [Stress] does, for each instruction in turn.
func Generate(seed uint64) *Program {
	if seed%2 == 1 {
		return Stress(seed, stressed[seed/2%uint64(len(stressed))])
	}
	return newGenerator(seed).linked()
}

// Stress returns a program that is mostly one instruction, under the greatest
// pressure for registers. That is select, or one with operands of fixed types.
func Stress(seed uint64, op wasm.Op) *Program {
	g := newGenerator(seed)
	g.stress(op)
	return g.linked()
}

func (g *generator) linked() *Program {
	for range 1 + g.IntN(4) {
		g.Graph.Hosts = append(g.Graph.Hosts, wasm.FuncType{
			Params:  g.typeList(scalars, pick(g, 2, 5, 5, 17)),
			Results: g.typeList(scalars, 1),
		})
	}
	var lib *module
	if g.oneIn(4) {
		lib = g.addModule(nil)
	}
	g.addModule(lib)
	return g.finish()
}

// Standalone returns a program of one module with no imports, whose memory never
// grows and whose tables never fail to. Those are the calls whose fuel is the
// same on wasmtime.
func Standalone(seed uint64) *Program {
	g := newGenerator(seed)
	g.standalone = true
	g.addModule(nil)
	return g.finish()
}

// A generator holds what the modules of one program share.
type generator struct {
	*rand.Rand
	*Program
	seed       uint64
	standalone bool
	style
	reports []Call
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Program: &Program{Graph: new(wasm.Graph)}, seed: seed}
	g.chooseStyle()
	return g
}

func (g *generator) finish() *Program {
	g.Calls = append(g.Calls, g.reports...)
	return g.Program
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// typeList returns up to limit types.
func (g *generator) typeList(from []wasm.ValType, limit int) []wasm.ValType {
	types := make([]wasm.ValType, g.IntN(limit+1))
	for i := range types {
		types[i] = pick(g, from...)
	}
	return types
}

// An option is something to generate, and how often.
type option struct {
	weight int
	emit   func()
}

func (g *generator) choose(options ...option) {
	total := 0
	for _, o := range options {
		total += o.weight
	}
	n := g.IntN(total)
	for _, o := range options {
		if n -= o.weight; n < 0 {
			o.emit()
			return
		}
	}
}

// when returns weight if ok, and else 0.
func when(ok bool, weight int) int {
	if ok {
		return weight
	}
	return 0
}
