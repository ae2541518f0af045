package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A wazeroLinker has a runtime of its own, because a runtime never forgets a function type.
type wazeroLinker struct {
	runtime wazero.Runtime
	modules []wazero.CompiledModule
	cache   wazero.CompilationCache // nil if it is the engine's
}

// newWazeroLinker returns a linker that records its code in store or takes it from there,
// if there is one.
func newWazeroLinker(config wazero.RuntimeConfig, store *codeStore) (_ linker, err error) {
	l := &wazeroLinker{}
	if store != nil {
		if l.cache, err = store.newCache(); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(l.cache)
	}
	l.runtime = wazero.NewRuntimeWithConfig(context.Background(), config)
	return l, nil
}

func (l *wazeroLinker) compile(ctx context.Context, _ string, binary []byte, workers int) (module, error) {
	m, err := l.runtime.CompileModule(experimental.WithCompilationWorkers(keepStackShallow(ctx), workers), binary)
	if err != nil {
		return nil, err
	}
	l.modules = append(l.modules, m)
	return wazeroModule{l.runtime, m}, nil
}

func (l *wazeroLinker) supply(ctx context.Context, services []meter.Service) error {
	if len(services) == 0 {
		return nil
	}
	host := l.runtime.NewHostModuleBuilder(meter.HostModule)
	for _, s := range services {
		host.NewFunctionBuilder().WithGoFunction(hostFunction(s), valueTypes(s.Type.Params), valueTypes(s.Type.Results)).Export(s.Name)
	}
	m, err := host.Compile(ctx)
	if err != nil {
		return err
	}
	l.modules = append(l.modules, m)
	_, err = l.runtime.InstantiateModule(ctx, m, anonymous.WithName(meter.HostModule))
	return err
}

func valueTypes(types []wasm.ValType) []byte {
	out := make([]byte, len(types))
	for i, t := range types {
		out[i] = byte(t)
	}
	return out
}

// close must not run twice. wazero counts the users of a module's code, and a second
// Close would take away someone else's.
func (l *wazeroLinker) close() {
	// These fail only in closing files, and a mod has none.
	ctx := context.Background()
	_ = l.runtime.Close(ctx)
	for _, m := range l.modules {
		_ = m.Close(ctx)
	}
	if l.cache != nil {
		_ = l.cache.Close(ctx)
	}
}

var wazeroKinds = map[string]TrapKind{
	"unreachable":                   Unreachable,
	"out of bounds memory access":   MemoryAccess,
	"invalid table access":          TableAccess,
	"indirect call type mismatch":   TypeMismatch,
	"integer divide by zero":        DivideByZero,
	"integer overflow":              IntegerOverflow,
	"invalid conversion to integer": InvalidConversion,
}

// diagnose reads wazero's text, which has a frame's module and offset where DWARF would
// put a source file's:
//
//	wasm error: integer divide by zero
//	wasm stack trace:
//		.$7(i32) i32
//			0x1f3: g0
func (*wazeroLinker) diagnose(_ *Sandbox, err error) (f fault) {
	message, trace := err.Error(), ""
	if i := strings.LastIndex(message, "\nwasm stack trace:"); i >= 0 {
		message, trace = message[:i], message[i:]
	}
	switch reason, trapped := strings.CutPrefix(message, "wasm error: "); {
	case errors.Is(err, errStop):
		f.panicked = errStop
	case reason == "stack overflow":
		f.overflow = true
	case trapped:
		f.kind = wazeroKinds[reason]
	default:
		f.panicked = errors.New(strings.TrimSuffix(message, " (recovered by wazero)"))
	}
	for line := range strings.Lines(trace) {
		line, ok := strings.CutPrefix(line, "\t\t0x")
		hex, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name, _, _ = strings.Cut(name, ":")
		if at, err := strconv.ParseUint(hex, 16, 32); ok && err == nil {
			f.frames = append(f.frames, codeFrame{module: name, at: uint32(at)})
		}
	}
	return f
}

type wazeroModule struct {
	runtime wazero.Runtime
	code    wazero.CompiledModule
}

// anonymous configures an instance that nothing finds by name. Left to itself,
// wazero would run `_start`, and spend 13 µs on seeding a source of random numbers.
var anonymous = wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(strings.NewReader(""))

func (m wazeroModule) instantiate(memory *Memory, imports func(string) instance) (_ instance, err error) {
	ctx, in := context.Background(), &wazeroInstance{memory: memory}
	if memory != nil {
		ctx = experimental.WithMemoryAllocator(ctx, in)
	}
	ctx = experimental.WithImportResolver(ctx, func(name string) api.Module {
		if from, ok := imports(name).(*wazeroInstance); ok {
			return from.module
		}
		return nil
	})
	defer func() {
		if in.noRoom != nil && recover() != nil { // wazero expects a memory's first pages to be there
			err = fmt.Errorf("the system has no room for its memory: %w", in.noRoom)
		}
	}()
	if in.module, err = m.runtime.InstantiateModule(ctx, m.code, anonymous); err != nil {
		return nil, err
	}
	if memory != nil {
		memory.owner = in
	}
	return in, nil
}

// A wazeroInstance is also the allocator of its memory, which lies in a [backing].
type wazeroInstance struct {
	module api.Module
	memory *Memory
	noRoom error // from Reallocate
}

func (in *wazeroInstance) function(name string) function { return in.module.ExportedFunction(name) }

func (in *wazeroInstance) global(name string) global {
	return in.module.ExportedGlobal(name).(api.MutableGlobal)
}

func (in *wazeroInstance) growMemory(size uint64) error {
	in.noRoom = nil
	in.module.Memory().Grow(uint32((size - in.memory.size) / wasm.PageSize))
	if in.noRoom == nil && in.memory.size != size {
		return errors.New("wazero did not call the memory's allocator")
	}
	return in.noRoom
}

// close first hides an imported memory from wazero, which would drop that memory's allocator,
// though its owner lives on and may grow it.
func (in *wazeroInstance) close() {
	if in.memory == nil {
		if imported := reflect.ValueOf(in.module).Elem().FieldByName("MemoryInstance"); imported.CanSet() {
			imported.SetZero()
		}
	}
	_ = in.module.Close(context.Background()) // it has no files to fail on
}

// Allocate implements [experimental.MemoryAllocator].
func (in *wazeroInstance) Allocate(_, _ uint64) experimental.LinearMemory { return in }

// Reallocate implements [experimental.LinearMemory].
func (in *wazeroInstance) Reallocate(size uint64) []byte {
	if in.noRoom = in.memory.place(size); in.noRoom != nil {
		return nil
	}
	return in.memory.bytes
}

// Free does nothing: see [Memory.free].
func (*wazeroInstance) Free() {}
