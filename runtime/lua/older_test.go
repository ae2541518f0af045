package lua_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/wave"
)

func TestAScriptThatIsOlderThanTheAPI(t *testing.T) {
	api := guest.World(`
enum element { fire, ice,
  /// @fallback fire
  lava,
}
flags marks { burning, soaked }
record place { x: u32,
  /// @default 7
  height: u32,
}
record hit { amount: u32, element: element, marks: marks, at: place,
  /// @default 1.5
  radius: f32,
  tags: list<string>,
  source: option<u32>,
}
import damage: func(hit: hit,
  /// @default "north"
  side: string,
);
/// @event
export on-damage: func(hit: hit, extra: u32) -> option<hit>;`)
	api.Version = "0.1.1"
	var passed []string
	host := hostFor(t, api, func(_ *schema.Func, args []abi.Value) abi.Value {
		passed = append(passed, wave.Format(args[0]), wave.Format(args[1]))
		return abi.Value{}
	})
	const script = `
function on_damage(hit)
  print(hit.element, hit.marks.burning)
  local answer = { amount = hit.amount + 1, element = hit.element, marks = {}, at = { x = 2 } }
  damage(answer)
  return answer
end`
	f := api.Exports[0].Funcs[0]
	in := must.Get(wave.Parse(f.Params[0].Type, `{amount: 1, element: lava, marks: {burning, soaked}, at: {x: 1, height: 3}, radius: 4, tags: ["a"], source: some(5)}`))
	m := start(t, host, script)
	out := must.Get(m.Call(t.Context(), f.Name, in, abi.UintValue(schema.U32, 0)))
	wantText(t, m.TakeLog(), `fire true`)
	wantText(t, wave.Format(out), `{amount: 2, element: lava, marks: {soaked}, at: {x: 2, height: 3}, radius: 4, tags: ["a"], source: some(5)}`)
	wantText(t, passed, `{amount: 2, element: fire, marks: {}, at: {x: 2, height: 7}, radius: 1.5, tags: []`, `"north"`)

	current := must.Get(host.Load([]byte(strings.Replace(manifest("m"), "0.1.0", "0.1.1", 1)), []byte(script)))
	m = must.Get(host.Start(t.Context(), current, nil)).Mod
	_, err := m.Call(t.Context(), f.Name, in, abi.UintValue(schema.U32, 0))
	wantText(t, m.TakeLog(), `lava true`)
	wantText(t, err, "damage: hit.tags: expected a table, got nil")
}

func TestAnOlderScriptGetsAFallbackWhateverCasesFollow(t *testing.T) {
	api := guest.World(`
enum element { fire, ice,
  /// @fallback fire
  lava,
  void,
  /// @fallback lava
  magma,
}
variant loot { gold(u32),
  /// @fallback gold(1)
  gem(string),
  curse,
}
enum rank { low,
  /// @fallback low
  high,
}
/// @event
export on-hit: func(element: element) -> option<element>;
/// @event
export on-loot: func(loot: loot) -> option<loot>;
/// @event
export on-ranks: func(ranks: list<rank>) -> option<list<rank>>;`)
	api.Version = "0.1.1"
	m := start(t, hostFor(t, api, nil), `
function on_hit(element) print(element) end
function on_loot(loot) print(loot.tag, loot.value) end
function on_ranks(ranks) print(ranks[1]) end`)
	for _, c := range []struct{ export, value, seen string }{
		{"on-hit", "ice", "ice"},
		{"on-hit", "lava", "fire"},
		{"on-hit", "void", "void"},
		{"on-hit", "magma", "fire"},
		{"on-loot", `gem("ruby")`, "gold 1"},
		{"on-loot", "curse", "curse nil"},
		{"on-ranks", "[high]", "high"}, // nothing in a filter's list can be newer than a mod that has the filter
	} {
		in := must.Get(wave.Parse(api.Exports[0].Func(c.export).Params[0].Type, c.value))
		out := must.Get(m.Call(t.Context(), c.export, in))
		wantText(t, m.TakeLog(), "["+c.seen+"]")
		wantText(t, wave.Format(out), "some("+c.value+")")
	}
}

func TestAScriptPassesFlagsToAnOlderLibrary(t *testing.T) {
	for _, version := range []string{"0.1.0", "0.1.1"} {
		t.Run(version, func(t *testing.T) { passFlagsToAnOlderLibrary(t, version) })
	}
}

func passFlagsToAnOlderLibrary(t *testing.T, scriptAPI string) {
	api := guest.World(`
flags marks { burning, cold, soaked, f4, f5, f6, f7, f8, cursed }
export on-hit: func(marks: marks) -> u32;`)
	api.Version = "0.1.1"
	lib := guest.World("export lib:hits/marking@1.0.0;",
		"package lib:hits@1.0.0 { interface marking { flags marks { burning, cold } bits: func(marks: marks) -> u32; } }")
	dir := filetree.Tree{
		"lib/mod.toml": strings.Replace(manifest("lib"), "main.lua", "lib.wasm", 1),
		"lib/lib.wasm": string(guest.Build(lib, guest.Bodies{"bits": guest.Code().LocalGet(0)})),
		"m/mod.toml":   strings.Replace(manifest("m", "[dependencies]", `lib = "1"`), "0.1.0", scriptAPI, 1),
		"m/main.lua":   "function on_hit(marks) print(marks.soaked, pcall(marking.bits, { colt = true })) return marking.bits(marks) end",
	}.Write(t.TempDir())
	host := hostFor(t, api, nil)
	var m *runtime.Mod
	var tape bytes.Buffer
	_, failed := runtime.StartAll(must.Get(packages.LoadDir(host, dir)).Packages, func(p *runtime.Package) (*runtime.Hosted[any], error) {
		return host.Start(t.Context(), p, func(started *runtime.Mod) any {
			if started.ID() == "m" {
				m = started
				must.Get(record.Start(m, &tape))
			}
			return nil
		})
	})
	must.Do(errors.Join(failed...))
	marks := must.Get(wave.Parse(api.Exports[0].Funcs[0].Params[0].Type, "{cold, soaked, cursed}"))
	if got, err := m.Call(t.Context(), "on-hit", marks); err != nil || got.Uint() != 2 {
		t.Fatalf("got %v, %v", wave.Format(got), err)
	}
	wantText(t, m.TakeLog(), `got "colt"`)
	if r := must.Get(replay.Run(t.Context(), &tape, dir+"/m", replay.Options{})); r.Difference != nil || r.Calls == 0 {
		t.Error(r)
	}
}

func TestRandomDefaults(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	world, _ := witgen.World(rng, witgen.Options{Types: 40, Funcs: 32})
	calls := must.Get(world.Schema()).Imports[1]
	for _, f := range calls.Funcs {
		f.Result = nil
		for i, p := range f.Params {
			if f.Params[i].Default = wave.Format(witgen.Value(rng, p.Type)); len(f.Params[i].Default) > 4096 {
				f.Params[i].Default = wave.Format(abi.ZeroValue(p.Type))
			}
		}
	}
	called := 0
	start(t, hostFor(t, &schema.World{Imports: []*schema.Interface{calls}}, func(f *schema.Func, args []abi.Value) abi.Value {
		called++
		for i, p := range f.Params {
			if got := wave.Format(args[i]); got != p.Default {
				t.Errorf("got %s, want %s", got, p.Default)
			}
		}
		return abi.Value{}
	}), "for _, f in pairs(calls) do f() end")
	if called != len(calls.Funcs) {
		t.Errorf("%d calls", called)
	}
}
