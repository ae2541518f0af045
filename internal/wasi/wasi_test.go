package wasi_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

func wrapGuest(stubs wasi.Stubs) ([]byte, *schema.World) {
	world := must.Get(must.Get(must.Get(wit.Load("testdata/guest.wit", wit.Options{})).World("")).Schema())
	return must.Get(wrap.Component(must.Get(os.ReadFile("testdata/guest.wasm")), world, wrap.Options{Adapter: stubs})), world
}

type guest struct {
	*runtime.Mod
	t *testing.T
}

// start runs the test guest in a game whose log is on if the stubs use it.
func start(t *testing.T, stubs wasi.Stubs) guest {
	b, world := wrapGuest(stubs)
	limits := runtime.DefaultLimits()
	limits.Fuel = runtime.PerCall(40_000_000)
	if stubs.Log {
		limits.Log = runtime.LogLimits{LinesPerTick: 1 << 20, LineBytes: 1 << 20}
	}
	host := must.Get(runtime.NewHost[struct{}](*world, limits))
	t.Cleanup(func() { host.Close() })
	pkg := must.Get(host.Load([]byte("id = 'guest'\nversion = '1.0.0'\napi = '1.0.0'\nentry = 'guest.wasm'"), b))
	return guest{must.Get(host.Start(t.Context(), pkg, nil)).Mod, t}
}

func (g guest) call(name string, args ...abi.Value) abi.Value {
	g.t.Helper()
	v, err := g.Call(g.t.Context(), name, args...)
	if err != nil {
		g.t.Fatal(err)
	}
	return v
}

func (g guest) write(fd uint64, text string) uint64 {
	g.t.Helper()
	return g.call("write", abi.UintValue(schema.U32, fd), abi.BytesValue([]byte(text))).Uint()
}

func (g guest) wantLog(want ...string) {
	g.t.Helper()
	if diff := cmp.Diff(want, g.TakeLog()); diff != "" {
		g.t.Error(diff)
	}
}

// message calls an export that must stop the guest, and returns what it said.
func (g guest) message(name string, args ...abi.Value) string {
	g.t.Helper()
	_, err := g.Call(g.t.Context(), name, args...)
	stop, ok := errors.AsType[*runtime.ModError](err)
	if !ok || stop.Cause != runtime.CauseTrap {
		g.t.Fatalf("got %v, want a trap", err)
	}
	return stop.Message
}

func TestPrintingIsLoggedByLine(t *testing.T) {
	g := start(t, wasi.Stubs{Log: true})
	g.write(1, "one\n\ntw")
	g.write(2, "err")
	g.wantLog("one", "")
	g.write(1, "o \xc3")
	g.write(1, "\xa9\n")
	g.write(2, "or\n")
	g.wantLog("two é", "error")

	for _, fd := range []uint64{0, 3, 1 << 31} {
		if errno := g.write(fd, "lost\n"); errno != 8 {
			t.Errorf("descriptor %d gave error %d", fd, errno)
		}
	}
	g.wantLog()
}

func TestLongLinesBreakBetweenCharacters(t *testing.T) {
	g := start(t, wasi.Stubs{Log: true})
	for _, padding := range []string{"", "a", "ab", "abc"} {
		line := padding + strings.Repeat("𝄞", 3000)
		g.write(1, line+"\n")
		if got := g.TakeLog(); len(got) != 3 || strings.Join(got, "") != line {
			t.Errorf("after %q the line came in %d pieces, or changed", padding, len(got))
		}
	}
	g.write(1, strings.Repeat("\x80", 5000)+"\n")
	g.wantLog(strings.Repeat("?", 4096), strings.Repeat("?", 904))
}

func TestStrayBytesBecomeQuestionMarks(t *testing.T) {
	g := start(t, wasi.Stubs{Log: true})
	edges := []byte("a\x7e\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf4\xf5\xff")
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		line := make([]byte, 1+rng.IntN(200))
		for i := range line {
			line[i] = edges[rng.IntN(len(edges))]
		}
		var want []byte
		for rest := line; len(rest) > 0; {
			r, size := utf8.DecodeRune(rest)
			if size == 1 && r == utf8.RuneError {
				r = '?'
			}
			want, rest = utf8.AppendRune(want, r), rest[size:]
		}
		g.write(1, string(line)+"\n")
		g.wantLog(text.Safe(string(want)))
	}
}

func TestPrintingWhilePinnedWaits(t *testing.T) {
	g := start(t, wasi.Stubs{Log: true})
	g.call("chatter")
	g.write(1, "first\n")
	g.wantLog("realloc", "first")
	g.write(1, "second\n")
	g.wantLog("post-return", "realloc", "second")

	for range 500 { // more than the console holds
		g.write(3, "x")
	}
	g.wantLog()
	g.write(1, "last\n")
	if log := g.TakeLog(); log[len(log)-1] != "last" {
		t.Errorf("the log ends in %q", log[len(log)-1])
	}
}

func TestGameWithNoLog(t *testing.T) {
	b, _ := wrapGuest(wasi.Stubs{})
	if imports := must.Get(component.Decode(b)).World.Imports; imports != nil {
		t.Errorf("the component imports %s", imports[0].Name)
	}
	g := start(t, wasi.Stubs{})
	g.write(2, "panic: still kept\n")
	if got := g.message("abort"); got != "panic: still kept" {
		t.Errorf("got %q", got)
	}
}

func TestLastWords(t *testing.T) {
	g := start(t, wasi.Stubs{})
	g.write(2, strings.Repeat("chatter\n", 4095)) // so that the report wraps round the ring
	g.write(1, "panic: not on standard error\n")
	g.write(2, "panic: \x1b[2Jboom\n\tmain.go:7\n")
	if got, want := g.message("abort"), "panic: \\x1b[2Jboom\n\tmain.go:7"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	g = start(t, wasi.Stubs{Log: true})
	g.write(2, "giving up")
	if got, want := g.message("exit", abi.UintValue(schema.U32, 3)), "giving up\nexit status 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	g.wantLog("giving up")

	if got := wasi.ReadConsole(bytes.Repeat([]byte{0xff}, 100)); got != (wasi.LastWords{}) {
		t.Errorf("a memory that is too small gave %v", got)
	}
	if got := wasi.ReadConsole(bytes.Repeat([]byte{0xff}, 1<<20)); len(got.Stderr) != 32<<10 {
		t.Errorf("a forged console gave %d bytes", len(got.Stderr))
	}
}

func TestClock(t *testing.T) {
	g := start(t, wasi.Stubs{})
	first := g.call("now").Uint()
	if second := g.call("now").Uint(); first != 946_684_800_000_001_000 || second != first+1000 {
		t.Errorf("read %d and then %d", first, second)
	}
	u64 := func(n uint64) abi.Value { return abi.UintValue(schema.U64, n) }
	if a, b := g.call("sleep", u64(5e9), u64(7e9)).Uint(), g.call("sleep", u64(9e9), u64(2e9)).Uint(); a != 1 || b != 2 {
		t.Errorf("woke for clocks %d and %d", a, b)
	}
	if now := g.call("now").Uint(); now != first+7e9+2000 {
		t.Errorf("slept for %d ns", now-first)
	}
}

func TestRandomIsTheSameOnEveryRun(t *testing.T) {
	a, b := start(t, wasi.Stubs{}), start(t, wasi.Stubs{})
	first := a.call("random").Uint()
	if first != b.call("random").Uint() || first == a.call("random").Uint() {
		t.Error("two guests must get the same sequence, which must move on")
	}
}

// memoryOf gives each mod the memory limit that its id has in the map.
type memoryOf map[string]int64

func (memoryOf) Tables() []string { return nil }

func (m memoryOf) Admit(c *runtime.Candidate) error {
	c.Limits.MemoryBytes = m[c.Manifest().ID]
	return nil
}

func TestMemoryLimit(t *testing.T) {
	limits, cache := memoryOf{"small": 1 << 20, "same": 64 << 20, "large": 1 << 30, "vast": 1 << 40}, t.TempDir()
	for _, stubs := range []wasi.Stubs{{MemoryBytes: 64 << 20}, {MemoryBytes: 64 << 20}, {Log: true}} { // the second is cached
		b, world := wrapGuest(stubs)
		l := runtime.DefaultLimits()
		l.Log = runtime.DefaultLogLimits()
		host := must.Get(runtime.NewHost[struct{}](*world, l, runtime.WithCache(cache)))
		defer host.Close()
		host.Use(limits)
		for id, want := range map[string]string{"small": "786432", "same": "50331648", "large": "805306368", "vast": "3221225472"} {
			pkg := must.Get(host.Load([]byte("id = '"+id+"'\nversion = '1.0.0'\napi = '1.0.0'\nentry = 'guest.wasm'"), b))
			g := guest{must.Get(host.Start(t.Context(), pkg, nil)).Mod, t}
			if got := string(g.call("environment").Bytes()); got != "GOMEMLIMIT="+want+"\x00" {
				t.Errorf("%s, built with %+v, got %q", id, stubs, got)
			}
		}
	}
}

// Such a guest needs no compiling for each limit.
func TestAGuestThatIgnoresItsEnvironmentIsLeftAlone(t *testing.T) {
	m := &wasm.Module{
		Types:    []wasm.FuncType{{Results: []wasm.ValType{wasm.I32}}},
		Imports:  []wasm.Import{{Module: "wasi_snapshot_preview1", Name: "sched_yield"}},
		Memories: []wasm.Limits{{}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	b := must.Get(wrap.Component(m.Encode(), &schema.World{}, wrap.Options{Adapter: wasi.Stubs{}}))
	c := must.Get(new(component.Interner).Decode(b))
	if plan, digest := wasi.ForMemoryLimit(c, 1<<20); plan != c.Plan || digest != c.Digest {
		t.Error("it was changed")
	}
}

// TestEveryFunction takes the names and signatures from wazero's own WASI.
func TestEveryFunction(t *testing.T) {
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer r.Close(t.Context())
	m := &wasm.Module{Memories: []wasm.Limits{{}}, Exports: []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}}}
	types := func(all []byte) (out []wasm.ValType) {
		for _, b := range all {
			out = append(out, wasm.ValType(b))
		}
		return out
	}
	for name, f := range must.Get(wasi_snapshot_preview1.NewBuilder(r).Compile(t.Context())).ExportedFunctions() {
		typ := m.AddType(wasm.FuncType{Params: types(f.ParamTypes()), Results: types(f.ResultTypes())})
		m.Imports = append(m.Imports, wasm.Import{Module: wasi_snapshot_preview1.ModuleName, Name: name, Desc: wasm.Desc{Func: typ}})
	}
	if _, err := wrap.Component(m.Encode(), &schema.World{}, wrap.Options{Adapter: wasi.Stubs{}}); err != nil || len(m.Imports) != 46 {
		t.Errorf("of %d functions: %v", len(m.Imports), err)
	}

	m.Exports = nil
	if _, err := wrap.Component(m.Encode(), &schema.World{}, wrap.Options{Adapter: wasi.Stubs{}}); err == nil || !strings.Contains(err.Error(), "export its memory") {
		t.Errorf("with no memory, got %v", err)
	}
	m.Imports = nil
	if libraries, err := (wasi.Stubs{}).Libraries(m, &schema.World{}); libraries != nil || err != nil {
		t.Errorf("a module with no WASI got %d libraries: %v", len(libraries), err)
	}
}

func TestReferenceAccepts(t *testing.T) {
	testenv.Slow(t)
	for _, log := range []bool{false, true} {
		b, _ := wrapGuest(wasi.Stubs{Log: log})
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "wasm-tools"), "validate")
		cmd.Stdin = bytes.NewReader(b)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}
