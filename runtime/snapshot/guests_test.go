package snapshot_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

const echoDir = "../../internal/testing/echo"

func TestARewoundRustGuestAgrees(t *testing.T) {
	agreeOnEcho(t, echoDir+"/testdata/echo", 120)
}

func TestARewoundGoGuestAgrees(t *testing.T) {
	testenv.Slow(t)
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(echoDir+"/testdata/goguest")))
	check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module echo\n\ngo 1.24\n"), 0o666))
	world := must.Get(wit.Load(echoDir+"/wit", wit.Options{})).Root.Worlds[0]
	check(t, gen.Write(filepath.Join(dir, "api"), must.Get(gen.Guest(world, gen.Target{ImportPath: "echo/api"}))))
	build := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-trimpath", "-o", "echo.wasm")
	build.Dir, build.Env = dir, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	path := filepath.Join(dir, "echo.wasm")
	component := must.Get(wrap.Component(must.Get(os.ReadFile(path)), must.Get(world.Schema()), wrap.Options{Adapter: wasi.Stubs{}}))
	check(t, os.WriteFile(path, component, 0o666))
	agreeOnEcho(t, path, 60)
}

// agreeOnEcho has a guest keep ever more data, so that it grows its memory.
func agreeOnEcho(t *testing.T, path string, steps int) {
	limits := runtime.DefaultLimits()
	limits.Fuel, limits.TableElements = runtime.PerCall(50_000_000), 20_000
	api := standin.OwnAPI(path, limits)
	g := must.Get(standin.New(api, limits))
	defer g.Close()
	// The Go guest has a goroutine that calls this all the while, and checks the answer.
	echo := func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		if x.Import && x.Func.Name == "echo-string" {
			return args.Index(0), nil
		}
		return next(args)
	}
	pkg := must.Get(g.LoadPath(path))
	var straight, rewound *runtime.Mod
	for _, mod := range []**runtime.Mod{&straight, &rewound} {
		check(t, g.StartWith(t.Context(), pkg, func(m *runtime.Mod) { *mod = m; check(t, m.SetHook(echo)) }))
	}
	size := func(m *runtime.Mod) (n int) {
		for _, memory := range inner.Of(m).Instance().Sandbox().Memories() {
			n += int(memory.Size())
		}
		return n
	}
	cargo := schema.FindInterface(api.Exports, "").Func("keep").Params[0].Type
	growths := 0
	agree(t, steps, straight, rewound, func(m *runtime.Mod) *runtime.Mod { return m }, func(m *runtime.Mod, rng *rand.Rand) string {
		name, args := "send", []abi.Value(nil)
		switch n := rng.Uint64N(1 << rng.IntN(21)); rng.IntN(4) {
		case 0, 1:
			name, args = "keep", []abi.Value{abi.CaseValue(cargo, 0, abi.StringValue(strings.Repeat("x", int(n))))}
		case 2:
			name, args = "pfx:echo/counters@0.1.0#[constructor]counter", []abi.Value{abi.UintValue(schema.U32, n)}
		}
		before := size(m)
		result := must.Get(m.Call(t.Context(), name, args...))
		if m == rewound && size(m) > before {
			growths++
		}
		return fmt.Sprint(wave.Format(result), size(m))
	})
	if growths < 2 {
		t.Errorf("the memory grew %d times, which is too few to show anything", growths)
	}
}
