package engine_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall/js"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// relay starts a mod whose function gives its argument times what the import does, and so
// shows if it comes back to another's frames.
func relay(t *testing.T, during func()) *mod {
	r := mode{}.start(t, newModule().importFunc(unary).fn(unary, code().LocalGet(0).LocalGet(0).Call(0).Op(wasm.OpI32Mul)), defaults)
	r.call = func(_ int, stack []uint64) error {
		during()
		stack[0]++
		return nil
	}
	return r
}

func (r *mod) wantRelayed(n uint64) {
	r.tb.Helper()
	if got, err := r.try(0, n); err != nil || got[0] != n*(n+1) {
		r.tb.Errorf("%d gave %d, %v", n, got, err)
	}
}

// inCallback runs f as a callback from JavaScript.
func inCallback(f func()) {
	callback := js.FuncOf(func(js.Value, []js.Value) any { f(); return nil })
	defer callback.Release()
	callback.Invoke()
}

func growStack(frames int) byte {
	var pad [1024]byte
	if pad[frames%len(pad)] = 1; frames > 0 {
		pad[0] += growStack(frames - 1)
	}
	return pad[0]
}

func TestImportsUseGoFreely(t *testing.T) {
	sleep := func() { time.Sleep(time.Millisecond) }
	other := relay(t, sleep)
	for name, during := range map[string]func(){
		"sleeps":                 sleep,
		"yields":                 runtime.Gosched,
		"collects":               runtime.GC,
		"grows the stack":        func() { growStack(300) },
		"sleeps on a new stack":  func() { sleep(); growStack(300); sleep() },
		"calls back":             func() { inCallback(sleep) },
		"calls another mod":      func() { sleep(); other.wantRelayed(5); sleep() },
		"waits for another call": func() { var all sync.WaitGroup; all.Go(func() { other.wantRelayed(5) }); all.Wait() },
		"uses files":             func() { _, _ = os.Stat("."); _, _ = os.Stat("absent"); must.Get(os.Stdout.Write(nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := relay(t, during)
			r.wantRelayed(3)
			inCallback(func() { r.wantRelayed(4) })
		})
	}
}

// The first import is ready to return while the frames of a later call, or of a callback, lie over its mod's.
func TestImportsReturnInTurn(t *testing.T) {
	for name, over := range map[string]func(t *testing.T, during func()){
		"a call":     func(t *testing.T, during func()) { relay(t, during).wantRelayed(7) },
		"a callback": func(_ *testing.T, during func()) { inCallback(during) },
	} {
		t.Run(name, func(t *testing.T) {
			covered, ready := make(chan struct{}), make(chan struct{})
			var all sync.WaitGroup
			relay(t, func() {
				all.Go(func() { over(t, func() { close(covered); <-ready }) })
				<-covered
				close(ready)
			}).wantRelayed(3)
			all.Wait()
		})
	}
}

func TestManyGoroutinesCall(t *testing.T) {
	var all sync.WaitGroup
	for i := range uint64(6) {
		var calls uint64
		r := relay(t, func() {
			switch calls++; (calls + i) % 4 {
			case 0:
				runtime.Gosched()
			case 1:
				inCallback(runtime.Gosched)
			case 2:
				panic("on purpose")
			}
		})
		all.Go(func() {
			for n := range uint64(20) {
				if (calls+1+i)%4 != 2 {
					r.wantRelayed(n + 100*i)
				} else if _, err := r.try(0, n); err == nil || !strings.Contains(err.Error(), "on purpose") {
					t.Errorf("a panic gave %v", err)
				}
			}
		})
	}
	all.Wait()
}

// Frames of 2 KiB fill the browser's stack within the limits. The import must never be
// the one to find that out, since Go's runtime would not survive it.
func TestTheBrowsersStackEndsOnlyTheCall(t *testing.T) {
	const n = 128
	c := repeat(code(), n, func(c *wasm.Code, i uint32) { c.LocalGet(0).Mem(wasm.OpV128Load, 16*i) }).Call(0).LocalGet(0).Call(1)
	repeat(c, n, func(c *wasm.Code, i uint32) { c.LocalSet(1).LocalGet(0).LocalGet(1).Mem(wasm.OpV128Store, 16*i) })
	m := newModule().importFunc(sig(nil)).memory(1).fn(sig(types{i32}), c, locals(1, v128))
	r := mode{}.start(t, m, withDepth(1900))
	open := 0
	r.call = func(int, []uint64) error { open++; growStack(100); open--; return nil }
	for range 3 {
		if r.fail(engine.NativeStack, 0, 0); open != 0 {
			t.Fatal("it ended in Go's code")
		}
	}
	relay(t, func() {}).wantRelayed(3)
}

// large returns a module that the browser is asked to compile on another thread.
func large() *module {
	m := newModule().memory(5).fn(unary, consts(0, 0, 0).Op(wasm.OpMemoryInit).LocalGet(0))
	m.Datas = []wasm.Data{{Mode: wasm.Passive, Init: make([]byte, 300<<10)}}
	return m
}

func TestALargeModuleLetsThePageRun(t *testing.T) {
	m, turned := large(), false
	callback := js.FuncOf(func(js.Value, []js.Value) any { turned = true; return nil })
	defer callback.Release()
	js.Global().Call("queueMicrotask", callback)
	if got := (mode{}).start(t, m, defaults).run(0, 7); got != 7 || !turned {
		t.Errorf("got %d; the event loop ran: %v", got, turned)
	}
}

func TestALargeModuleLoadsWhileThePageWaits(t *testing.T) {
	load := func() {
		var all sync.WaitGroup
		all.Go(func() { mode{}.start(t, large(), defaults).run(0, 7) })
		all.Wait()
	}
	inCallback(load)
	relay(t, load).wantRelayed(3)
}

func TestARefusedModuleIsInterpreted(t *testing.T) {
	e := engine.New(engine.Config{})
	defer e.Close()
	page := js.Global().Get("WebAssembly")
	defer page.Set("Module", page.Get("Module"))
	page.Set("Module", js.Global().Get("Symbol")) // which throws as a constructor

	g, entries := alone(recursion().decode(t))
	p := must.Get(e.Compile(t.Context(), g, entries, engine.Options{}))
	defer p.Close()
	s := must.Get(p.NewSandbox(defaults, nil))
	defer s.Close()
	s.SetFuel(plenty)
	if err := errors.Join(s.Start(0), s.Func(0).Call([]uint64{900})); err != nil || p.InBrowser() {
		t.Errorf("got %v; in the browser: %v", err, p.InBrowser())
	}
}

// Whatever mixture of ways Go uses, it and the mod see one memory.
func TestRemoteMemoryIsCoherent(t *testing.T) {
	r := mode{}.start(t, newModule().memory(1).fn(unary, code().LocalGet(0).LocalGet(0).Mem(wasm.OpI32Load8U, 0).I32Const(1).Op(wasm.OpI32Add).
		Mem(wasm.OpI32Store8, 0).LocalGet(0).Mem(wasm.OpI32Load8U, 0)), defaults)
	m, want, rng := r.Memories()[0], make([]byte, wasm.PageSize), rand.New(rand.NewPCG(1, 2))
	for step := range 5000 {
		n := 1 + rng.Uint64N([]uint64{8, 8, 8, 300}[step%4])
		at := wasm.PageSize - n - rng.Uint64N(600)
		part := want[at:][:n]
		switch way := rng.IntN(5); {
		case way == 0:
			if part[0]++; r.run(0, at) != uint64(part[0]) {
				t.Fatalf("step %d: the mod sees another byte at %d", step, at)
			}
		case way == 1 && n <= 8:
			part[n-1] = byte(step)
			m.Word(at, n, true)[n-1] = byte(step)
		case way == 2:
			part[0], part[n-1] = byte(step), byte(step>>3)
			m.Write(at, part)
		case way == 3 && n <= 8 && !slices.Equal(m.Word(at, n, false), part), way == 4 && !slices.Equal(m.View(at, n), part):
			t.Fatalf("step %d: Go sees other bytes at %d", step, at)
		}
	}
}

func TestALongCallLetsOtherGoroutinesRun(t *testing.T) {
	r := mode{Options: engine.Options{Yield: true}}.start(t, newModule().fn(sig(nil), code().Loop(void).Br(0).End()), defaults)
	var cancelled error
	r.poll = func() error { return cancelled }
	r.SetFuel(100_000_000)
	go func() { cancelled = errors.New("cancelled") }()
	r.fail(engine.HostError, 0)
}

// Chromium has addresses for about 120 memories, and frees one only when both collectors have run.
func TestClosedMemoriesMakeRoom(t *testing.T) {
	g, entries := alone(newModule().memory(1).fn(unary, code().LocalGet(0)).decode(t))
	p := mode{}.compile(t, g, entries)
	var open []*engine.Sandbox
	start := func() error {
		s := must.Get(p.NewSandbox(defaults, nil))
		t.Cleanup(s.Close)
		s.SetFuel(plenty)
		open = append(open, s)
		return s.Start(0)
	}
	for range 150 {
		if err := start(); err != nil {
			if trap, ok := errors.AsType[*engine.Trap](err); !ok || trap.Cause != engine.NativeStart {
				t.Errorf("start %d gave %v", len(open), err)
			}
			break
		}
	}
	replace := func(i int) {
		if open[i].Close(); start() != nil {
			t.Errorf("closing sandbox %d made no room", i)
		}
	}
	replace(0)
	inCallback(func() { replace(1) })
}

// It ends the program, so TestBrowserEngine runs it alone.
func TestAnImportEndsItsGoroutine(t *testing.T) {
	if os.Getenv("PFX_GOEXIT") == "" {
		t.Skip("ends the program: set PFX_GOEXIT=1")
	}
	relay(t, runtime.Goexit).wantRelayed(3)
}
