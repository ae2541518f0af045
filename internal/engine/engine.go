// Package engine runs graphs of core modules, metered, on wazero or on a browser's engine.
// It is the only package that imports wazero, and it knows nothing of components.
//
// An [Engine] compiles a graph into a [Program], and a [Sandbox] is one instance of
// that, with its own fuel, limits and memories. A unit is a core instance as the mod
// shipped it, and a group is a module that the meter made of the units that share a memory.
//
//	engines    seam.go (what one must do), wazero.go, browser_*.go
//	loading    share.go (one copy of equal code), cache.go and codestore.go (on disk), program.go
//	calling    call.go (Go to wasm), host.go (wasm to Go), traceback.go (an engine's error to a [Trap])
//	batches    shortcut.go (queues and tables), driver.go, side.go (the modules that both need)
//	memory     memory.go (limits), backing_*.go (addresses), headroom.go (when those are scarce)
//	snapshots  state.go, image.go, touched_*.go
package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// ErrClosed is the error for using an engine, program or sandbox after closing it.
var ErrClosed = errors.New("the sandbox, or what it was made from, is closed")

// Config configures an [Engine].
type Config struct {
	// Interpreter chooses wazero's interpreter even where there is a compiler.
	Interpreter bool
	// Trace compiles code that reports to a [Tracer], and is many times slower.
	Trace bool
	// Cache is where [Engine.Load] keeps code between runs.
	Cache Cache
}

// An Engine compiles programs. It is safe for concurrent use.
type Engine struct {
	config wazero.RuntimeConfig
	// interpreter says how wazero runs, and browser whether that is tried first.
	interpreter, browser bool
	trace                bool
	cache                Cache
	refs                 refCount
	freed                atomic.Bool // once it and its programs are closed

	mu     sync.Mutex
	shared map[string]*sharedCode // by [job.key]
}

const features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall

// New returns an engine, which is to be closed.
func New(c Config) *Engine {
	e := &Engine{interpreter: c.Interpreter || !canCompile(), trace: c.Trace, cache: c.Cache, shared: map[string]*sharedCode{}}
	e.browser = !c.Interpreter && hasBrowser()
	if e.config = wazero.NewRuntimeConfigCompiler(); e.interpreter {
		e.config = wazero.NewRuntimeConfigInterpreter()
	}
	cache := wazero.NewCompilationCache()
	e.config = e.config.WithCoreFeatures(features).WithCompilationCache(cache)
	e.refs.start(func() {
		e.freed.Store(true)
		_ = cache.Close(context.Background()) // it only forgets its modules
	})
	return e
}

// canCompile reports whether wazero's compiler can be used, which depends on the CPU and
// on whether the system lets a process make code.
var canCompile = sync.OnceValue(func() bool {
	return (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") && compilerWorks()
})

// compilerWorks reports whether wazero would choose its compiler. It does not say, but
// only its interpreter gives up on a recursion this shallow.
var compilerWorks = func() bool {
	ctx := context.Background()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCoreFeatures(features))
	defer r.Close(ctx)
	m, err := r.Instantiate(ctx, countdown())
	if err == nil {
		_, err = m.ExportedFunction("").Call(ctx, interpreterFrames)
	}
	return err == nil
}

// countdown returns a module whose one export recurses as deep as its argument.
func countdown() []byte {
	code := new(wasm.Code).LocalGet(0).If(wasm.Void).LocalGet(0).I32Const(1).Op(wasm.OpI32Sub).Call(0).End().End()
	m := wasm.Module{
		Types:   []wasm.FuncType{{Params: []wasm.ValType{wasm.I32}}},
		Funcs:   []wasm.Func{{Code: code.Bytes()}},
		Exports: []wasm.Export{{Kind: wasm.KindFunc}},
	}
	return m.Encode()
}

// Interprets reports whether e uses wazero's interpreter, by choice or by need.
func (e *Engine) Interprets() bool { return e.interpreter && !e.browser }

// Close stops e from compiling. Its programs work until they are closed.
func (e *Engine) Close() error {
	e.refs.close()
	return nil
}

// Limits bound one [Sandbox].
type Limits struct {
	// MemoryBytes and TableElements cap the sums over all memories and all tables.
	// StackBytes caps the counted size of all open frames.
	MemoryBytes, TableElements, StackBytes uint64
	// Depth caps the open frames of each unit.
	Depth uint32
}

const (
	// interpreterFrames is the ceiling of wazero's interpreter.
	interpreterFrames = 2000
	// uncountedFrames is more than the meter and a host call add to the mod's own.
	uncountedFrames = 8
	// MaxInterpretedStackBytes is the greatest stack limit where mods are interpreted.
	MaxInterpretedStackBytes = (interpreterFrames - uncountedFrames) * meter.MinFrameBytes
)

// Check returns an error for limits that would let a mod reach the ceiling of this
// engine's stack, where it would stop at a point that differs between platforms.
// Every frame counts against StackBytes, so any Depth is safe.
func (e *Engine) Check(l Limits) error {
	most, why := uint64(meter.MaxStackBytes), ""
	if e.interpreter {
		most, why = MaxInterpretedStackBytes, " where mods are interpreted"
	}
	if l.StackBytes > most {
		return fmt.Errorf("the stack limit is %d bytes, but it can be at most %d%s", l.StackBytes, most, why)
	}
	return nil
}
