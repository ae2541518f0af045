package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// startOnGrown loads a mod for one world on a game, at version 0.1.1, that has another.
func startOnGrown(t *testing.T, modAPI, modWorld, gameWorld string, bodies guest.Bodies) (*runtime.Hosted[struct{}], *runtime.API, error) {
	api, limits := guest.World(gameWorld), runtime.DefaultLimits()
	api.Version, limits.MemoryBytes = "0.1.1", 1<<20
	host := must.Get(runtime.NewHost[struct{}](*api, limits))
	t.Cleanup(func() { must.Do(host.Close()) })
	for _, i := range api.Imports {
		for _, f := range i.Funcs {
			host.Linker().Dynamic(f, func(context.Context, struct{}, []abi.Value) (abi.Value, error) { return abi.Value{}, nil })
		}
	}
	pkg, err := host.Load(manifestFor("m", modAPI), guest.Build(guest.World(modWorld), bodies))
	if err != nil {
		return nil, nil, err
	}
	return must.Get(host.Start(t.Context(), pkg, nil)), api, nil
}

func TestARefusalNamesThePathThatDiffers(t *testing.T) {
	world := func(fields, result string) string {
		return "record pos {" + fields + "} record unit { at: pos } export see: func(units: list<unit>)" + result + ";"
	}
	for _, c := range []struct{ api, fields, result, want string }{
		{"0.1.1", "x: f32, w: f32", "", "unit.at: field w added; build it again"},
		{"0.1.0", "x: f32, w: f32", "-> unit", "unit.at: field w added; an old mod does not give that"},
		{"0.1.0", "w: f32, x: f32", "", "unit.at: field w added; a new field must come after"},
		{"0.1.0", "x: f64", "", "unit.at.x: f32 became f64"},
	} {
		_, _, err := startOnGrown(t, c.api, world("x: f32", c.result), world(c.fields, c.result), nil)
		if r, ok := errors.AsType[*runtime.Refusal](err); !ok || r.Kind != runtime.RefusedType || !strings.Contains(r.Reason, c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAnOldModThatCouldNeverPassACheckIsRefused(t *testing.T) {
	api := guest.World("\n/// @length tags 1..3\nimport tag: func(tags: list<u8>);")
	api.Version = "0.1.1"
	host := must.Get(runtime.NewHost[struct{}](*api, runtime.DefaultLimits()))
	defer host.Close()
	host.Linker().Func(api.Imports[0].Funcs[0], func(struct{}, *abi.Call) error { return nil })
	_, err := host.Load(manifestFor("m", "0.1.0"), guest.Build(guest.World("import tag: func();"), nil))
	if !errors.Is(err, runtime.RefusedType) || !strings.Contains(err.Error(), "parameter tags added; an old mod leaves that empty") {
		t.Errorf("got %v", err)
	}
}

func TestAnEventWithAnUnknownCasePassesAnOldModOver(t *testing.T) {
	world := func(more string) string {
		return "enum kind { a" + more + " } record hit { name: string, kind: option<kind> }" +
			"\n/// @event\nexport on-hit: func(hit: hit, all: list<kind>) -> option<hit>;"
	}
	m, api, err := startOnGrown(t, "0.1.0", world(""), world(", b,\n/// @fallback b\nc"), guest.Bodies{"on-hit": guest.Code().I32Const(0)})
	must.Do(err)
	for call, want := range map[string]string{
		`on-hit({name: "x", kind: a}, [a])`: "none",
		`on-hit({name: "x", kind: b}, [a])`: `some({name: "x", kind: some(b)})`,
		`on-hit({name: "x"}, [a, c])`:       `some({name: "x"})`,
	} {
		parsed := must.Get(wave.ParseCall(api.Exports, call))
		got := wave.Format(must.Get(m.Call(t.Context(), parsed.Name, parsed.Args...)))
		if got != want || (m.FuelUsed() == 0) == (want == "none") {
			t.Errorf("%s gave %s for %d fuel, want %s", call, got, m.FuelUsed(), want)
		}
	}
}

// Events weigh an answer by this, so that a bulky one cannot stop the next listener.
func TestAStagedCallKnowsWhatLeftTheMod(t *testing.T) {
	world := func(more string) string { return "record r { s: string" + more + " } export f: func() -> r;" }
	answer := guest.Code().I32Const(4004).I32Const(2000).Mem(wasm.OpI32Store, 0).I32Const(4000)
	m, _, err := startOnGrown(t, "0.1.0", world(""), world(", n: option<u8>"), guest.Bodies{"f": answer})
	must.Do(err)
	for range 2 {
		c := must.Get(m.Enter(t.Context(), 0))
		if c.Invoke(); c.Lifted() != 2000 {
			t.Errorf("%d bytes were lifted", c.Lifted())
		}
		must.Do(m.Leave(c))
		must.Do(m.SetHook(passOn))
	}
}

func TestWhatAValueGainsCountsAgainstTheMemoryLimit(t *testing.T) {
	world := func(more string) string {
		return "record r { a: u8" + more + " } import put: func(all: list<r>); export run: func(n: u32);"
	}
	run := guest.Code().I32Const(0).LocalGet(0).Call(0)
	for _, more := range []string{", b: option<tuple<u64, u64, u64, u64>>", ",\n/// @default \"" + strings.Repeat("x", 40) + "\"\nb: string"} {
		m, api, err := startOnGrown(t, "0.1.0", world(""), world(more), guest.Bodies{"run": run})
		must.Do(err)
		call := func(n uint64) error {
			_, err := m.Call(t.Context(), "run", abi.UintValue(api.Exports[0].Funcs[0].Params[0].Type, n))
			return err
		}
		must.Do(errors.Join(call(15_000), call(15_000)))
		if stop, ok := errors.AsType[*runtime.ModError](call(30_000)); !ok || stop.Cause != runtime.CauseMemory {
			t.Errorf("with %q, got %v", more, stop)
		}
	}
}
