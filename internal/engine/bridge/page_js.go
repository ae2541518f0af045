package bridge

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"sync"
	"syscall/js"
	"time"
	"unsafe"
)

var (
	webAssembly = js.Global().Get("WebAssembly")
	// hub is what generated modules import: Go's exports, and then the hub's.
	hub js.Value
	// enterFunc is the hub's entry. hook is pfx.js's object, and hooked whether it works.
	enterFunc, hook js.Value
	hooked          bool
)

// Available reports whether the page lets the program compile modules. Nothing else here
// may be used unless it does.
var Available = sync.OnceValue(func() bool { return try(connect) == nil })

// stackFrames is how many V8 is to keep in an error, where it would keep 10.
const stackFrames = 40

// connect panics if wasm_exec.js is not as expected, or if the page will not compile.
func connect() {
	class := goClass()
	exports := class.Get("_inst").Get("exports")
	hub = object(map[string]any{
		"memory": exports.Get("mem"),
		"getsp":  exports.Get("getsp"),
		"serve":  exports.Get("pfx_serve"),
		"resume": class.Get("_resume").Call("bind", class),
		"idle":   js.FuncOf(func(js.Value, []js.Value) any { top.idle(); return nil }),
	})
	js.Global().Get("Object").Call("assign", hub, instantiateGlue(hubModule()))
	enterFunc = hub.Get("enter")
	class.Set("_resume", hub.Get("callback"))

	if hook = class.Get("pfx"); hook.Truthy() {
		hook.Set("enter", enterFunc)
		hooked = true
		hooked = cross(clearSlot, 0, 0, 0, 0) == nil // unless it came after the instance
	}
	if e := js.Global().Get("Error"); e.Get("stackTraceLimit").Type() == js.TypeNumber {
		e.Set("stackTraceLimit", max(e.Get("stackTraceLimit").Float(), stackFrames))
	}
	unblockFiles()
}

// goClass returns the page's `new Go()`, the only way to the program's own exports.
// wasm_exec.js numbers it next after the global object, and syscall/js keeps it private.
func goClass() js.Value {
	v := js.Global()
	*(*uint64)(unsafe.Pointer(&v))++
	return v
}

func object(fields map[string]any) js.Value { return js.ValueOf(fields) }

// try returns what JavaScript throws in f.
func try(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case js.Error:
			err = r
		case *js.ValueError:
			err = r
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

var errHeld = errors.New("the page's event loop is waiting for Go")

// held reports whether a callback from JavaScript, or a module, is running on any goroutine.
// No promise settles until it returns, and it may be waiting for this one.
func held() bool {
	for size := 64 << 10; top == nil; size *= 4 {
		stacks := make([]byte, size)
		if n := runtime.Stack(stacks, true); n < size {
			return bytes.Contains(stacks[:n], []byte("\nsyscall/js.handleEvent("))
		}
	}
	return true
}

// await calls a function of WebAssembly's that gives a promise, and waits for that.
// It returns [errHeld] rather than wait for ever.
func await(ctx context.Context, function string, args ...any) (js.Value, error) {
	if held() {
		return js.Value{}, errHeld
	}
	settled := make(chan js.Value, 1)
	var then js.Func
	then = js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- args[0].Index(0)
		then.Release()
		return nil
	})
	if err := try(func() {
		js.Global().Get("Promise").Call("allSettled", []any{webAssembly.Call(function, args...)}).Call("then", then)
	}); err != nil {
		then.Release()
		return js.Value{}, err
	}
	for {
		select {
		case outcome := <-settled:
			if reason := outcome.Get("reason"); reason.Truthy() {
				return js.Value{}, js.Error{Value: reason}
			}
			return outcome.Get("value"), nil
		case <-ctx.Done():
			return js.Value{}, ctx.Err()
		case <-time.After(200 * time.Millisecond):
			if len(settled) == 0 && held() {
				return js.Value{}, errHeld
			}
		}
	}
}

// unblockFiles lets an import print, and use files, under Node. There Go waits for the event
// loop to end each operation, so these become synchronous: always for standard output, whose
// locks an import may need, and otherwise while a module is running.
func unblockFiles() {
	fs := js.Global().Get("fs")
	if !fs.Truthy() || !fs.Get("openSync").Truthy() {
		return
	}
	for _, name := range []string{
		"chmod", "close", "fchmod", "fstat", "fsync", "ftruncate", "link", "lstat", "mkdir", "open", "read",
		"readdir", "readlink", "rename", "rmdir", "stat", "symlink", "truncate", "unlink", "utimes", "write",
	} {
		later, now := fs.Get(name), fs.Get(name+"Sync")
		wrapper := js.FuncOf(func(_ js.Value, given []js.Value) any {
			args := make([]any, len(given))
			for i, arg := range given {
				args[i] = arg
			}
			if prints := name == "write" && (given[0].Equal(js.ValueOf(1)) || given[0].Equal(js.ValueOf(2))); top == nil && !prints {
				return later.Invoke(args...)
			}
			var result js.Value
			done := given[len(given)-1]
			if thrown, ok := errors.AsType[js.Error](try(func() { result = now.Invoke(args[:len(args)-1]...) })); ok {
				return done.Invoke(thrown.Value)
			}
			return done.Invoke(nil, result)
		})
		fs.Set(name, wrapper)
	}
}
