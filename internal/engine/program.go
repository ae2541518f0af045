package engine

import (
	"context"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// Options say how to compile. None changes what a call computes, what it costs, or
// why and where it stops.
type Options struct {
	// Yield makes long calls come back to Go at intervals, to call [Host.Poll] and to
	// let a collection go on. Such code is slower.
	Yield bool
	// NoWorkarounds turns off the workarounds for those faults of wazero's compilers, so
	// that tests can show them.
	NoWorkarounds meter.Bugs
}

// A Program is a compiled graph. It is safe for concurrent use.
type Program struct {
	*compiled
	refs refCount
}

// compiled is the code of a [Program], which others may share: see [Engine.Load].
type compiled struct {
	engine *Engine
	plan   *meter.Plan
	yield  bool
	// It has a runtime of its own, because a runtime never forgets a function type.
	runtime wazero.Runtime
	// modules has the plan's groups, and then the host's module.
	modules []wazero.CompiledModule
	// groups finds a group by its name.
	groups map[string]int

	cache    wazero.CompilationCache // nil if it is the engine's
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
	return e.compilePlan(ctx, plan, j.options, store)
}

func (e *Engine) meterOptions(o Options) meter.Options {
	options := meter.Options{Trace: e.trace, Yield: o.Yield}
	if !e.interpreter {
		options.Workarounds = meter.BugsOf(runtime.GOARCH) &^ o.NoWorkarounds
	}
	return options
}

// compilePlan hands a plan's modules to wazero, which records their code in store or
// takes it from there, if there is one.
func (e *Engine) compilePlan(ctx context.Context, plan *meter.Plan, o Options, store *codeStore) (c *compiled, err error) {
	c = &compiled{engine: e, plan: plan, yield: o.Yield, groups: map[string]int{}}
	config := e.config
	if store != nil {
		if c.cache, err = store.newCache(); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(c.cache)
	}
	if !e.refs.acquire() {
		return nil, ErrClosed
	}
	c.runtime = wazero.NewRuntimeWithConfig(context.Background(), config)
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
		m, err := c.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, workers), g.Binary)
		if err != nil {
			return err
		}
		c.modules, c.groups[g.Name] = append(c.modules, m), i
	}
	if len(c.plan.Services) == 0 {
		return nil
	}
	host := c.runtime.NewHostModuleBuilder(meter.HostModule)
	for _, s := range c.plan.Services {
		host.NewFunctionBuilder().WithGoFunction(hostFunction(s), valueTypes(s.Type.Params), valueTypes(s.Type.Results)).Export(s.Name)
	}
	m, err := host.Compile(ctx)
	if err != nil {
		return err
	}
	c.modules = append(c.modules, m)
	_, err = c.runtime.InstantiateModule(ctx, m, anonymous.WithName(meter.HostModule))
	return err
}

func valueTypes(types []wasm.ValType) []byte {
	out := make([]byte, len(types))
	for i, t := range types {
		out[i] = byte(t)
	}
	return out
}

// Close stops p from making sandboxes, and frees it once they are all closed.
func (p *Program) Close() { p.refs.close() }

// free runs once. wazero counts the users of a module's code, and a second Close
// would take away someone else's.
func (c *compiled) free() {
	// These fail only in closing files, and a mod has none.
	ctx := context.Background()
	_ = c.runtime.Close(ctx)
	for _, m := range c.modules {
		_ = m.Close(ctx)
	}
	if c.cache != nil {
		_ = c.cache.Close(ctx)
	}
	c.engine.refs.release()
}
