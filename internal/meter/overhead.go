package meter

import (
	"math"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// Some of an engine's work costs no fuel: clearing a function's locals, copying its
// results and phis, and running the instructions that are free. That is overhead, and it is
// counted in moves, each of a nanosecond or two on the slower engine. A function
// is refused if any path that can be repeated has too much of it for its fuel.
//
// The limit holds on every path from a function's entry to an exit, and on every path around
// a loop, leaving out the fuel for call instructions.
const (
	// maxMovesPerFuel keeps a unit of fuel about as short as a load that misses the cache.
	maxMovesPerFuel = 128
	// maxUnpaidMoves is how far a function's overhead may run ahead of its fuel. A
	// recursion has that much for each open frame.
	maxUnpaidMoves = 1 << 14

	// The interpreter has an instruction to clear each local, or each half of a vector. That
	// is one move while it stays in the cache, as it does for maxHotLocals. Any other
	// function must keep to the limit at a greater price: most for its first locals, and
	// less once the CPU is fetching ahead.
	hotLocalMoves      = 1
	maxHotLocals       = 1 << 14
	coldLocalMoves     = 8
	coldLocals         = 64
	streamedLocalMoves = 2

	// A phi is one move.
	loopMoves = 16 // the check at the head of a loop
	edgeMoves = 12 // to reach a label, which flushes the fuel and jumps
	// resultMoves takes a result out of its function and into another. Any other value is
	// pushed by an instruction that costs fuel, which covers passing or dropping it.
	resultMoves = 8
)

// A debt is the most that overhead exceeds its allowance, on any path from a function's
// entry to a point in it.
type debt int64

// unreached is the debt where no path leads.
const unreached debt = math.MinInt64 / 2

// clearedSlots counts the locals that a function declares, and each vector twice.
func (b *body) clearedSlots() uint64 { return sizeOfSlots(b.locals[len(b.typ.Params):]) / wordWeight }

// coldClearing returns the moves to clear the locals of a function that is not in the cache.
func (b *body) coldClearing() debt {
	all := debt(b.clearedSlots())
	first := min(all, coldLocals)
	return coldLocalMoves*first + streamedLocalMoves*(all-first)
}

// hotLocals refuses a function that has too much overhead. For one that is within the limit
// only while it is in the cache, it returns the locals that count towards [maxHotLocals].
func hotLocals(f *body) (uint64, error) {
	switch {
	case withinOverhead(f, maxMovesPerFuel, f.coldClearing()):
		return 0, nil
	case withinOverhead(f, maxMovesPerFuel, hotLocalMoves*debt(f.clearedSlots())):
		return f.clearedSlots(), nil
	}
	return 0, tooMuchOverhead(f.unit.module, f.index)
}

func tooMuchOverhead(m *wasm.Module, function uint32) error {
	return m.FuncTooLarge(function, "moves of locals, results and nested blocks for each unit of fuel", maxMovesPerFuel)
}

// withinOverhead reports whether a function keeps to rate moves for each unit of fuel: on
// every path from its entry to an exit, and on every path around a loop. Its locals take
// clearing moves.
//
// That is a longest path, and takes one pass. A loop's head dominates its body, so the
// worst way round is the debt at a back edge less that at the head; and if no way round
// adds to the debt, no longest path needs a back edge.
func withinOverhead(b *body, rate, clearing debt) bool {
	type block struct {
		opener *instr
		// label is the debt at the label, and otherArm that as an if's second arm starts.
		label, otherArm debt
	}
	open := blocks[block]{{&b.outer, unreached, unreached}}
	// A call allows no moves: its fuel goes on reaching the callee, which may miss the cache.
	now := clearing + resultMoves*debt(len(b.typ.Results)) - rate*entryFuel
	ok := true
	for i := 0; i < len(b.code) && ok; i++ {
		in := &b.code[i]
		if now > maxUnpaidMoves {
			return false
		}
		if !in.isCall() {
			now -= rate * debt(fuelOf(in.Op))
		}
		in.targets(len(open), func(label uint32) {
			to := open.at(label)
			arriving := now + edgeMoves + debt(to.opener.phis)
			if to.opener.Op == wasm.OpLoop {
				ok = ok && (arriving+loopMoves <= to.label || now < unreached/2)
			} else {
				to.label = max(to.label, arriving)
			}
		})
		switch in.Op {
		case wasm.OpReturnCall, wasm.OpReturnCallIndirect:
			ok = now <= 0
		case wasm.OpBlock:
			open.push(block{in, unreached, unreached})
		case wasm.OpIf:
			open.push(block{in, unreached, now})
		case wasm.OpLoop:
			now += edgeMoves + loopMoves + debt(in.phis)
			open.push(block{in, now, unreached})
		case wasm.OpElse, wasm.OpEnd:
			top := open.at(0)
			if !in.live {
				now = unreached
			}
			leaving := debt(top.opener.phis)
			if top.opener.branches > 0 || top.opener.Op == wasm.OpIf { // else no engine has code for it
				leaving += edgeMoves
			}
			switch {
			case top.opener.Op == wasm.OpLoop:
				open.pop()
			case in.Op == wasm.OpElse:
				top.label, now, top.otherArm = max(top.label, now+leaving), top.otherArm, unreached
			default:
				now = max(top.label, max(now, top.otherArm)+leaving)
				open.pop()
			}
		}
	}
	return ok && now <= 0
}
