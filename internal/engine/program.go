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
	engine *Engine
	plan   *meter.Plan
	yield  bool
	// Each program has a runtime of its own, because a runtime never forgets a
	// function type.
	runtime wazero.Runtime
	// modules has the plan's groups, and then the host's module.
	modules []wazero.CompiledModule
	// groups finds a group by its name.
	groups map[string]int
	life   lifetime

	cache    wazero.CompilationCache // nil if it is the engine's
	cacheErr error
}

// Compile meters and compiles a graph of modules from [wasm.Decode]. The entries
// are the functions that Go will call. The program is to be closed.
//
// A graph that would take too long to compile gives a [wasm.LimitError].
func (e *Engine) Compile(ctx context.Context, g *wasm.Graph, entries []wasm.Extern, o Options) (*Program, error) {
	plan, err := meter.Rewrite(ctx, g, entries, e.meterOptions(o))
	if err != nil {
		return nil, err
	}
	p, err := e.compilePlan(ctx, plan, o, nil)
	if err != nil {
		return nil, err
	}
	return p.ready(), nil
}

func (e *Engine) meterOptions(o Options) meter.Options {
	options := meter.Options{Trace: e.trace, Yield: o.Yield}
	if !e.interpreter {
		options.Workarounds = meter.BugsOf(runtime.GOARCH) &^ o.NoWorkarounds
	}
	return options
}

// compilePlan compiles into the engine's cache, or else into one that the program then owns.
func (e *Engine) compilePlan(ctx context.Context, plan *meter.Plan, o Options, own wazero.CompilationCache) (*Program, error) {
	if !e.life.acquire() {
		return nil, ErrClosed
	}
	p := &Program{engine: e, plan: plan, yield: o.Yield, groups: map[string]int{}, cache: own}
	config := e.config
	if own != nil {
		config = config.WithCompilationCache(own)
	}
	p.runtime = wazero.NewRuntimeWithConfig(context.Background(), config)
	p.life.start(p.free)
	if err := p.compile(ctx); err != nil {
		p.Close()
		return nil, fmt.Errorf("compiling: %w", err)
	}
	return p, nil
}

// ready lets go of the metered bytes, which have done their job.
func (p *Program) ready() *Program {
	for _, g := range p.plan.Groups {
		g.Binary = nil
	}
	return p
}

// bytesPerWorker is the least code that is worth another goroutine.
const bytesPerWorker = 8 << 10

func (p *Program) compile(ctx context.Context) (err error) {
	defer func() {
		if r := recover(); r != nil { // as wazero does when it cannot map memory
			err = fmt.Errorf("the engine failed: %v", r)
		}
	}()
	for i, g := range p.plan.Groups {
		workers := min(runtime.GOMAXPROCS(0), p.plan.Workers, len(g.Binary)/bytesPerWorker)
		m, err := p.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, workers), g.Binary)
		if err != nil {
			return err
		}
		p.modules, p.groups[g.Name] = append(p.modules, m), i
	}
	if len(p.plan.Services) == 0 {
		return nil
	}
	host := p.runtime.NewHostModuleBuilder(meter.HostModule)
	for _, s := range p.plan.Services {
		host.NewFunctionBuilder().WithGoFunction(serve(s), valueTypes(s.Type.Params), valueTypes(s.Type.Results)).Export(s.Name)
	}
	m, err := host.Compile(ctx)
	if err != nil {
		return err
	}
	p.modules = append(p.modules, m)
	_, err = p.runtime.InstantiateModule(ctx, m, anonymous.WithName(meter.HostModule))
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
func (p *Program) Close() { p.life.close() }

// free runs once. wazero counts the users of a module's code, and a second Close
// would take away someone else's.
func (p *Program) free() {
	// These fail only in closing files, and a mod has none.
	ctx := context.Background()
	_ = p.runtime.Close(ctx)
	for _, m := range p.modules {
		_ = m.Close(ctx)
	}
	if p.cache != nil {
		_ = p.cache.Close(ctx)
	}
	p.engine.life.release()
}
