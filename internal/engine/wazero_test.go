package engine_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// These tests each show a fault on wazero alone, and that a sandbox does not have it.

func newWazero(t *testing.T) wazero.Runtime {
	needCompiler(t)
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesTailCall))
	t.Cleanup(func() { r.Close(t.Context()) })
	return r
}

// first instantiates a module on wazero alone, and returns its first function.
func first(t *testing.T, r wazero.Runtime, m *module) api.Function {
	t.Helper()
	exported := m.Module
	exported.Exports = []wasm.Export{{Name: "f"}}
	instance, err := r.Instantiate(t.Context(), exported.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return instance.ExportedFunction("f")
}

const mended = "wazero no longer has this fault"

func TestWideTailCall(t *testing.T) {
	wide := func(n int, kind wasm.ValType) *module {
		callee := sig(slices.Repeat(types{kind}, n), kind)
		m := newModule().table(1)
		args := repeat(code(), n, func(c *wasm.Code, _ uint32) { c.LocalGet(0) })
		args.I32Const(0).Instr(&wasm.Instr{Op: wasm.OpReturnCallIndirect, Index: m.AddType(callee)})
		return m.fn(sig(types{kind}, kind), args).fn(callee, code().LocalGet(uint32(n-1)))
	}
	if got, _ := first(t, newWazero(t), wide(7, i64)).Call(t.Context(), 42); runtime.GOARCH == "amd64" && got[0] == 42 {
		t.Error(mended)
	}
	e := engine.New(engine.Config{})
	defer e.Close()
	for kind, most := range map[wasm.ValType]int{i64: 6, f64: 8} {
		if got := (mode{}).start(t, wide(most, kind), defaults).run(0, 42); got != 42 {
			t.Errorf("the last of %d %v is %#x", most, kind, got)
		}
		g, _ := alone(wide(most+1, kind).decode(t))
		if _, err := e.Compile(t.Context(), g, nil, engine.Options{}); !errors.As(err, new(*wasm.FeatureError)) {
			t.Errorf("%d %v gave %v", most+1, kind, err)
		}
	}
}

func TestGlobalImportedTwice(t *testing.T) {
	owner := newModule().memory(0).global(i32)
	owner.Exports = []wasm.Export{{Name: "g", Kind: wasm.KindGlobal}}
	user := newModule().fn(sig(nil, i32), code().GlobalGet(1).Op(wasm.OpDrop).I32Const(7).GlobalSet(0).GlobalGet(1))
	imp := wasm.Import{Module: "owner", Name: "g", Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: owner.Globals[0].Type}}
	user.Imports = []wasm.Import{imp, imp}

	r := newWazero(t)
	if _, err := r.InstantiateWithConfig(t.Context(), owner.Encode(), wazero.NewModuleConfig().WithName("owner")); err != nil {
		t.Fatal(err)
	}
	if got, _ := first(t, r, user).Call(t.Context()); got[0] == 7 {
		t.Error(mended)
	}
	global := wasm.Extern{Kind: wasm.KindGlobal}
	for _, m := range []*wasm.Module{user.decode(t), user.memory(0).decode(t)} { // in the owner's group, and not
		g := &wasm.Graph{Units: []wasm.Unit{{Module: owner.decode(t)}, {Module: m, Imports: []wasm.Extern{global, global}}}}
		if got := (mode{}).startGraph(t, g, []wasm.Extern{{Unit: 1}}, defaults).run(0); got != 7 {
			t.Errorf("read %d", got)
		}
	}
}

func TestSegmentFaults(t *testing.T) {
	outside := newModule().table(0).fn(sig(nil), code())
	outside.Elems[0].Offset = wasm.ConstI32(1)

	active := newModule().memory(1).fn(sig(nil), consts(0, 0, 1).Op(wasm.OpMemoryInit))
	active.Datas = []wasm.Data{{Offset: wasm.ConstI32(0), Init: []byte{1}}}

	extern := newModule().fn(sig(nil), consts(0, 0, 1).Op(wasm.OpTableInit))
	extern.Tables = []wasm.TableType{{Elem: wasm.ExternRef, Limits: wasm.Limits{Min: 1}}}
	extern.Elems = []wasm.Elem{{Mode: wasm.Passive, Type: wasm.ExternRef, Init: []wasm.Ref{{Op: wasm.OpRefNull}}}}

	for name, test := range map[string]struct {
		m     *module
		traps bool
	}{
		"active elements out of bounds": {outside, true},
		"active data is dropped":        {active, true},
		"passive externrefs":            {extern, false},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := first(t, newWazero(t), test.m).Call(t.Context()); (err != nil) == test.traps {
				t.Error(mended)
			}
			g, entries := alone(test.m.decode(t))
			s := mode{}.sandbox(t, g, entries, defaults, nil)
			if err := errors.Join(s.Start(0), s.Func(0).Call(nil)); (err != nil) != test.traps {
				t.Errorf("got %v", err)
			}
		})
	}
}

// kept returns how much the live heap grows while work runs.
func kept(work func()) int64 {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // for what finalizers held
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	work()
	return live() - before
}

const leak = 1 << 20

func TestRefFuncLeak(t *testing.T) {
	m := one(countdown(code(), func(c *wasm.Code) { c.I32Const(0).Index(wasm.OpRefFunc, 0).Op(wasm.OpTableSet) }), 0)
	f, r := first(t, newWazero(t), m), mode{}.start(t, m, defaults)
	if kept(func() { _, _ = f.Call(t.Context(), 100_000) }) < leak {
		t.Error(mended)
	}
	if n := kept(func() { r.run(0, 100_000) }); n > leak {
		t.Errorf("kept %d bytes", n)
	}
}

func TestFunctionTypeLeak(t *testing.T) {
	r, e := newWazero(t), engine.New(engine.Config{})
	defer e.Close()
	eachModule := func(load func(*module) error) func() {
		return func() {
			for width := range 60 {
				if err := load(withTypes(100, 60+width)); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	if kept(eachModule(func(m *module) error {
		m.Funcs = nil
		compiled, err := r.CompileModule(t.Context(), m.Encode())
		if err != nil {
			return err
		}
		return compiled.Close(t.Context())
	})) < leak {
		t.Error(mended)
	}
	if n := kept(eachModule(func(m *module) error {
		g, _ := alone(m.decode(t))
		p, err := e.Compile(t.Context(), g, nil, engine.Options{})
		if err == nil {
			p.Close()
		}
		return err
	})); n > leak/2 {
		t.Errorf("kept %d bytes", n)
	}
}
