package meter

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The limits on a graph. A module that has several instances counts once for each.
const (
	maxUnits             = 10_000
	maxBytes             = 256 << 20 // of code and data
	maxFunctionSize      = 2 << 20   // bytes
	maxElements          = 1 << 20   // in all segments
	maxActiveElems       = 10_000    // segments of one module
	maxIndirectTailCalls = 100_000

	// The interpreter keeps about 64 bytes for each instruction and each declared local, in
	// every instance. These two limits keep that in proportion to the code of the distinct
	// modules. To set a local and read it takes bytesPerLocal.
	baseCode, codeCopies      = 4 << 20, 2
	baseLocals, bytesPerLocal = 1 << 20, 4

	// A graph may take baseWork, and workPerByte for each byte of code in its distinct
	// modules, up to maxWork. Compilers' output takes at most 2/5 of workPerByte.
	baseWork    work = 3e9
	workPerByte work = 4_000
	maxWork     work = 60e9
	// maxFunctionWork bounds the memory for compiling too, since wazero needs most of
	// that for one function at a time. It is several times what real functions take.
	maxFunctionWork work = 2e9

	// MaxWorkFactor is the greatest [Options.WorkFactor]. It keeps the limit for a function
	// below the point at which [estimate] stops counting.
	MaxWorkFactor = 50
)

// The prices of what is outside the code. The others are with [estimate].
const (
	perUnit         work = 200_000
	perByte         work = 20     // of code, to read it
	perEntity       work = 300    // a type, import, global, data segment or element
	perActiveElem   work = 50_000 // a segment
	perBoundaryFunc work = 20_000 // a function that Go calls or supplies
	perSlot         work = 2_000  // a value that one passes, or one in a type
	perPair         work = 6      // a function, times a type or a global
)

// A budget is the work that a graph may take. Any goroutine may price a function, but only
// one at a time may pay.
type budget struct {
	// limit is for the graph, and functionLimit for each function. Both have been multiplied by factor.
	limit, functionLimit, factor work
	// instances counts those of each module.
	instances map[*wasm.Module]work
	// perCall is the most that the size of a group adds to a call.
	perCall work

	spent work
	// hotLocals counts towards [maxHotLocals].
	hotLocals uint64
	// heaviest is the greatest [bill.heavy] that has been paid.
	heaviest  work
	costliest bill // which a refusal names
}

// A bill is what one function takes from a budget, in all the instances of its module.
type bill struct {
	module *wasm.Module
	index  uint32
	work   work
	// heavy is the work that takes memory as well as time, in one instance.
	heavy     work
	hotLocals uint64
}

// orRaise returns the end of a remedy: the factor that would let work w pass a limit, if any would.
func (b *budget) orRaise(w, limit work) string {
	needed := (w-1)/(limit/max(b.factor, 1)) + 1
	if b.factor == 0 || needed > MaxWorkFactor {
		return ""
	}
	return fmt.Sprintf("; or the game can raise `compile_factor` in its limits to %d or more", needed)
}

func (b *budget) spend(w work) error {
	if b.spent += w; b.spent <= b.limit {
		return nil
	}
	remedy := "build it with optimisation, or from less code"
	if c := b.costliest; c.module != nil {
		remedy += ", beginning with " + c.module.DescribeFunc(c.index) + ", which costs most"
	}
	return &wasm.LimitError{What: "steps to compile the code, for its size", Max: uint64(b.limit), Remedy: remedy + b.orRaise(b.limit+1, b.limit)}
}

// newBudget returns the budget of a graph, less what can be told without reading its
// code. It takes time in proportion to the distinct modules.
func newBudget(g *wasm.Graph, factor int) (*budget, error) {
	if len(g.Units) > maxUnits {
		return nil, &wasm.LimitError{What: "core instances", Max: maxUnits}
	}
	times := work(min(max(factor, 1), MaxWorkFactor))
	b := &budget{factor: work(factor), functionLimit: times * maxFunctionWork, instances: map[*wasm.Module]work{}}
	sizes := map[*wasm.Module]size{}
	var total size
	var distinctCode uint64
	for _, u := range g.Units {
		s, ok := sizes[u.Module]
		if !ok {
			var err error
			if s, err = sizeOf(u.Module); err != nil {
				return nil, err
			}
			sizes[u.Module] = s
			distinctCode += s.code
		}
		b.instances[u.Module]++
		total = size{total.code + s.code, total.data + s.data, total.elements + s.elements, total.locals + s.locals, total.work + s.work}
	}
	b.limit = times * min(maxWork, baseWork+workPerByte*work(distinctCode))
	switch maxCode, maxLocals := baseCode+codeCopies*distinctCode, baseLocals+distinctCode/bytesPerLocal; {
	case total.code+total.data > maxBytes:
		return nil, &wasm.LimitError{What: "bytes of code and data in all core instances", Max: maxBytes}
	case total.code > maxCode:
		return nil, &wasm.LimitError{What: "bytes of code in all core instances, for the size of their modules", Max: maxCode}
	case total.locals > maxLocals:
		return nil, &wasm.LimitError{What: "locals in all core instances, for the size of their code", Max: maxLocals}
	case total.elements > maxElements:
		return nil, &wasm.LimitError{What: "elements in the segments of all core instances", Max: maxElements}
	}
	return b, b.spend(total.work)
}

// A size measures a module.
type size struct {
	code, data, elements, locals uint64
	work                         work
}

func sizeOf(m *wasm.Module) (s size, err error) {
	s.work = perUnit + perFunction*work(len(m.Funcs)) + perEntity*work(len(m.Types)+len(m.Imports)+len(m.Globals)+len(m.Datas)+len(m.Elems))
	for _, t := range m.Types {
		s.work += perSlot * work(len(t.Params)+len(t.Results))
	}
	for _, imp := range m.Imports {
		if imp.Kind == wasm.KindFunc {
			s.work += boundaryWork(m.Types[imp.Func])
		}
	}
	for i, f := range m.Funcs {
		if len(f.Code) > maxFunctionSize {
			return s, m.FuncTooLarge(m.Spaces().Imported(wasm.KindFunc)+uint32(i), "bytes of code", maxFunctionSize)
		}
		t := m.Types[f.Type]
		s.code += uint64(len(f.Code))
		s.locals += f.DeclaredLocals()
		s.work += perStep * work(len(t.Params)+len(t.Results))
	}
	for _, g := range m.Globals {
		s.data += uint64(len(g.Init))
		s.work += perByte * work(len(g.Init))
	}
	for _, d := range m.Datas {
		s.data += uint64(len(d.Init))
		s.work += perByte * work(len(d.Offset))
	}
	active := 0
	for _, e := range m.Elems {
		s.elements += uint64(len(e.Init))
		s.work += perByte * work(len(e.Offset))
		if e.Mode == wasm.Active {
			active++
		}
	}
	if active > maxActiveElems {
		return s, &wasm.LimitError{What: "active element segments in a module", Max: maxActiveElems}
	}
	s.work += perByte*work(s.code) + perEntity*work(s.elements) + perActiveElem*work(active)
	return s, nil
}

func boundaryWork(t wasm.FuncType) work {
	return perBoundaryFunc + perSlot*work(len(t.Params)+len(t.Results))
}

// spendOnEntries pays for the trampolines. At worst they are all one function, in which every
// entry gives as many results as the one that gives most.
func (b *budget) spendOnEntries(p *program, entries []wasm.Extern) error {
	var w, results work
	for _, x := range entries {
		t := p.funcType(x)
		w, results = w+boundaryWork(t), max(results, work(len(t.Results)))
	}
	n := work(len(entries) + 2*len(p.units))
	if w += n * (perSlot*results + n); w > b.functionLimit {
		return &wasm.LimitError{
			What: "steps to compile the functions that the game calls", Max: uint64(b.functionLimit),
			Remedy: "export fewer" + b.orRaise(w, b.functionLimit),
		}
	}
	return b.spend(w)
}

// spendOnGroups pays for what wazero does again for every function of a module, and
// notes what it does again at every call. The groups must be linked.
func (b *budget) spendOnGroups(groups []*group) error {
	var w work
	for _, g := range groups {
		// The options must make no difference to these counts.
		imports, types := work(len(g.out.Imports)), work(len(g.out.Types))
		if g.Yield {
			imports -= work(len(yieldServices))
		}
		globals := work(len(g.out.Globals)) + work(g.imported[wasm.KindGlobal])
		if g.Browser {
			globals--
		}
		funcs := work(len(g.out.Funcs))
		for _, u := range g.members {
			funcs += work(len(u.indirectTailCalls) - len(u.thunks))
			w += 2 * perFunction * work(len(u.indirectTailCalls))
		}
		w += perPair * (funcs + imports) * (types + globals + imports)
		b.perCall = max(b.perCall, perGlobal*globals+perPair*imports)
	}
	return b.spend(w)
}

// price returns the bill of a function that the passes have marked, and measures its frame.
// It refuses one that is past a limit by itself.
func (b *budget) price(f *body) (bill, error) {
	// This comes first, since it bounds the time for finding phis.
	all, heavy := estimate(f, b.perCall)
	if heavy > b.functionLimit {
		err := f.unit.module.FuncTooLarge(f.index, "steps to compile", uint64(b.functionLimit))
		err.Remedy += b.orRaise(heavy, b.functionLimit)
		return bill{}, err
	}
	if err := checkFrame(f); err != nil {
		return bill{}, err
	}
	hot, err := hotLocals(f)
	n := b.instances[f.unit.module]
	return bill{f.unit.module, f.index, n * (all + estimateMerges(f)), heavy, uint64(n) * hot}, err
}

// pay refuses the function whose bill takes the graph past a limit.
func (b *budget) pay(due bill) error {
	b.heaviest = max(b.heaviest, due.heavy)
	if due.work > b.costliest.work {
		b.costliest = due
	}
	if b.hotLocals += due.hotLocals; b.hotLocals > maxHotLocals {
		return tooMuchOverhead(due.module, due.index)
	}
	return b.spend(due.work)
}

// workers returns how many functions can be compiled at once within the memory that the
// heaviest function allowed by default would take alone.
func (b *budget) workers() int {
	return max(1, int(maxFunctionWork/max(b.heaviest, 1e6)))
}
