package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall/js"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/engine/bridge"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// hasBrowser reports whether the program runs on an engine that will compile for it.
func hasBrowser() bool { return bridge.Available() }

// keepStackShallow is for wazero's interpreter, which recurses in Go for each of a mod's calls.
// A thousand of those would overflow the browser's stack, and that would end the game.
func keepStackShallow(ctx context.Context) context.Context {
	return experimental.WithFunctionListenerFactory(ctx, unwinder{})
}

type unwinder struct{}

var interpretedCalls uint

func (u unwinder) NewFunctionListener(api.FunctionDefinition) experimental.FunctionListener { return u }

func (unwinder) Before(context.Context, api.Module, api.FunctionDefinition, []uint64, experimental.StackIterator) {
	if interpretedCalls++; interpretedCalls%64 == 0 {
		bridge.Unwind()
	}
}

func (unwinder) After(context.Context, api.Module, api.FunctionDefinition, []uint64) {}
func (unwinder) Abort(context.Context, api.Module, api.FunctionDefinition, error)    {}

type browserLinker struct {
	services js.Value
	// codeAt has where each module's code section starts, by its name.
	codeAt map[string]uint32
}

func newBrowserLinker() linker { return &browserLinker{codeAt: map[string]uint32{}} }

func (l *browserLinker) compile(ctx context.Context, name string, binary []byte, _ int) (module, error) {
	outline, err := wasm.Decode(skeleton(binary, 0))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRefused, err)
	}
	code, err := bridge.Compile(ctx, name, binary, outline)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errRefused, err)
	}
	for r := wasm.NewReader(binary[len(wasm.ModuleHeader):]); r.Len() > 0; {
		if id, section := r.Byte(), r.Bytes(); id == codeSection {
			l.codeAt[name] = uint32(len(binary) - r.Len() - len(section))
		}
	}
	return browserModule{l, code}, nil
}

// browserServices has every service so far, by its kind and type. Each finds its sandbox
// in the context, so programs share them.
var browserServices sync.Map

func (l *browserLinker) supply(_ context.Context, services []meter.Service) error {
	l.services = js.ValueOf(map[string]any{})
	for _, s := range services {
		key := fmt.Sprint(s.Kind, s.Type)
		f, ok := browserServices.Load(key)
		if !ok {
			var err error
			if f, err = bridge.Export(s.Type, hostFunction(s)); err != nil {
				return fmt.Errorf("%w: %w", errRefused, err)
			}
			browserServices.Store(key, f)
		}
		l.services.Set(s.Name, f)
	}
	return nil
}

func (*browserLinker) close() {}

func (l *browserLinker) diagnose(s *Sandbox, err error) (f fault) {
	if p, ok := errors.AsType[*bridge.Panic](err); ok {
		if f.panicked, err = errStop, p.Trap; p.Value != errStop { //nolint:errorlint // it is never wrapped
			f.panicked = fmt.Errorf("%v", p.Value)
		}
	}
	thrown, _ := errors.AsType[js.Error](err)
	field := func(name string) string { return js.Global().Get("Object").Invoke(thrown.Value).Get(name).String() }
	for _, frame := range bridge.Frames(field("stack")) {
		at := frame.Offset - min(frame.Offset, l.codeAt[frame.Module])
		f.frames = append(f.frames, codeFrame{frame.Module, frame.Func, at})
	}
	switch name := field("name"); {
	case f.panicked != nil:
	case name == "RangeError" || name == "InternalError":
		f.overflow = true
	case name == "RuntimeError":
		f.kind = browserKind(field("message"), func() (uint64, bool) { return s.readNote(f.frames) })
	default:
		f.panicked = errors.New("the browser's engine failed: " + strings.TrimSpace(name+" "+field("message")))
	}
	return f
}

// readNote returns the [meter.NoteGlobal] of the innermost frame's group, and whether the
// element that it would name is null.
func (s *Sandbox) readNote(frames []codeFrame) (note uint64, null bool) {
	if len(frames) == 0 {
		return 0, false
	}
	in, ok := s.instanceNamed(frames[0].module).(*browserInstance)
	if !ok {
		return 0, false
	}
	note = in.global(meter.NoteGlobal).Get()
	name, index := meter.NotedElement(note)
	table := in.Exports.Get(name)
	return note, table.Truthy() && int(index) < table.Length() && table.Call("get", index).IsNull()
}

type browserModule struct {
	linker *browserLinker
	code   *bridge.Module
}

func (m browserModule) instantiate(memory *Memory, imports func(string) instance) (instance, error) {
	made, err := m.code.Instantiate(func(name string) js.Value {
		if from, ok := imports(name).(*browserInstance); ok {
			return from.Exports
		}
		return m.linker.services
	})
	if err != nil {
		return nil, &Trap{Cause: NativeStart, Err: err}
	}
	in := &browserInstance{made, memory}
	if memory != nil {
		memory.owner, memory.remote.memory, memory.size = in, made.Memory, made.Memory.Size()
	}
	return in, nil
}

type browserInstance struct {
	*bridge.Instance
	memory *Memory
}

func (in *browserInstance) function(name string) function { return in.Func(name) }
func (in *browserInstance) global(name string) global     { return in.Global(name) }
func (in *browserInstance) close()                        { in.Close() }

func (in *browserInstance) growMemory(size uint64) error {
	err := in.Memory.Grow(size)
	in.memory.size = in.Memory.Size()
	return err
}

// A remote is a memory that the browser holds.
type remote struct {
	memory *bridge.Memory
	// viewed has the last view, unless that was too large to keep.
	viewed []byte
}

func (r *remote) inUse() bool                            { return r.memory != nil }
func (r *remote) read(at uint64, b []byte)               { r.memory.Read(at, b) }
func (r *remote) write(at uint64, b []byte)              { r.memory.Write(at, b) }
func (r *remote) window(at, n uint64, write bool) []byte { return r.memory.Window(at, n, write) }
func (r *remote) skipZeros(at, end uint64) uint64        { return r.memory.SkipZeros(at, end) }
func (r *remote) free()                                  { *r = remote{} }

func (r *remote) view(at, n uint64) []byte {
	const kept = 64 << 10
	b := r.viewed
	if uint64(len(b)) < n {
		if b = make([]byte, max(n, min(2*n, kept))); n <= kept {
			r.viewed = b
		}
	}
	r.memory.Read(at, b[:n])
	return b[:n:n]
}
