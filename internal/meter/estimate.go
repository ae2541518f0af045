package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// work is an upper estimate of the time that wazero takes to compile something, in
// nanoseconds on one core. It is computed from the mod's bytes alone, and for the
// costliest options, so that every platform accepts the same mods.
type work uint64

// wazero turns a function into a graph of basic blocks. Several of its passes walk back
// through that graph, or copy a set for each block, so their time is the product of two
// things that a mod chooses. These are the prices, from BenchmarkCostly in the engine.
const (
	perFunction work = 10_000
	perMove     work = 100   // any instruction
	perStep     work = 500   // a value that one makes or passes
	perTrap     work = 1_500 // each way in which an instruction can trap
	perBlock    work = 2_000

	perLookup        work = 8     // a block passed in finding what a local holds
	perLive          work = 60    // a value that is live through a block
	perJoin          work = 500   // a local that is live through a join
	perNesting       work = 150   // the same for a loop, for each loop around it
	perPhiArgument   work = 1_000 // an argument of a phi
	perIncompletePhi work = 300   // one of an incomplete phi, until its loop is sealed
	perMovePair      work = 4     // either, for each other argument on the same edge
	perAddress       work = 44    // an address known to be in bounds, of which a block keeps 24 bytes
	perInvalidation  work = 4     // the same, at a call
	perDominator     work = 4     // a step up the tree of dominators
	perGlobal        work = 220   // a mutable global, at a call
)

// smallFunction is the most work in steps that stays in the CPU's caches. More than that
// costs three times as much.
const smallFunction work = 10e6

// A path is what is known of the basic block that an instruction is in.
type path struct {
	// run counts the blocks back to the last join, and depth those that dominate it.
	run, depth work
	// addresses counts the accesses to memory in those.
	addresses work
}

// A region is an open block, loop or if.
type region struct {
	opener *instr
	// start is the position of the opener, or of its else.
	start int
	// entry is the path at the opener, and first that at the first branch to it.
	entry, first path
	branches     work
	// loop is the position of the innermost loop that is or holds it, or -1.
	loop    int
	hasLoop bool
}

// A liveRange is where a local's value may be needed, measured in [estimator.liveCost].
type liveRange struct {
	read, toEnd bool
	from, to    work
	// The local was last set at this position, depth and liveCost.
	setAt, setDepth int
	set             work
}

type estimator struct {
	// steps is the work that is linear in the size of the code, and rest the rest.
	steps, rest work
	// parallelMoves is the work of ordering the moves on edges. It takes time but no memory.
	parallelMoves work
	now           path
	open          blocks[region]
	loops         work
	locals        []liveRange
	// liveCost is what a local would cost that was live from the start until now.
	liveCost work
	// height is the number of operands on the stack.
	height work
	// phiSites are the loops, and the joins that come after one.
	phiSites []phiSite
	merges   []merge
}

// A merge is a join whose moves can be priced only once [countPhis] has run. To go by
// the locals that are set in it would refuse unoptimised C, where thousands are, and none is live.
type merge struct {
	opener           *instr
	passed, branches work
}

// A phiSite is a join at which wazero makes an incomplete phi for every live local.
type phiSite struct{ liveCost, branches work }

// estimate returns the work for a body that the passes have marked, beyond [perFunction]
// and [estimateMerges], and the part of it that takes memory as well as time.
func estimate(b *body, perCall work) (all, heavy work) {
	e := estimator{open: blocks[region]{{opener: &b.outer, loop: -1}}, locals: make([]liveRange, len(b.locals)), merges: b.merges}
	e.steps = perMove * work(len(b.locals))
	for i := range b.code {
		in := &b.code[i]
		if e.steps += perMove; !in.isMove() {
			e.steps += perStep * work(in.pushes)
		}
		if in.check || in.isTailCall() || isBulk(in.Op) {
			e.check()
		}
		switch {
		case in.Op == wasm.OpLocalGet:
			e.get(&e.locals[in.Index])
		case in.Op == wasm.OpLocalSet || in.Op == wasm.OpLocalTee:
			l := &e.locals[in.Index]
			l.setAt, l.setDepth, l.set = i, len(e.open), e.liveCost
		case in.isCall():
			e.steps += 2*perTrap + perStep*(e.height-work(in.base)) + perCall
			if in.Op.Info().Imm == wasm.ImmTypeTable {
				e.steps += 3 * perTrap
			}
			e.rest += 2 * perLookup * e.now.run
			e.rest += perInvalidation * e.now.addresses
			if in.inlineShim { // a second call, and the choice between them
				e.steps += 8*perTrap + 2*perStep*(e.height-work(in.base)) + perCall
				e.block()
				e.diamond()
			}
		case in.Op == wasm.OpMemoryGrow: // which becomes a call
			e.steps += 2*perTrap + perCall
			e.rest += perInvalidation * e.now.addresses
		case isBulk(in.Op):
			e.steps += 8 * perTrap
			e.diamond()
			e.diamond()
		case in.Op.Info().Width > 0:
			e.steps += perTrap
			e.rest += 2 * perLookup * e.now.run
			e.now.addresses++
		case canStop(in.Op) || in.Op.Info().Imm == wasm.ImmTable || in.Op == wasm.OpRefFunc:
			e.steps += 2 * perTrap
		case in.Op == wasm.OpGlobalGet || in.Op == wasm.OpGlobalSet:
			e.steps += perStep
			e.rest += perLookup * e.now.run
		default:
			e.control(in, i)
		}
		e.height = work(in.base + in.pushes)
		if in.nans != 0 {
			e.steps += 8 * perStep
			if e.loops > 0 {
				e.diamond()
			}
		}
	}
	e.rest += 2 * e.liveCost // the meter's own locals
	e.addLocals()
	heavy = e.steps + 2*(max(e.steps, smallFunction)-smallFunction) + e.rest
	b.merges = e.merges
	return heavy + e.parallelMoves, heavy
}

// estimateMerges returns the work of ordering the moves into the phis of a body.
func estimateMerges(b *body) (w work) {
	for _, m := range b.merges {
		w = addMoves(w, min(work(m.opener.phis), work(m.opener.assigned))+m.passed+1, m.branches)
	}
	return w
}

// addMoves adds to w the work of ordering the moves of some values, on each of some edges.
func addMoves(w, values, branches work) work {
	return min(w+perMovePair*values*values*branches, 2*maxWork) // far from overflowing
}

// addLocals adds what the locals cost through their live ranges.
func (e *estimator) addLocals() {
	var starts, ends []work
	for _, l := range e.locals {
		if l.toEnd {
			l.to = e.liveCost
		}
		if l.to > l.from {
			e.rest += l.to - l.from
			starts, ends = append(starts, l.from), append(ends, l.to)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	for _, c := range e.phiSites {
		started, _ := slices.BinarySearch(starts, c.liveCost)
		ended, _ := slices.BinarySearch(ends, c.liveCost)
		live := work(started - ended)
		e.rest += perIncompletePhi * live * c.branches
		e.parallelMoves = addMoves(e.parallelMoves, live, c.branches)
	}
}

// addPhis adds the work for the phis of a join, to which some branches lead.
func (e *estimator) addPhis(opener *instr, passed, branches work) {
	e.rest += perPhiArgument * (work(opener.assigned) + passed + 1) * branches
	e.merges = append(e.merges, merge{opener, passed, branches})
}

// get extends a local's liveRange to a read of it.
func (e *estimator) get(l *liveRange) {
	// The search for its value ends at the last assignment, if every path passes that.
	var from work
	at := -1
	if l.setDepth > 0 && l.setDepth <= len(e.open) && e.open[l.setDepth-1].start <= l.setAt {
		from, at = l.set, l.setAt
	}
	if !l.read || from < l.from {
		l.from = from
	}
	l.read, l.to = true, e.liveCost
	l.toEnd = l.toEnd || e.open.at(0).loop > at
	e.rest += min(perLookup*e.now.run, e.liveCost-from)
}

// block starts a basic block that has one way in.
func (e *estimator) block() {
	e.now.run++
	e.now.depth++
	e.steps += perBlock
	e.liveCost += perLive
	e.rest += perLive * e.height
	e.rest += perAddress * e.now.addresses
	e.rest += 2 * perDominator * e.now.depth
}

// branch adds a way into the end of a region, or into the start of a loop.
func (e *estimator) branch(to *region) {
	if to.branches++; to.branches == 1 {
		to.first = e.now
	}
	e.liveCost += perLookup * e.now.run
	e.rest += perDominator*e.now.depth + to.branches
}

// join starts the basic block where the branches to a region meet.
func (e *estimator) join(r *region, passed work) {
	if r.branches > 0 {
		e.now = r.first
	}
	if e.block(); r.branches > 1 {
		e.now.run = 0
		e.liveCost += perJoin
		e.addPhis(r.opener, passed, r.branches+1)
		if r.hasLoop {
			e.phiSites = append(e.phiSites, phiSite{e.liveCost, r.branches})
		}
	}
}

// plainIf opens a diamond. It sets no local of the mod's.
var plainIf instr

// diamond adds a short `if` of the meter's.
func (e *estimator) diamond() {
	r := region{opener: &plainIf}
	e.block()
	e.rest += perAddress * e.now.addresses // for the other arm
	e.branch(&r)
	e.branch(&r)
	e.join(&r, 0)
}

// check adds a fuel check, which is a diamond or a branch to the end of the function.
func (e *estimator) check() {
	run := e.now.run
	e.diamond()
	e.now.run = run + 1
}

func (e *estimator) control(in *instr, at int) {
	top := e.open.at(0)
	switch in.Op {
	case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
		r := region{opener: in, start: at, loop: top.loop}
		if in.Op != wasm.OpBlock {
			e.block()
		}
		if r.entry = e.now; in.Op == wasm.OpLoop {
			e.loops++
			e.liveCost += perJoin + perNesting*e.loops
			ways := work(in.branches + 1)
			if in.hasSlowPath() {
				ways++
			}
			e.addPhis(in, work(in.pushes), ways+1)
			e.phiSites = append(e.phiSites, phiSite{e.liveCost, ways})
			e.now.run, r.loop, r.hasLoop = 0, at, true
			e.check()
		}
		e.open.push(r)
	case wasm.OpElse:
		if in.live {
			e.branch(top)
		}
		e.now, top.start = top.entry, at
		e.block()
	case wasm.OpEnd:
		r := e.open.pop()
		if r.hasLoop && len(e.open) > 0 {
			e.open.at(0).hasLoop = true
		}
		if r.opener.Op == wasm.OpLoop {
			e.loops--
			e.block()
			return
		}
		if in.live {
			e.branch(&r)
		}
		if r.opener.Op == wasm.OpIf && !r.opener.hasElse {
			e.now = r.entry
			e.block()
			e.branch(&r)
		}
		if r.opener.Op == wasm.OpIf {
			r.first = r.entry
		}
		e.join(&r, work(in.pushes))
	default:
		from := e.now
		in.targets(len(e.open), func(label uint32) {
			if e.now = from; in.Op == wasm.OpBrIf || in.Op == wasm.OpBrTable {
				e.block()
			}
			e.branch(e.open.at(label))
		})
		if in.threaded > 0 { // that branch was for want of fuel
			e.block()
			e.block()
			e.branch(e.open.at(in.Index - uint32(in.threaded)))
		}
		if in.splitEdge { // that block was the edge block, and this is the way on
			e.now = from
			e.block()
		}
		if in.splitEdge && e.open.at(in.Index).opener.Op == wasm.OpLoop {
			e.block()
		}
	}
}
