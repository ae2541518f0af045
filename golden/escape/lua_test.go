package escape

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
)

// inLua returns an attack whose mod is a script, with that body for run.
func inLua(name string, want error, saying, body string, change ...func(*attack)) attack {
	a := attack{
		name: name, want: want, saying: saying, caps: caps{load: 3 * time.Second}, // which compiles the interpreter
		mod:    func() []byte { return []byte("function run()\n" + body + "\nend") },
		limits: func(l *runtime.Limits) { l.Fuel = runtime.PerCall(50_000_000) },
		tamper: func(folder string) error {
			return errors.Join(
				os.Rename(filepath.Join(folder, entryName), filepath.Join(folder, "main.lua")),
				put(folder, "mod.toml", strings.Replace(manifest("hostile"), entryName, "main.lua", 1)),
				put(folder, "scripts/own.lua", ""), put(folder, "../secret.lua", "while true do end"),
			)
		},
		load: func(h *host, folder string) (*runtime.Package, error) {
			h.Use(lua.New())
			return h.LoadFolder(folder)
		},
	}
	for _, f := range change {
		f(&a)
	}
	return a
}

func thenSave(a *attack) {
	a.play = func(ctx context.Context, _ *arena, m *mod) error {
		if err := m.CallRun(ctx); err != nil {
			return err
		}
		_, err := m.Save(ctx)
		return err
	}
}

func whole(script string) func(*attack) {
	return func(a *attack) { a.mod = func() []byte { return []byte(script) } }
}

func luaAttacks() []attack {
	const fuel, memory, raised = runtime.CauseFuel, runtime.CauseMemory, runtime.CauseScript
	const here, forever = "(main.lua:2)", "function() while true do end end"
	little := func(a *attack) {
		a.limits = func(l *runtime.Limits) { l.Fuel, l.MemoryBytes = runtime.PerCall(500_000_000), 4<<20 }
	}
	return []attack{
		inLua("a loop", fuel, here, "while true do end"),
		inLua("a loop in the main chunk", fuel, "(main.lua:1)", "", whole("::again:: goto again")),
		inLua("a loop in pcall", fuel, here, "while true do pcall("+forever+") end"),
		inLua("a loop in a message handler", fuel, here, "xpcall(error, "+forever+")"),
		inLua("a loop in a coroutine", fuel, here, "while true do coroutine.resume(coroutine.create("+forever+")) end"),
		inLua("a loop in __gc", fuel, here, "setmetatable({}, { __gc = "+forever+" }) collectgarbage()"),
		inLua("a loop in __close", fuel, here, "local x <close> = setmetatable({}, { __close = "+forever+" }) error()"),
		inLua("a loop in an error's __tostring", fuel, here, "error(setmetatable({}, { __tostring = "+forever+" }))"),
		inLua("a loop in an argument's __len", fuel, here, "game.take_numbers(setmetatable({}, { __len = "+forever+" }))"),
		inLua("finalizers that breed", fuel, here, "local mt = {} mt.__gc = function() setmetatable({}, mt) setmetatable({}, mt) end mt.__gc() while true do collectgarbage() end"),
		inLua("a pattern that backtracks", fuel, here, "pcall(string.find, ('a'):rep(60), ('a*'):rep(30) .. 'b')"),
		inLua("a deep pattern", raised, "pattern too complex", "string.find(('a'):rep(1000), ('a?'):rep(1000))"),
		inLua("a huge string.rep", memory, here, "pcall(string.rep, 'x', 1 << 30)"),
		inLua("an endless string.rep", fuel, here, "pcall(string.rep, '', 1 << 62)"),
		inLua("a string that doubles", memory, here, "local s = 'x' while true do pcall(function() s = s .. s end) end", little),
		inLua("tables without end", memory, here, "local t while true do pcall(function() t = { t } end) end", little),
		inLua("a list that claims to be huge", memory, here, "pcall(game.take_numbers, setmetatable({}, { __len = function() return (1 << 31) - 1 end }))"),
		inLua("one long string, many times over", memory, here, "local s, t = ('x'):rep(1 << 16), {} for i = 1, 1000 do t[i] = s end game.take_texts(t)", little),
		inLua("handles without end", runtime.CauseTable, here, "local t = {} while true do t[#t + 1] = game.token.new() end",
			func(a *attack) { a.limits = func(l *runtime.Limits) { l.Handles = 1000 } }),
		inLua("deep recursion", raised, "stack overflow", "local function f(a, b, c, d) return 1 + f() end f()"),
		inLua("recursion through pcall", raised, "stack overflow", "local function f() assert(pcall(f)) end f()"),
		inLua("recursion through gsub", raised, "stack overflow", "local function f() ('a'):gsub('.', f) end f()"),
		inLua("recursion through sort", raised, "stack overflow", "local function f() table.sort({ 1, 2 }, f) end f()"),
		inLua("recursion through an argument", raised, "stack overflow", "local t = {} game.take_shapes(setmetatable(t, { __len = function() game.take_shapes(t) end }))"),
		inLua("recursion through coroutines", raised, "stack overflow", "local function f() coroutine.wrap(f)() end f()"),
		inLua("recursion in a message handler", nil, "", "local function f() string.format('%s', setmetatable({}, { __tostring = f })) end xpcall(f, f)"),
		inLua("deep nesting in its source", runtime.RefusedInvalid, "main.lua:2: too many syntax levels", "return "+strings.Repeat("{(", 100_000)),
		inLua("deep nesting in load", raised, "too many syntax levels", "assert(load(('function f() '):rep(1000)))"),
		inLua("a binary chunk", raised, "attempt to load a binary chunk", `assert(load("\27Lua\x54\0", "x", "b"))`),
		inLua("a huge error", raised, "xxxx", "error(('x'):rep(1 << 10):rep(1 << 10))"),
		inLua("escapes in an error", raised, `\x1b`, `load("error('\\27[2J\\u{202E}')", "=\27[1m")()`),
		inLua("a flood of print", fuel, here, `while true do print("\27[2J\xff\r\n") end`),
		inLua("errors without end", raised, "10 errors", "error()", func(a *attack) {
			a.play = func(ctx context.Context, _ *arena, m *mod) (err error) {
				for !m.Stopped() {
					err = m.CallRun(ctx)
				}
				return err
			}
		}),
		inLua("a state too large to save", memory, "", "state = {} for i = 1, 2500 do state[i] = ('x'):rep(1000) .. i end", little, thenSave),
		inLua("a deep state", nil, "", "for _ = 1, 5000 do state = { state } end", thenSave),
		inLua("a state that shares its way to 2^60 tables", nil, "", "for _ = 1, 60 do state = { state, state } end", thenSave),
		inLua("require out of the folder", nil, "", `for _, name in ipairs { "../../secret", "..secret", "/secret", "..\\..\\secret", "own\0", "healthy:own", ":own", "main", "io" } do
			assert(not pcall(require, name), name) end`),
	}
}
