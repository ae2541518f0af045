package echo_test

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/echo/api"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/counters"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/tokens"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/types"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/values"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

// loadGoGuest generates bindings for the mod in testdata/goguest, and builds it.
func loadGoGuest(t *testing.T) loaded {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("testdata/goguest")))
	check(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module echo\n\ngo 1.24\n"), 0o666))
	model, err := wit.Load("wit", wit.Options{})
	check(err)
	files, err := gen.Guest(model.Root.Worlds[0], gen.Target{ImportPath: "echo/api"})
	check(err)
	check(gen.Write(filepath.Join(dir, "api"), files))

	build := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-trimpath", "-o", "echo.wasm")
	build.Dir, build.Env = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	module, err := os.ReadFile(filepath.Join(dir, "echo.wasm"))
	check(err)
	component, err := wrap.Component(module, &api.API, wrap.Options{Adapter: wasi.Stubs{}})
	check(err)
	manifest, err := os.ReadFile("testdata/echo/mod.toml")
	check(err)

	limits := runtime.DefaultLimits()
	limits.Fuel, limits.TableElements, limits.MemoryBytes = runtime.PerCall(10_000_000_000), 20_000, 32<<20
	l := loadWith(t, limits)
	l.pkg, err = l.host.Load(manifest, component)
	check(err)
	return l
}

func TestGoGuest(t *testing.T) {
	testenv.Slow(t)
	l := loadGoGuest(t)
	for name, test := range map[string]func(*trial){
		"random values":       goRandomValues,
		"large values":        goLargeValues,
		"the game's resource": goTokens,
		"the mod's resource":  goCounters,
	} {
		t.Run(name, func(t *testing.T) { test(&trial{T: t, mod: l.start(t)}) })
	}
}

// The interpreter makes the outer call, so that a mistake which both sides'
// bindings share does not undo itself. The game's bindings answer the inner one.
func goRandomValues(t *trial) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, f := range values.ExportedInterface.Funcs {
		for range 10 {
			args := witgen.Value(rng, f.ParamsType())
			want := args
			switch args.Len() {
			case 0:
				want = abi.Value{}
			case 1:
				want = args.Index(0)
			}
			got, err := t.Call(t.Context(), values.ExportedInterface.Qualify(f.Name), args.Items()...)
			if err != nil || !got.Equal(want) {
				t.Fatalf("%s%s = %s, %v", f.Name, wave.Format(args), wave.Format(got), err)
			}
		}
	}
}

func returns[V any](t *trial, export func(context.Context, V) (V, error), v V) {
	t.Helper()
	if !reflect.DeepEqual(call(t, export, v), v) {
		t.Fatalf("a %T came back changed", v)
	}
}

// Several times the mod's memory passes through it, in values on either side of
// the size of its arena.
func goLargeValues(t *trial) {
	e := t.Values()
	for size := 32<<10 - 9; size < 32<<10+9; size++ {
		returns(t, e.CallEchoString, strings.Repeat("é", size/2)+strings.Repeat("x", size%2))
	}
	words := make([]string, 10_000)
	for i := range words {
		words[i] = strings.Repeat(strconv.Itoa(i), i%7)
	}
	returns(t, e.CallEchoStrings, words)
	returns(t, e.CallEchoPoints, slices.Repeat([]types.Point{{X: 1, ID: 2}, {Y: 3}}, 20_000))
	returns(t, e.CallEchoDoubles, slices.Repeat([]float64{0.1, -2}, 100_000))
	for i := range 40 {
		returns(t, e.CallEchoBytes, slices.Repeat([]byte{byte(i), 1}, 1<<20))
	}
}

func goTokens(t *trial) {
	wallet := t.Wallet()
	a, b := call(t, wallet.CallMint, 5), call(t, wallet.CallMint, 6)
	returns(t, wallet.CallEchoToken, a)
	equal(t, "a borrowed token's worth", call(t, wallet.CallWorth, b), 6)
	merged, err := wallet.CallMerge(t.Context(), a, b)
	t.done(err)
	equal(t, "the tokens", t.Game.worth, map[tokens.Token]uint32{b: 6, merged: 11})

	all := t.mint(4)
	returns(t, wallet.CallEchoPurse, tokens.Purse{First: all[0], Rest: all[1:3], Spare: abi.Some(all[3])})
	equal(t, "the total", call(t, wallet.CallTotal, all), 1+2+3+4)
	t.done(wallet.CallHold(t.Context(), all))
	t.wantDropped()
	t.done(wallet.CallRelease(t.Context()))
	t.wantDropped(all...)
	t.wantStop(wallet.CallCrash(t.Context()), runtime.CauseTrap)
}

func goCounters(t *trial) {
	ctx, e := t.Context(), t.Counters()
	a, b, c := call(t, e.CallNewCounter, 1), call(t, e.CallNewCounter, 10), call(t, e.CallNewCounter, 100)
	equal(t, "the count", call(t, a.Add, 2), 3)
	equal(t, "the total", call(t, e.CallTotal, []counters.Counter{a, b, c, a}), 116)
	merged, err := e.CallCounterMerge(ctx, a, b)
	t.done(err)
	rack := call(t, e.CallEchoRack, counters.Rack{First: merged, Rest: []counters.Counter{b}, Spare: abi.Some(c)})
	spare, _ := rack.Spare.Get()
	equal(t, "the counts", []uint32{call(t, rack.First.Add, 0), call(t, rack.Rest[0].Add, 0), call(t, spare.Add, 0)}, []uint32{13, 10, 100})

	t.done(spare.Drop(ctx))
	alive, err := e.CallAlive(ctx)
	t.done(err)
	equal(t, "counters alive", alive, 2) // only what the game drops is told so
}
