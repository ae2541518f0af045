package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// Options say how to compile. None changes what a call computes, what it costs, or
// why and where it stops.
type Options struct {
	// Yield makes long calls come back to Go at intervals, to call [Host.Poll] and to
	// let a collection go on. Such code is slower.
	Yield bool
	// WorkFactor is [meter.Options.WorkFactor].
	WorkFactor int
	// NoWorkarounds turns off the workarounds for those faults of wazero's compilers, so
	// that tests can show them.
	NoWorkarounds meter.Bugs
	// Shortcuts are the host functions whose usual work is to be done without calling Go.
	Shortcuts []meter.Shortcut
}

// A Program is a compiled graph. It is safe for concurrent use.
type Program struct {
	*compiled
	refs refCount
}

// compiled is the code of a [Program], which others may share: see [Engine.Load].
type compiled struct {
	engine *Engine
	graph  *wasm.Graph
	plan   *meter.Plan
	yield  bool
	linker linker
	// modules has the plan's groups, and groups finds one by its name.
	modules []module
	groups  map[string]int
	sides   sideCode

	cacheErr error
}

// newProgram returns a program that calls free once it and its sandboxes are closed.
func newProgram(code *compiled, free func()) *Program {
	p := &Program{compiled: code}
	p.refs.start(free)
	return p
}

// Compile meters and compiles a graph of modules from [wasm.Decode]. The entries
// are the functions that Go will call. The program is to be closed.
//
// A graph that would take too long to compile gives a [wasm.LimitError].
func (e *Engine) Compile(ctx context.Context, g *wasm.Graph, entries []wasm.Extern, o Options) (*Program, error) {
	code, err := e.compile(ctx, job{graph: g, entries: entries, options: o}, nil)
	if err != nil {
		return nil, err
	}
	code.dropBinaries()
	return newProgram(code, code.free), nil
}

// compile meters and compiles. store, if not nil, records the machine code.
func (e *Engine) compile(ctx context.Context, j job, store *codeStore) (*compiled, error) {
	size := j.codeBytes()
	done, err := claimAddresses(size*heapPerReadByte, true)
	if err != nil {
		return nil, err
	}
	plan, err := meter.Rewrite(ctx, j.graph, j.entries, e.meterOptions(j.options))
	if done(); err != nil {
		return nil, err
	}
	// As many as plan.Workers of its functions fit in the memory of the costliest.
	workers := uint64(max(plan.Workers, 1))
	heap := size * heapPerCompiledByte
	if e.interpreter {
		heap = j.heapToInterpret(plan)
	}
	done, err = claimAddresses(heap+heapPerFunction*min(uint64(runtime.GOMAXPROCS(0)), workers)/workers, true)
	if err != nil {
		return nil, err
	}
	defer done()
	return e.compilePlan(ctx, plan, j, store)
}

func (e *Engine) meterOptions(o Options) meter.Options {
	options := meter.Options{Trace: e.trace, Yield: o.Yield, Shortcuts: o.Shortcuts, WorkFactor: o.WorkFactor, Browser: e.browser}
	if !e.interpreter {
		options.Workarounds = meter.BugsOf(runtime.GOARCH) &^ o.NoWorkarounds
	}
	return options
}

// errRefused is for a module that a browser will not compile, and the interpreter may yet run.
var errRefused = errors.New("the browser does not take it")

// compilePlan hands a plan's modules to the browser or else to wazero, which records their
// code in store or takes it from there, if there is one.
func (e *Engine) compilePlan(ctx context.Context, plan *meter.Plan, j job, store *codeStore) (*compiled, error) {
	if e.browser && !slices.ContainsFunc(plan.Trampolines, func(t meter.Trampoline) bool { return t.References }) {
		if c, err := e.link(ctx, newBrowserLinker(), plan, j); !errors.Is(err, errRefused) {
			return c, err
		}
	}
	l, err := newWazeroLinker(e.config, store)
	if err != nil {
		return nil, err
	}
	if store != nil {
		defer func() { store.done = true }()
	}
	return e.link(ctx, l, plan, j)
}

// link compiles a plan's modules with l, which it closes if that fails.
func (e *Engine) link(ctx context.Context, l linker, plan *meter.Plan, j job) (*compiled, error) {
	if !e.refs.acquire() {
		l.close()
		return nil, ErrClosed
	}
	c := &compiled{engine: e, graph: j.graph, plan: plan, yield: j.options.Yield, linker: l, groups: map[string]int{}}
	if err := c.compileModules(ctx); err != nil {
		c.free()
		return nil, fmt.Errorf("compiling: %w", err)
	}
	return c, nil
}

// dropBinaries lets go of the metered bytes, which have done their job.
func (c *compiled) dropBinaries() {
	for _, g := range c.plan.Groups {
		g.Binary = nil
	}
}

// bytesPerWorker is the least code that is worth another goroutine.
const bytesPerWorker = 8 << 10

func (c *compiled) compileModules(ctx context.Context) (err error) {
	defer func() {
		if r := recover(); r != nil { // as wazero does when it cannot map memory
			err = fmt.Errorf("the engine failed: %v", r)
		}
	}()
	for i, g := range c.plan.Groups {
		workers := min(runtime.GOMAXPROCS(0), c.plan.Workers, len(g.Binary)/bytesPerWorker)
		m, err := c.linker.compile(ctx, g.Name, g.Binary, workers)
		if err != nil {
			return err
		}
		c.modules, c.groups[g.Name] = append(c.modules, m), i
	}
	return c.linker.supply(ctx, c.plan.Services)
}

// Close stops p from making sandboxes, and frees it once they are all closed.
func (p *Program) Close() { p.refs.close() }

// free runs once.
func (c *compiled) free() {
	c.linker.close()
	c.engine.refs.release()
}
