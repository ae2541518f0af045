package wrap_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

const race = `package test:race@1.2.0;
interface math { record point { x: f32, y: f32 } type path = list<point>; enum unused { a } }
interface track {
  use math.{path as route};
  resource car { constructor(); name: func() -> string; count: static func() -> u32; }
  plan: func(who: borrow<car>) -> route;
}
interface weather { rain: func() -> bool; }
interface brain { use math.{point}; resource plan { constructor(); next: func() -> point; } }
/// @optional
interface extras { cheer: func(); }
world race {
  import track;
  import weather;
  import say: func(text: string);
  export brain;
  export extras;
  export greet: func(name: string) -> string;
  @since(version = 1.2.0)
  export honk: func();
}`

func keepImports(names ...string) func(*wasm.Module) {
	return func(m *wasm.Module) {
		before := len(m.Imports)
		m.Imports = slices.DeleteFunc(m.Imports, func(imp wasm.Import) bool { return !slices.Contains(names, imp.Name) })
		shiftExports(m, len(m.Imports)-before)
	}
}

func addImport(module, name string, t wasm.FuncType) func(*wasm.Module) {
	return func(m *wasm.Module) {
		m.Imports = append(m.Imports, wasm.Import{Module: module, Name: name, Desc: wasm.Desc{Func: m.AddType(t)}})
		shiftExports(m, 1)
	}
}

func shiftExports(m *wasm.Module, by int) {
	for n, e := range m.Exports {
		if e.Kind == wasm.KindFunc {
			m.Exports[n].Index = uint32(int(e.Index) + by)
		}
	}
}

func dropExport(name string) func(*wasm.Module) {
	return func(m *wasm.Module) {
		m.Exports = slices.DeleteFunc(m.Exports, func(e wasm.Export) bool { return e.Name == name })
	}
}

func rename(from, to string) func(*wasm.Module) {
	return func(m *wasm.Module) {
		for n := range m.Imports {
			m.Imports[n].Module = strings.ReplaceAll(m.Imports[n].Module, from, to)
		}
		for n := range m.Exports {
			m.Exports[n].Name = strings.ReplaceAll(m.Exports[n].Name, from, to)
		}
	}
}

func wrapRace(t *testing.T, opts wrap.Options, edits ...func(*wasm.Module)) ([]byte, error) {
	world := parse(t, race)
	m := dummy(world)
	for _, edit := range edits {
		edit(m)
	}
	return wrap.Component(m.Encode(), world, opts)
}

func planRace(t *testing.T, opts wrap.Options, edits ...func(*wasm.Module)) *component.Plan {
	t.Helper()
	out, err := wrapRace(t, opts, edits...)
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, out)
}

// outline lists each interface with the names in it.
func outline(side []*schema.Interface) (lines []string) {
	for _, in := range side {
		words := []string{strings.TrimSuffix(strings.TrimPrefix(in.Name, "test:race/"), "@1.2.0") + ":"}
		for _, d := range in.Types {
			words = append(words, d.Name)
		}
		for _, f := range in.Funcs {
			words = append(words, f.Name)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestWholeWorld(t *testing.T) {
	sameWorld(t, planRace(t, wrap.Options{}).World, parse(t, race))
	sameWorld(t, planRace(t, wrap.Options{}, rename("@1.2.0", "@1.0.3")).World, parse(t, race))

	first, _ := wrapRace(t, wrap.Options{})
	for range 10 {
		if again, _ := wrapRace(t, wrap.Options{}); !bytes.Equal(again, first) {
			t.Fatal("the same input gave other bytes")
		}
	}
}

func TestImportsOnlyWhatIsUsed(t *testing.T) {
	handle := wasm.FuncType{Params: []wasm.ValType{wasm.I32}}
	for name, test := range map[string]struct {
		edits []func(*wasm.Module)
		want  []string
	}{
		"nothing":   {[]func(*wasm.Module){keepImports()}, []string{"math: point"}},
		"used type": {[]func(*wasm.Module){keepImports("plan")}, []string{"math: point path", "track: route car plan"}},
		"static":    {[]func(*wasm.Module){keepImports("[static]car.count")}, []string{"math: point", "track: car [static]car.count"}},
		"drop": {
			[]func(*wasm.Module){keepImports(), addImport("test:race/track@1.2.0", "[resource-drop]car", handle)},
			[]string{"math: point", "track: car"},
		},
		"twice": {
			[]func(*wasm.Module){keepImports("rain"), addImport("test:race/weather@1.2.0", "rain", wasm.FuncType{Results: handle.Params})},
			[]string{"math: point", "weather: rain"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, outline(planRace(t, wrap.Options{}, test.edits...).World.Imports)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAbsentExports(t *testing.T) {
	plan := planRace(t, wrap.Options{API: "1.1.0"}, dropExport("honk"), dropExport("test:race/extras@1.2.0#cheer"))
	want := []string{"brain: point plan [constructor]plan [method]plan.next", ": greet"}
	if diff := cmp.Diff(want, outline(plan.World.Exports)); diff != "" {
		t.Error(diff)
	}
}

func TestOmittedAndRenamedExports(t *testing.T) {
	disown := func(m *wasm.Module) {
		m.Datas = append(m.Datas, wasm.Data{Mode: wasm.Passive, Init: []byte("text" + wrap.Omission("test:race/extras@1.2.0#cheer") + "text")})
	}
	plan := planRace(t, wrap.Options{Omit: []string{"greet"}, Rename: map[string]string{"hidden": "honk"}}, disown, rename("honk", "hidden"))
	want := []string{"brain: point plan [constructor]plan [method]plan.next", ": honk"}
	if diff := cmp.Diff(want, outline(plan.World.Exports)); diff != "" {
		t.Error(diff)
	}
}

func TestEncoding(t *testing.T) {
	plan := planRace(t, wrap.Options{Encoding: component.Latin1UTF16}, keepImports("say"))
	greet := plan.Exports[schema.FindInterface(plan.World.Exports, "").Func("greet")]
	if greet.Options.Encoding != component.Latin1UTF16 || plan.Builtins[0].Options.Encoding != component.Latin1UTF16 {
		t.Errorf("got %+v and %+v", greet.Options, plan.Builtins[0].Options)
	}
}

func TestRefusals(t *testing.T) {
	for want, edit := range map[string]func(*wasm.Module){
		"does not export `honk`, which world `race` needs: honk: func()":                  dropExport("honk"),
		"does not export `test:race/brain@1.2.0#[method]plan.next`":                       dropExport("test:race/brain@1.2.0#[method]plan.next"),
		"does not export its memory as `memory`":                                          dropExport("memory"),
		"does not export the allocator `cabi_realloc`":                                    dropExport("cabi_realloc"),
		"from `test:race/track@2.0.0`, which world `race` does not have":                  rename("@1.2.0", "@2.0.0"),
		"the source declares and nothing defines":                                         addImport("env", "sqrt2", wasm.FuncType{}),
		"build it with `pfxgen build --module`":                                           addImport("wasi_snapshot_preview1", "sched_yield", wasm.FuncType{}),
		"imports `[resource-new]car`":                                                     addImport("test:race/track@1.2.0", "[resource-new]car", wasm.FuncType{}),
		"imports `say` as () -> (), but `say: func(text: string)` needs (i32, i32) -> ()": addImport("$root", "say", wasm.FuncType{}),
		"exports `_initialize` as a memory, but it must be a function": func(m *wasm.Module) {
			m.Exports = append(m.Exports, wasm.Export{Name: "_initialize", Kind: wasm.KindMemory})
		},
		"exports `cabi_post_greet` as () -> (), but `greet: func(name: string) -> string` needs (i32) -> ()": rename("honk", "cabi_post_greet"),
		"imports the global `g` from `env`, but a world offers only functions": func(m *wasm.Module) {
			m.Imports = append(m.Imports, wasm.Import{Module: "env", Name: "g", Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32}}})
		},
	} {
		if _, err := wrapRace(t, wrap.Options{}, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
	if _, err := wrap.Component([]byte(wasm.ModuleHeader), nil, wrap.Options{}); !errors.Is(err, wrap.ErrNoWorld) {
		t.Errorf("got %v, want ErrNoWorld", err)
	}
}

// twoWorlds returns a module with a library's bindings beside its own.
func twoWorlds(tb testing.TB) []byte {
	read := func(name string) []byte {
		b, err := os.ReadFile("testdata/" + name + ".wasm")
		if err != nil {
			tb.Fatal(err)
		}
		return b
	}
	b := read("module")
	for _, c := range []wasm.Custom{
		{Name: "component-type:library", Data: read("library-world")},
		{Name: ".debug_line", Data: []byte("lines")},
		{Name: "component-type", Data: read("mod-world")},
	} {
		b = wasm.AppendCustom(b, c)
	}
	return b
}

func TestEmbeddedWorlds(t *testing.T) {
	module := twoWorlds(t)
	out, err := wrap.Component(module, nil, wrap.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan := decode(t, out)
	sameWorld(t, plan.World, parse(t, `package test:race;
		interface track { resource car; spawn: func() -> car; }
		world mod { import track; import say: func(text: string); use track.{car}; import park: func(it: car); export drive: func(it: car) -> string; }`))

	say := slices.IndexFunc(plan.Builtins, func(b component.Builtin) bool { return b.Func.Type.Name == "say" })
	drive := plan.Exports[plan.World.Exports[0].Funcs[0]]
	if plan.Builtins[say].Options.Encoding != component.UTF16 || drive.Options.Encoding != component.UTF8 {
		t.Error("each function must keep the encoding of its own section")
	}
	if drive.Options.PostReturn == nil {
		t.Error("the post-return function is lost")
	}

	before, _ := wasm.Decode(module)
	after := plan.Graph.Units[drive.Core.Unit].Module
	want := []wasm.Custom{before.Customs[0], {Name: ".debug_line", Data: []byte("lines")}}
	if diff := cmp.Diff(want, after.Customs); diff != "" || want[0].Name != "name" {
		t.Errorf("only the worlds may be dropped: %s", diff)
	}
	if diff := cmp.Diff(before.Funcs, after.Funcs); diff != "" {
		t.Errorf("the code moved: %s", diff)
	}
}

func TestWorldsThatDisagree(t *testing.T) {
	module := twoWorlds(t)
	n := bytes.LastIndex(module, []byte("\x04park"))
	module = slices.Concat(module[:n], []byte("\x04said"), module[n+5:])
	module = bytes.Replace(module, []byte("\x04talk"), []byte("\x04said"), 1)
	_, err := wrap.Component(module, nil, wrap.Options{})
	if want := "section `component-type`: `said` differs"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestReferenceAccepts(t *testing.T) {
	testenv.Slow(t)
	for _, imports := range [][]string{nil, {"plan"}, {"[static]car.count", "say"}} {
		out, err := wrapRace(t, wrap.Options{}, keepImports(imports...))
		if err != nil {
			t.Fatal(err)
		}
		wasmTools(t, out, "component", "wit")
	}
}

// TestDamagedModules requires only that nothing panics.
func TestDamagedModules(t *testing.T) {
	whole, rng := twoWorlds(t), rand.New(rand.NewPCG(1, 2))
	wrapped := 0
	for range 20_000 {
		module := bytes.Clone(whole)
		module[rng.IntN(len(module))] = byte(rng.IntN(1 << rng.IntN(9)))
		if _, err := wrap.Component(module, nil, wrap.Options{}); err == nil {
			wrapped++
		}
	}
	if wrapped == 0 {
		t.Error("no damaged module got as far as being written")
	}
}

func FuzzComponent(f *testing.F) {
	f.Add(twoWorlds(f))
	f.Fuzz(func(t *testing.T, module []byte) {
		if out, err := wrap.Component(module, nil, wrap.Options{}); err == nil && !wasm.IsComponent(out) {
			t.Error("the result is no component")
		}
	})
}

func BenchmarkComponent(b *testing.B) {
	world := parse(b, race)
	module := dummy(world).Encode()
	for b.Loop() {
		if _, err := wrap.Component(module, world, wrap.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
