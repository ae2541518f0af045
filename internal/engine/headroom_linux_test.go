//go:build amd64 || arm64

package engine_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// withAddresses runs the test again in a process of its own, where it returns true with
// a limit that leaves spare bytes.
func withAddresses(t *testing.T, resource int, spare uint64) bool {
	const variable = "PFX_TEST_LIMITED"
	if os.Getenv(variable) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%.2000s", err, out)
		}
		return false
	}
	var all, data, other uint64
	must.Get(fmt.Sscan(string(must.Get(os.ReadFile("/proc/self/statm"))), &all, &other, &other, &other, &other, &data))
	limit := map[int]uint64{unix.RLIMIT_AS: all, unix.RLIMIT_DATA: data}[resource]*uint64(os.Getpagesize()) + spare
	if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
		t.Fatal(err)
	}
	return true
}

// grower has a function that grows its memory by some pages, calls the host, and
// returns the old size. It leaves that in the first word of the new pages too.
func grower() *module {
	body := code().LocalGet(0).Op(wasm.OpMemoryGrow).LocalTee(0).I32Const(16).Op(wasm.OpI32Shl).LocalGet(0).Mem(wasm.OpI32Store, 0)
	return newModule().importFunc(sig(nil)).memory(17).fn(unary, body.Call(0).LocalGet(0))
}

func TestTheGameOutlivesItsAddressSpace(t *testing.T) {
	for name, resource := range map[string]int{"addresses": unix.RLIMIT_AS, "data": unix.RLIMIT_DATA} {
		t.Run(name, func(t *testing.T) {
			if withAddresses(t, resource, 1<<30) {
				exhaustAddresses(t)
			}
		})
	}
}

func exhaustAddresses(t *testing.T) {
	g, entries := alone(grower().decode(t))
	p := mode{}.compile(t, g, entries)
	var mods []*mod
	start := func() error {
		m := &mod{tb: t}
		m.Sandbox = must.Get(p.NewSandbox(defaults, &m.testHost))
		m.SetFuel(plenty)
		mods = append(mods, m)
		return m.Start(0)
	}
	wantNoRoom := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, engine.ErrAddressSpace) {
			t.Fatalf("%s gave %v", what, err)
		}
	}
	var err error
	for err == nil {
		err = start()
	}
	if wantNoRoom("starting", err); len(mods) < 200 {
		t.Fatalf("only %d small mods fit", len(mods))
	}
	_, err = mods[0].try(0, 900)
	wantNoRoom("growing", err)
	e := engine.New(engine.Config{})
	defer e.Close()
	large, _ := alone(newModule().fn(sig(nil), repeat(code(), 100_000, func(c *wasm.Code, _ uint32) { c.Op(wasm.OpNop) })).decode(t))
	_, err = e.Compile(t.Context(), large, nil, engine.Options{})
	wantNoRoom("compiling", err)
	mods[1].run(0, 1)

	for _, m := range mods[100:] {
		m.Close()
	}
	if err = start(); err != nil {
		t.Fatal(err)
	}
	mods[2].run(0, 900)
	for err == nil {
		err = start()
	}
	runtime.KeepAlive(make([]byte, 128<<20)) // the game's own
}

// A call of two bytes is a dozen operations to the interpreter.
func TestTheGameOutlivesAnInterpretedLoad(t *testing.T) {
	if !withAddresses(t, unix.RLIMIT_AS, 700<<20) {
		return
	}
	m := newModule().fn(sig(nil), repeat(code(), 200, func(c *wasm.Code, _ uint32) { c.Call(0) }))
	m.Funcs = slices.Repeat(m.Funcs, 5000)
	g, _ := alone(m.decode(t))
	e := engine.New(engine.Config{Interpreter: true})
	defer e.Close()
	if _, err := e.Compile(t.Context(), g, nil, engine.Options{}); !errors.Is(err, engine.ErrAddressSpace) {
		t.Fatal(err)
	}
}

func TestAMemoryMoves(t *testing.T) {
	if !withAddresses(t, unix.RLIMIT_AS, 2<<30) {
		return
	}
	eachMode(t, func(t *testing.T, mode mode) {
		m := mode.start(t, grower(), defaults)
		memory, moves := m.Memories()[0], 0
		for pages := uint64(17); pages < 1000; pages += 20 {
			before := memory.Bytes()
			before[0] = 42
			m.call = func(int, []uint64) error {
				if before[0] != 42 {
					t.Error("a slice lost its bytes during the call")
				}
				return nil
			}
			if got := m.run(0, 20); got != pages {
				t.Fatalf("it had %d pages, not %d", got, pages)
			}
			if &before[0] != &memory.Bytes()[0] {
				if moves++; before[0] != 0 {
					t.Error("the old pages are kept")
				}
			}
			var st engine.State
			if err := m.Capture(&st); err != nil || len(st.Memories[0].Blocks) != int(pages/20+2) {
				t.Fatalf("at %d pages, the blocks in use are %v: %v", pages, st.Memories[0].Blocks, err)
			}
		}
		for page := 17; page < 1000; page += 20 {
			if got := memory.Bytes()[page*wasm.PageSize]; got != byte(page) {
				t.Errorf("page %d starts with %d", page, got)
			}
		}
		if moves == 0 || moves > 7 {
			t.Errorf("it moved %d times", moves)
		}
	})
}
