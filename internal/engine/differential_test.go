package engine_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wasmgen"
	"github.com/pfx-mod/pfx/internal/wasm"
)

var (
	programCount = flag.Uint64("programs", 1000, "the `number` of generated programs in each slow test")
	firstSeed    = flag.Uint64("seed", 1000, "the `seed` of the first of them")
)

func TestDifferential(t *testing.T) { testDifferential(t, 0, 4*wasmgen.Cycle) }

func TestDifferentialLong(t *testing.T) {
	testenv.Slow(t)
	testDifferential(t, *firstSeed, *programCount)
}

// testDifferential holds the tuned meter to the plain one. It shrinks the first
// program on which they differ, which -artifacts keeps.
func testDifferential(t *testing.T, first, count uint64) {
	compiler, interpreter := engine.New(engine.Config{}), engine.New(engine.Config{Interpreter: true})
	defer compiler.Close()
	defer interpreter.Close()
	for seed := first; seed < first+count; seed++ {
		// The odd choices keep these from falling in step with wasmgen.Cycle.
		d := differential{t: t, engine: compiler, options: engine.Options{Yield: seed%3 == 0}}
		if seed%7 == 0 {
			d.engine = interpreter
		}
		p := wasmgen.Generate(seed)
		if d.compare(p) == nil {
			continue
		}
		t.Errorf("seed %d: %v", seed, d.compare(p))
		p = p.Shrink(func(p *wasmgen.Program) bool { return d.compare(p) != nil })
		for i, u := range p.Graph.Units {
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%d.wasm", i)), u.Module.Encode(), 0o600); err != nil {
				t.Error(err)
			}
		}
		t.Fatalf("once shrunk: %v", d.compare(p))
	}
}

type differential struct {
	t       *testing.T
	engine  *engine.Engine
	options engine.Options
}

// ample is more than any generated program needs.
var ample = amounts{Fuel: 1 << 50, Depth: 400, Memory: 1 << 20, Elements: 1 << 20}

// A trial is the limits for each step of one run. Only Fuel differs among them.
type trial []amounts

// trials returns the limits to try on a program: ample ones, exactly what it
// needs, and a little or a lot too few of each thing in turn.
func trials(plain []plainStep, units int) []trial {
	last := plain[len(plain)-1].used
	each := func(change func(step int, limit *amounts)) trial {
		limits := slices.Repeat(trial{ample}, len(plain))
		for i := range limits {
			change(i, &limits[i])
		}
		return limits
	}
	all := []trial{each(func(int, *amounts) {})}
	if len(plain) < units {
		return all // a unit never starts, so what the others need says too little
	}
	all = append(all, each(func(i int, limit *amounts) {
		*limit = last
		limit.Fuel = plain[i].used.Fuel
	}))

	rng := rand.New(rand.NewPCG(uint64(last.Fuel), 0))
	for i, step := range plain {
		if step.used.Fuel == 0 {
			continue
		}
		budgets := []int64{step.used.Fuel - 1, rng.Int64N(step.used.Fuel)}
		if len(step.usedAt) > 0 {
			at := step.usedAt[rng.IntN(len(step.usedAt))].Fuel
			budgets = append(budgets, at, at-1)
		}
		for _, budget := range budgets {
			limits := slices.Clone(all[0][:i+1])
			limits[i].Fuel = budget
			all = append(all, limits)
		}
	}
	for depth := uint32(1); depth < last.Depth; depth = max(depth+1, min(2*depth, last.Depth-1)) {
		all = append(all, each(func(_ int, limit *amounts) { limit.Depth = depth }))
	}
	started := plain[units-1].used
	if last.Memory > started.Memory {
		all = append(all, each(func(_ int, limit *amounts) { limit.Memory = last.Memory - 1 }))
	}
	if last.Elements > started.Elements {
		all = append(all, each(func(_ int, limit *amounts) { limit.Elements = last.Elements - 1 }))
	}
	return all
}

// compare returns the first way in which the two meters differ on p.
func (d differential) compare(p *wasmgen.Program) error {
	plain := runPlain(d.t, p)
	compiled := d.compile(p)
	defer compiled.Close()
	for _, limits := range trials(plain, len(p.Graph.Units)) {
		if err := d.try(p, compiled, plain, limits); err != nil {
			return err
		}
	}
	return nil
}

func (d differential) compile(p *wasmgen.Program) *engine.Program {
	graph := &wasm.Graph{Hosts: p.Graph.Hosts}
	for _, u := range p.Graph.Units {
		m, err := wasm.Decode(u.Module.Encode())
		if err != nil {
			d.t.Fatal(err)
		}
		graph.Units = append(graph.Units, wasm.Unit{Module: m, Imports: u.Imports})
	}
	var entries []wasm.Extern
	for _, c := range p.Calls {
		entries = append(entries, c.Func)
	}
	compiled, err := d.engine.Compile(d.t.Context(), graph, entries, d.options)
	if err != nil {
		d.t.Fatal(err)
	}
	return compiled
}

func (d differential) try(p *wasmgen.Program, compiled *engine.Program, plain []plainStep, limits trial) error {
	r := startTuned(d.t, p, compiled, limits[0])
	defer r.sandbox.Close()
	for i, limit := range limits {
		got, stop := r.step(i, limit.Fuel)
		err := errors.Join(got.differs(plain[i].under(limit)), plain[i].explains(stop, limit))
		if err != nil {
			return fmt.Errorf("step %d, which needs %+v and has %+v, ended with %v: %w", i, plain[i].used, limit, stop, err) //nolint:errorlint // stop may be nil
		}
		if stop != nil {
			break
		}
	}
	return nil
}

// explains checks that a step stopped for a cause that it had. It may have had
// several, since the tuned meter can notice an empty budget late or early.
func (s plainStep) explains(stop error, limit amounts) error {
	had := map[engine.Cause]bool{
		engine.Trapped:     !s.OK,
		engine.Fuel:        s.used.Fuel > limit.Fuel || !s.OK && limit.Fuel < ample.Fuel,
		engine.Depth:       s.used.Depth > limit.Depth,
		engine.MemoryLimit: s.used.Memory > limit.Memory,
		engine.TableLimit:  s.used.Elements > limit.Elements,
	}
	if trap, ok := errors.AsType[*engine.Trap](stop); stop != nil && (!ok || !had[trap.Cause]) {
		return errors.New("that is not a cause that it had")
	}
	return nil
}

func (o outcome) differs(want outcome) error {
	for i := range min(len(o.Imports), len(want.Imports)) {
		if !reflect.DeepEqual(o.Imports[i], want.Imports[i]) {
			return fmt.Errorf("import %d saw %x, want %x", i, o.Imports[i], want.Imports[i])
		}
	}
	switch {
	case o.OK != want.OK:
		return fmt.Errorf("success is %v, want %v", o.OK, want.OK)
	case len(o.Imports) != len(want.Imports):
		return fmt.Errorf("%d imports ran, want %d", len(o.Imports), len(want.Imports))
	case !slices.Equal(o.Results, want.Results):
		return fmt.Errorf("the results are %x, want %x", o.Results, want.Results)
	case o.Fuel != want.Fuel:
		return fmt.Errorf("it used %d fuel, want %d", o.Fuel, want.Fuel)
	}
	for i, got := range o.Memories {
		if bytes.Equal(got, want.Memories[i]) {
			continue
		}
		if len(got) != len(want.Memories[i]) {
			return fmt.Errorf("memory %d has %d bytes, want %d", i, len(got), len(want.Memories[i]))
		}
		for at := 0; ; at += 16 {
			if got, want := got[at:at+16], want.Memories[i][at:at+16]; !bytes.Equal(got, want) {
				return fmt.Errorf("memory %d at %d is %x, want %x", i, at, got, want)
			}
		}
	}
	return nil
}

// A tunedRun runs a program through the engine, and is its host.
type tunedRun struct {
	program *wasmgen.Program
	sandbox *engine.Sandbox
	started int // units
	outcome outcome
}

func startTuned(t *testing.T, p *wasmgen.Program, compiled *engine.Program, limit amounts) *tunedRun {
	t.Helper()
	r := &tunedRun{program: p}
	var err error
	r.sandbox, err = compiled.NewSandbox(engine.Limits{
		MemoryBytes: limit.Memory, TableElements: limit.Elements, StackBytes: 512 << 10, Depth: max(limit.Depth, 1),
	}, r)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// step runs step i, which starts a unit or makes a call.
func (r *tunedRun) step(i int, budget int64) (outcome, error) {
	r.outcome = outcome{}
	r.sandbox.SetFuel(budget)
	var results []uint64
	var err error
	if entry := i - len(r.program.Graph.Units); entry < 0 {
		r.started++
		err = r.sandbox.Start(i)
	} else {
		c := r.program.Calls[entry]
		stack := make([]uint64, max(len(c.Args), len(c.Type.Results))+engine.SpareSlots)
		copy(stack, c.Args)
		err = r.sandbox.Func(entry).Call(stack)
		results = scalarBits(c.Type.Results, stack)
	}
	if err == nil {
		r.outcome.OK, r.outcome.Results = true, results
		r.outcome.Fuel, r.outcome.Memories = budget-r.sandbox.Fuel(), r.memories()
	}
	return r.outcome, err
}

func (r *tunedRun) memories() (all [][]byte) {
	for _, e := range r.program.Memories {
		if e.Unit < r.started {
			all = append(all, r.sandbox.Memory(e).All())
		}
	}
	return all
}

func (r *tunedRun) CallHost(index int, stack []uint64) error {
	r.outcome.answerImport(index, r.program.Graph.Hosts[index], stack, r.memories())
	return nil
}

func (*tunedRun) Poll() error { return nil }
