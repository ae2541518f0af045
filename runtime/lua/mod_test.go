package lua_test

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

func TestEventsTimersAndSettings(t *testing.T) {
	g := play(t, `
state = { kills = 0 }
local first = settings.number("factor")
function on_damage(hit) hit.amount = hit.amount * settings.number("factor") end
function on_killed(enemy)
  state.kills = state.kills + 1
  timers.after(2, "cheer", enemy)
end
function on_timer(name, tag) print(name, tag, state.kills) end
function on_setting(key) print(key, first, settings.number(key)) end`,
		"[settings.factor]", "default = 2.0")
	if hit, ok := town.EmitDamage(t.Context(), g, town.Hit{Enemy: 1, Amount: 4}); !ok || hit != (town.Hit{Enemy: 1, Amount: 8}) {
		t.Errorf("got %v, %v", hit, ok)
	}
	town.EmitKilled(t.Context(), g, 7)
	g.want()
	g.want("cheer 7 1")
	must.Do(g.Set(t.Context(), "m", "factor", "3"))
	g.want("factor 2.0 3.0")
}

func TestWhatAFilterReturns(t *testing.T) {
	g := play(t, `
function on_draft(text)
  if text == "veto" then return false end
  if text == "shout" then return text:upper() end
  if text == "true" then return true end
  if text == "wrong" then return {} end
  if text == "raise" then error("no") end
end`)
	for text, want := range map[string]string{"veto": "", "shout": "SHOUT", "true": "true", "nothing": "nothing", "wrong": "wrong", "raise": "raise"} {
		if got, ok := town.EmitDraft(t.Context(), g, text); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v", text, got, ok)
		}
	}
	wantText(t, g.step(), "on_draft: result: expected a string, got a table", "main.lua:7: no")
}

func TestAFilterThatFailsLeavesTheValueAndKeepsItsTimersWithItsState(t *testing.T) {
	g := play(t, `
function on_damage(hit)
  hit.amount, state = 0, { cooling = true }
  timers.after(2, "cooled", 0)
  error("oops")
end
function on_timer(name) print(name, state.cooling) end`)
	if hit, ok := town.EmitDamage(t.Context(), g, town.Hit{Amount: 4}); !ok || hit.Amount != 4 {
		t.Errorf("got %v, %v", hit, ok)
	}
	g.wantOne("oops")
	g.want("cooled true")
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		files filetree.Tree
		want  string
	}{
		"a syntax error":      {filetree.Tree{"m/main.lua": required + "\nx = = 1"}, "has a syntax error: main.lua:2: unexpected symbol near '='"},
		"one in a script":     {filetree.Tree{"m/main.lua": required, "m/scripts/a/b.lua": "\n\nif"}, "scripts/a/b.lua:3:"},
		"a missing export":    {filetree.Tree{"m/main.lua": "function setup() end"}, "does not define the function `bump`"},
		"a misspelt export":   {filetree.Tree{"m/main.lua": "function setup() end function bmup() end"}, "it has `bmup`: did you mean `bump`?"},
		"a misspelt start":    {filetree.Tree{"m/main.lua": "function setUp() end function bump() end"}, "did you mean `setup`?"},
		"one after an import": {filetree.Tree{"m/main.lua": "field.echo(1) function setup() end function Bump() end"}, "did you mean `bump`?"},
		"a local export":      {filetree.Tree{"m/main.lua": "local function bump() end"}, "its `bump` is `local`"},
		"one beside scripts":  {filetree.Tree{"m/main.lua": "local bump = function() end", "m/scripts/a.lua": ""}, "its `bump` is `local`"},
		"a hidden extension":  {filetree.Tree{"m/main.lua.txt": required}, "it has `main.lua.txt`, so rename that"},
		"one on a script":     {filetree.Tree{"m/main.lua": required, "m/scripts/a.lua.txt": ""}, "rename it to end in `.lua`"},
		"another name":        {filetree.Tree{"m/init.lua": required}, "it has `init.lua`, so rename that"},
		"no entry":            {filetree.Tree{"m/main.lua": required, "m/mod.toml": strings.Replace(manifest("m", "[sandbox]"), "entry", "# ", 1)}, "has `main.lua`, but its mod.toml has no `entry`"},
		"a binary chunk":      {filetree.Tree{"m/main.lua": "\x1bLuaT\x00"}, "is compiled, but a mod ships its source"},
		"an error at start":   {filetree.Tree{"m/main.lua": required + "\nerror('early')"}, "could not start: it raised an error (main.lua:2: early)"},
		"a loop at start":     {filetree.Tree{"m/main.lua": required + "\nwhile true do end"}, "could not start: it ran out of fuel in main chunk (main.lua:2)"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["m/mod.toml"] = cmp.Or(c.files["m/mod.toml"], manifest("m"))
			open(t, c.files).wantOne(c.want)
		})
	}
}

func TestTheStartMayBeLeftOut(t *testing.T) {
	open(t, filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": "function bump(n) return n + 1 end"}).wantBump(1, 2)
}

func TestAGameWithoutLua(t *testing.T) {
	host := must.Get(runtime.NewHost[any](runtime.API{Name: "bare"}, runtime.DefaultLimits()))
	defer host.Close()
	_, err := load(host, required)
	wantText(t, err, "mod `m` has the entry `main.lua`, but this game runs no `.lua` files")
}

func TestExportsThatAreDefinedIndirectly(t *testing.T) {
	for name, script := range map[string]string{
		"by a computed name": `_G["on_" .. "killed"] = print`,
		"after an import":    `field.echo(1) _G["on_" .. "killed"] = print`,
		"in setup":           `function setup() on_killed = print end`,
		"through _G, late":   `function setup() _G.on_killed = print end`,
		"computed, late":     `local function on(name, f) _ENV["on_" .. name] = f end function setup() on("killed", print) end`,
		"by a dependency":    `field.echo(1) require "base:listen"`,
		"by one, late":       `function setup() require("base:listen") end`,
	} {
		t.Run(name, func(t *testing.T) {
			g := open(t, filetree.Tree{
				"base/mod.toml": manifest("base"), "base/main.lua": "", "base/scripts/listen.lua": "on_killed = print",
				"m/mod.toml": manifest("m", "[dependencies]", `base = "1"`), "m/main.lua": required + script,
			})
			town.EmitKilled(t.Context(), g, 7)
			g.want("7")
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	script := required + "\nprint('é', #[[\na\nb]], select(2, pcall(function() error('x') end)))\n"
	crlf := strings.ReplaceAll(script, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		return must.Get(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf))
	}
	for name, file := range map[string]string{
		"a BOM": "\uFEFF" + script, "CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			open(t, filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": file}).want("é 3 main.lua:4: x")
			open(t, filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": "#!/bin/lua\nrequire 'a'", "m/scripts/a.lua": file}).want("é 3 scripts/a.lua:4: x")
		})
	}
}

func TestCommentsMayBeInACodePage(t *testing.T) {
	script := "-- Ren\xe9's mod\r\n--[==[ ]] \xa9\r\n\"]==] print('--', \"\\\"--\", [[--]], 1--[[\xe9]]-1) --[ \xe9\r\n" +
		"print(select(2, pcall(function() error('x') end)))\r\n" + required
	open(t, filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": script}).want(`-- "-- -- 0`, "main.lua:4: x")
}

func TestFilesThatWouldBeMisread(t *testing.T) {
	for script, want := range map[string]string{
		"name = 'tr\xe8s'":       "Notepad may call what it is ANSI",
		"-- \xe9\nx = '-- \xe9'": "line 2 is not UTF-8",
		"x = [=[]] -- \xe9]=]":   "line 1 is not UTF-8",
		"x\x00=\x001\x00":        "UTF-16 with no byte-order mark",
		"name = “a”":             "a curly quote",
		"name =\u00a0'a'":        "an invisible character",
	} {
		open(t, filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": script}).wantOne("main.lua", want)
	}
}

func TestRequire(t *testing.T) {
	g := open(t, filetree.Tree{
		"core/mod.toml": manifest("core"), "core/main.lua": "", "core/scripts/deep.lua": "return 'deep'",
		"base/mod.toml": manifest("base", "[dependencies]", `core = "1"`), "base/main.lua": "",
		"base/scripts/util.lua": "return require 'own' .. ' ' .. require 'core:deep'", "base/scripts/own.lua": "return 'base'",
		"m/mod.toml": manifest("m", "[dependencies]", `base = "1"`),
		"m/main.lua": required + `
print(require "a.b", require "a.b", require "own", require "base:util")
for _, name in ipairs { "core:deep", "../base/scripts/own", "main", "A.b", "loop" } do
  print((select(2, pcall(require, name))))
end`,
		"m/scripts/a/b.lua": "runs = (runs or 0) + 1 return ... .. runs", "m/scripts/own.lua": "", "m/scripts/loop.lua": "require 'loop'",
	})
	g.want("a.b1 a.b1 true base deep",
		"module 'core:deep' not found: 'core' is not a running mod in the [dependencies] of 'm'",
		`module '../base/scripts/own' not found: mod 'm' has no scripts////base/scripts/own.lua; write require "a.b" for scripts/a/b.lua`,
		"module 'main' not found: mod 'm' has no scripts/main.lua",
		"module 'A.b' not found: mod 'm' has no scripts/A/b.lua; did you mean 'a.b'?",
		"scripts/loop.lua:1: module 'loop' requires itself, directly or through another")

	key := g.SyncKey()
	g.rewrite("core/scripts/deep.lua", "return 'changed'")
	wantText(t, g.step(), "base changed")
	if g.SyncKey() == key {
		t.Error("the sync key does not cover scripts")
	}
}

func TestADependencysInterface(t *testing.T) {
	g := open(t, filetree.Tree{
		"lib/mod.toml": strings.Replace(manifest("lib"), "main.lua", "lib.wasm", 1), "lib/lib.wasm": string(town.Puppet{Library: true}.Component()),
		"m/mod.toml": manifest("m", "[dependencies]", `lib = "1"`),
		"m/main.lua": required + "function bump(n) return tally.add(n) end",
	})
	g.want()
	g.wantBump(3, 103)
}

func TestScriptsArePacked(t *testing.T) {
	dir := filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": required + "print(require 'a.b')", "m/scripts/a/b.lua": "return 'packed'"}.Write(t.TempDir())
	source := must.Get(runtime.ReadFolder(dir+"/m", runtime.DefaultLimits()))
	var zip bytes.Buffer
	must.Do(archive.Write(&zip, source))
	g := open(t, filetree.Tree{"m.pfxmod": zip.String()})
	g.want("packed")
	if g.mod().Package().Fingerprint() != source.Fingerprint() {
		t.Error("the package has another fingerprint than its folder")
	}
}

func TestSavingAScriptChangesTheGame(t *testing.T) {
	g := open(t, filetree.Tree{
		"m/mod.toml": manifest("m"), "m/scripts/step.lua": "return 1",
		"m/main.lua": required + "state = { n = 0 } function bump() state.n = state.n + require 'step' return state.n end",
	}, func(c *manager.Config) { c.Watch = true })
	g.wantBump(0, 1)
	// By a rename, or the watcher might see the empty file, which is a script too.
	must.Do(os.Rename(filetree.Tree{"step.lua": "return 10"}.Write(t.TempDir())+"/step.lua", g.dir+"/m/scripts/step.lua"))
	for deadline := time.Now().Add(time.Minute); len(g.step()) == 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	g.wantBump(0, 11)
}

func TestPermissions(t *testing.T) {
	const script = "function bump(n) local ok, got = pcall(field.trade, n) if ok then return got end print(got) return 0 end"
	g := play(t, script)
	g.wantBump(1, 0)
	g.want("field.trade: it needs the permission `trade`, which the [sandbox] table of mod.toml does not declare")

	g = play(t, script, "[sandbox]", `optional-permissions = ["trade"]`)
	g.wantBump(1, 0)
	g.want("field.trade: the mod does not hold the permission `trade`")
	must.Do(g.Grant(t.Context(), "m", "trade"))
	g.step()
	g.wantBump(1, 2)

	play(t, "print(pcall(field.meddle, 1)) print(field.echo(1))", "local = true").
		want("false field.meddle: the mod is local, and the game has not marked this `@local`", "1")
}

func TestAnErrorEndsOnlyItsCall(t *testing.T) {
	g := play(t, `
local calls = 0
local function check(n) if n == 0 then error("zero") end end
function bump(n)
  calls = calls + 1
  check(n)
  return calls
end`)
	_, err := g.bump(0)
	failed, ok := errors.AsType[*runtime.ModError](err)
	if !ok || failed.Cause != runtime.CauseScript || failed.At.String() != "check (main.lua:3)" {
		t.Fatalf("got %v", err)
	}
	wantText(t, err, "raised an error (main.lua:3: zero)", "that ends only this call", "stack traceback:", "main.lua:6: in function 'bump'")
	g.wantBump(1, 2)
	g.wantOne("main.lua:3: zero", "that ends only that call")

	fail := func(times int) {
		for range times {
			if _, err := g.bump(0); !errors.Is(err, runtime.CauseScript) {
				t.Fatal(err)
			}
		}
	}
	fail(8)
	for range 3600 {
		g.step()
	}
	fail(9)
	g.wantBump(1, 20)
	g.step()
	fail(1)
	g.wantOne("raised 10 errors within 3600 ticks (main.lua:3: zero)", "disabled for this run")
	if g.step(); len(slices.Collect(g.Running())) > 0 {
		t.Error("the mod runs on")
	}
}

func TestAnErrorThatIsNotText(t *testing.T) {
	for raised, want := range map[string]string{
		`nil`: "(the error is nil)",
		`{}`:  "(the error is a table)",
		`{ 404, message = "there is no unit of that name in any of the armies" }`: `(the error is a table with [1] = 404, message = "there is no unit of that name in any of the armies")`,
		`{ 1, 2, 3, 4, 5, 6, 7, {}, 9 }`:                                          "[7] = 7, [8] = a table)",
		`setmetatable({ 1 }, { __tostring = function() return "told" end })`:      "(told)",
	} {
		_, err := play(t, "function bump() error("+raised+") end").bump(0)
		wantText(t, err, want)
	}
}

func TestAStopHasItsLine(t *testing.T) {
	for name, c := range map[string]struct {
		body  string
		cause runtime.Cause
		want  string
	}{
		"while":     {"local a = 1\nwhile true do a = a + 1 end", runtime.CauseFuel, "bump (main.lua:3)"},
		"for":       {"local a = 1\n\nfor i = 1, 1e18 do end", runtime.CauseFuel, "bump (main.lua:4)"},
		"far down":  {strings.Repeat("x = 1\n", 500) + "while true do end", runtime.CauseFuel, "bump (main.lua:502)"},
		"pcall":     {"local function spin()\nwhile true do end\nend\nwhile true do pcall(spin) end", runtime.CauseFuel, "spin (main.lua:3)\n  1: bump (main.lua:5)"},
		"coroutine": {"coroutine.wrap(function()\nwhile true do end\nend)()", runtime.CauseFuel, "function (main.lua:3)\n  1: bump (main.lua:4)"},
		"memory":    {"\npcall(string.rep, 'x', 1e8)", runtime.CauseMemory, "bump (main.lua:3)"},
		"an import": {"\npcall(settings.number, 'none')", runtime.CauseError, "bump (main.lua:3)"},
	} {
		t.Run(name, func(t *testing.T) {
			g := play(t, "function bump()\n"+c.body+"\nend")
			m := g.mod()
			_, err := g.bump(0)
			if stop, _ := errors.AsType[*runtime.ModError](err); !errors.Is(err, c.cause) || !m.Stopped() || stop.Backtrace.String() != "  0: "+c.want {
				t.Fatalf("got %v\n%v", err, stop.Backtrace)
			}
			g.wantOne("it has been restarted")
		})
	}
}

func TestGarbageIsCollectedBeforeTheCap(t *testing.T) {
	g := play(t, `
collectgarbage("stop")
local piece = ("x"):rep(1000)
function bump() return #piece:rep(2000) end`)
	for range 20 {
		g.wantBump(0, 2_000_000)
	}
}

func TestTheLibrary(t *testing.T) {
	play(t, `
local function keys(t)
  local all = {}
  for k in pairs(t) do all[#all + 1] = k end
  table.sort(all)
  return table.concat(all, " ")
end
print(keys(os), keys(debug), io, package, dofile, loadfile, string.dump)
print(load("\27Lua"))
print(os.date("!%F %T"), os.clock(), os.clock())
print("two\nlines", "\xff")
warn("a ", "warning")
print(pcall(function() local function f(a, b, c, d, e, g, h, i) return 1 + f() end f() end))`).want(
		"clock date difftime time traceback nil nil nil nil nil",
		"nil attempt to load a binary chunk (mode is 't')",
		"2000-01-01 00:00:00 3e-06 4e-06",
		"two", "lines \\xff", "a warning", "false main.lua:13: stack overflow")
}

func TestAHandlerThatWouldNeverBeCalledHasAWarning(t *testing.T) {
	for script, want := range map[string]string{
		"function on_kiled() end":        "defines `on_kiled`, which the game never calls; did you mean `on_killed`?",
		"function onDamage() end":        "did you mean `on_damage`?",
		"local function on_timer() end":  "`local` function `on_timer`",
		"local on_said = function() end": "`local` function `on_said`",
		"local state = { kills = 0 }":    "`local state`, which is not saved",
	} {
		play(t, "\n"+script).wantOne(want)
	}
	play(t, "\nlocal function on_killed() end\n_G.on_killed = on_killed\nstate = {}\nlocal state = state\nfunction once() end").want()
	play(t, "\nfunction on_killed() end\nfunction on_filled() end\nlocal function on_ground() end").want()
}
