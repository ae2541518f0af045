package lua_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/wave"
)

type answer func(f *schema.Func, args []abi.Value) abi.Value

// hostFor returns a host whose imports all go to one function.
func hostFor(t *testing.T, api *schema.World, serve answer) *runtime.Host[any] {
	limits := runtime.DefaultLimits()
	limits.Log = runtime.LogLimits{LinesPerTick: 1000, LineBytes: 1000}
	host := must.Get(runtime.NewHost[any](*api, limits))
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Use(lua.New())
	for _, i := range api.Imports {
		for _, f := range i.Funcs {
			host.Linker().Dynamic(f, func(_ context.Context, _ any, args []abi.Value) (abi.Value, error) { return serve(f, args), nil }, must.Get(checks.For(i, f))...)
		}
		for _, def := range i.Types {
			if def.Resource != nil {
				host.Linker().Drop(def.Resource, func(context.Context, any, uint64) error { return nil })
			}
		}
	}
	return host
}

func start(t *testing.T, host *runtime.Host[any], script string) *runtime.Mod {
	return must.Get(host.Start(t.Context(), must.Get(load(host, script)), nil)).Mod
}

// Each value goes from the game into Lua and out to an import, or the other way. The collector
// runs all the time, in each of its modes.
func TestRandomValuesOfRandomTypes(t *testing.T) {
	for seed := range uint64(2) {
		roundTrips(t, seed)
	}
}

func TestManyRandomWorlds(t *testing.T) {
	testenv.Slow(t)
	for seed := range uint64(20) {
		roundTrips(t, 100+seed)
	}
}

func roundTrips(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 17))
	world, text := witgen.World(rng, witgen.Options{Types: 40, Funcs: 32, Handles: true})
	api := must.Get(world.Schema())
	api.Version = "0.1.0"
	var got []abi.Value
	var result abi.Value
	m := start(t, hostFor(t, api, func(_ *schema.Func, args []abi.Value) abi.Value { got = args; return result }),
		[]string{`collectgarbage("incremental", 1, 400)`, `collectgarbage("generational", 1, 1)`}[seed%2]+`
calls_ = {}
for name, f in pairs(calls) do calls_[name] = f end`)
	exports := api.Exports[0]
	for range 30 {
		for _, f := range exports.Funcs {
			imported := schema.FindInterface(api.Imports, exports.Name).Func(f.Name)
			var args []abi.Value
			var want []string
			for _, p := range f.Params {
				args = append(args, witgen.Value(rng, p.Type))
				want = append(want, wave.Format(args[len(args)-1]))
			}
			if result = (abi.Value{}); f.Result != nil {
				result = witgen.Value(rng, imported.Result)
			}
			back, err := m.Call(t.Context(), exports.Qualify(f.Name), args...)
			if err != nil {
				t.Fatalf("seed %d: %s: %v\n%s", seed, f.Expanded(), err, text)
			}
			for i := range args {
				if wave.Format(got[i]) != want[i] {
					t.Fatalf("seed %d: %s: sent %s, got %s", seed, f.Expanded(), want[i], wave.Format(got[i]))
				}
			}
			if f.Result != nil && wave.Format(back) != wave.Format(result) {
				t.Fatalf("seed %d: %s: returned %s, got %s", seed, f.Expanded(), wave.Format(result), wave.Format(back))
			}
		}
	}
}

var shapes = []struct{ wit, wave, lua, wrong, complaint string }{
	{"bool", "true", "true", "1", "v: expected a boolean, got 1"},
	{"u8", "255", "255", "256", "v: expected an integer from 0 to 255, got 256"},
	{"s32", "-2", "-2", "1.5", "v: expected an integer, got 1.5"},
	{"s32", "-2147483648", "-2147483648", "1 << 31", "v: expected an integer from -2147483648 to 2147483647, got 2147483648"},
	{"u32", "4294967295", "4294967295", "-1", "v: expected an integer from 0 to 4294967295, got -1"},
	{"u64", "18446744073709551615", "-1", `"1"`, `v: expected an integer, got "1"`},
	{"f32", "1.5", "1.5", "nil", "v: expected a number, got nil"},
	{"char", "'é'", `"é"`, `"ab"`, `v: expected one character, got "ab"`},
	{"string", `"é"`, `"é"`, `"a\xed\xa0\x80"`, "v: expected UTF-8 text, but byte 2 is not"},
	{"list<u8>", "[97, 98]", `"ab"`, "{}", "v: expected a string, got a table"},
	{"list<hit>", "[{max-hp: 1, end: true}]", "{{end_=true,max_hp=1}}", "{{end_=true}}", "v[1].max_hp: expected an integer, got nil"},
	{"list<u32>", "[1, 2]", "{1,2}", "{x=1}", `v: expected a sequence, got a table with the key "x"`},
	{"list<option<u32>>", "[some(1), none]", "{1,n=2}", "{n=-1}", "v.n: expected an integer from 0"},
	{"tuple<u8, string>", `(1, "a")`, `{1,"a"}`, "{1}", "v[2]: expected a string, got nil"},
	{"access", "{may-read}", "{may_read=true}", "{red=true}", `v: expected the flag "may_read" or "write", got "red"`},
	{"colour", "dark-red", `"dark_red"`, `"pink"`, `v: expected "dark_red" or "blue", got "pink"`},
	{"shape", "circle(2)", `{tag="circle",value=2}`, `{tag="circle"}`, "v.value: expected an integer, got nil"},
	{"shape", "dot", `{tag="dot"}`, `"dot"`, `v: expected a table with a tag, got "dot"`},
	{"option<u8>", "none", "nil", "print", "v: expected an integer, got a function"},
	{"option<option<u8>>", "some(none)", "{}", "1", "v: expected a table, got 1"},
	{"option<option<u8>>", "some(some(1))", "{value=1}", "{value=true}", "v.value: expected an integer, got true"},
	{"result<u8, string>", `err("no")`, `{tag="err",value="no"}`, "{}", `v.tag: expected "ok" or "err", got nil`},
}

var returns = []struct{ wit, wave, lua string }{
	{"result<u8, string>", "ok(1)", "1"},
	{"result<u8, string>", `err("no")`, `nil,"no"`},
	{"result<bool, string>", "ok(false)", "false"},
	{"result<_, string>", "ok", "true"},
	{"result<u8>", "err", "nil"},
	{"result<option<u8>>", "ok(none)", "{}"},
	{"result", "err", "nil"},
}

const show = `
local function show(...)
  local parts = {}
  for i = 1, select("#", ...) do
    local v = select(i, ...)
    if type(v) == "table" then
      local items, fields = {}, {}
      for k, item in pairs(v) do
        if math.type(k) then items[k] = show(item) else fields[#fields + 1] = k .. "=" .. show(item) end
      end
      table.sort(fields)
      parts[i] = "{" .. table.concat(table.move(fields, 1, #fields, #items + 1, items), ",") .. "}"
    else
      parts[i] = type(v) == "string" and '"' .. v .. '"' or tostring(v)
    end
  end
  return table.concat(parts, ",")
end
`

func TestTheShapesOfValues(t *testing.T) {
	var wit, script strings.Builder
	wit.WriteString("record hit { max-hp: u32, end: bool } flags access { may-read, write } enum colour { dark-red, blue } variant shape { dot, circle(u8) }\n")
	for i, s := range shapes {
		fmt.Fprintf(&wit, "import take%d: func(v: %s); export see%[1]d: func(v: %s);\n", i, s.wit)
		fmt.Fprintf(&script, "function see%d(v) print(show(v)) print(select(2, pcall(take%[1]d, %s))) take%[1]d(%[3]s) end\n", i, s.wrong, s.lua)
	}
	for i, r := range returns {
		fmt.Fprintf(&wit, "import get%d: func() -> %s; export give%[1]d: func() -> %s;\n", i, r.wit)
		fmt.Fprintf(&script, "function give%d() print(show(get%[1]d())) return %s end\n", i, r.lua)
	}
	api := guest.World(wit.String())
	var taken, given abi.Value
	m := start(t, hostFor(t, api, func(_ *schema.Func, args []abi.Value) abi.Value {
		if len(args) > 0 {
			taken = args[0]
		}
		return given
	}), show+script.String())
	for i, s := range shapes {
		f := api.Exports[0].Func(fmt.Sprint("see", i))
		v := must.Get(wave.Parse(f.Params[0].Type, s.wave))
		must.Get(m.Call(t.Context(), f.Name, v))
		if log := m.TakeLog(); log[0] != s.lua || !strings.HasPrefix(log[1], fmt.Sprintf("take%d: %s", i, s.complaint)) || !taken.Equal(v) {
			t.Errorf("%s %s: Lua said %q, and passed %s", s.wit, s.wave, log, wave.Format(taken))
		}
	}
	for i, r := range returns {
		f := api.Exports[0].Func(fmt.Sprint("give", i))
		given = must.Get(wave.Parse(f.Result, r.wave))
		got := must.Get(m.Call(t.Context(), f.Name))
		if log := m.TakeLog(); log[0] != r.lua || !got.Equal(given) {
			t.Errorf("%s %s: Lua said %q, and returned %s", r.wit, r.wave, log, wave.Format(got))
		}
	}
}

func TestValuesBehindAMetatable(t *testing.T) {
	api := guest.World(`flags access { read, write }
import take-flags: func(v: access); import take-list: func(v: list<u32>); import take-options: func(v: list<option<u32>>);
export try: func(code: string);`)
	var taken string
	m := start(t, hostFor(t, api, func(_ *schema.Func, args []abi.Value) abi.Value { taken = wave.Format(args[0]); return abi.Value{} }), `
function proxy(t, len) return setmetatable({}, { __index = t, __len = len and function() return len end }) end
function try(code) load(code)() end`)
	for code, want := range map[string]string{
		`take_flags(proxy { write = true })`:                                                      "{write}",
		`take_flags(setmetatable({ read = false }, { __index = { read = true, write = true } }))`: "{write}",
		`take_flags(proxy { read = 1 })`:                                                          "v.read: expected a boolean, got 1",
		`take_list(proxy({ 1, 2 }, 2))`:                                                           "[1, 2]",
		`take_list(proxy { 1, 2 })`:                                                               "v: expected a sequence, got a table that has items through __index, but no __len",
		`take_list(proxy(function() return 0 end))`:                                               "[]",
		`take_list(setmetatable({ class = "List" }, { __index = table }))`:                        "[]",
		`take_options(proxy { 1, n = 2 })`:                                                        "[some(1), none]",
		`take_options(setmetatable({ [2] = 1 }, {}))`:                                             "[none, some(1)]",
	} {
		if _, err := m.Call(t.Context(), "try", abi.StringValue(code)); err != nil {
			taken = err.Error()
		}
		if !strings.Contains(taken, want) {
			t.Errorf("%s: got %s, want %s", code, taken, want)
		}
	}
}

func TestFalseIsNeverSuccess(t *testing.T) {
	m := start(t, hostFor(t, guest.World("export try: func() -> result<_, string>;"), nil), "function try() return false end")
	_, err := m.Call(t.Context(), "try")
	wantText(t, err, "try: error: expected a string, got nil")
}
