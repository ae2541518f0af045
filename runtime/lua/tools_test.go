package lua_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"github.com/pfx-mod/pfx/internal/testing/filetree"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/profile"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func TestAProfileIsByLuaFunction(t *testing.T) {
	host := must.Get(runtime.NewHost[any](*guest.World("export run: func();"), runtime.DefaultLimits(), runtime.WithProfiling()))
	defer host.Close()
	host.Use(lua.New())
	m := start(t, host, `
local function light() for _ = 1, 100 do end end
local heavy = function() for _ = 1, 1000 do end end
local function tail() return heavy() end
function run()
  for _ = 1, 5 do light() tail() end
  for _ = 1, 20000 do end
end`)
	p := must.Get(profile.Start(m))
	must.Get(m.Call(t.Context(), "run"))
	var out bytes.Buffer
	must.Do(p.Write(&out))
	calls, fuel, total := map[string]int64{}, map[string]int64{}, int64(0)
	for _, s := range must.Get(pprof.Parse(&out)).Sample {
		name := s.Location[0].Line[0].Function.Name
		calls[name], fuel[name], total = calls[name]+s.Value[0], fuel[name]+s.Value[1], total+s.Value[1]
	}
	const light, heavy, run = "light main.lua:2", "heavy main.lua:3", "run main.lua:5"
	if diff := cmp.Diff(map[string]int64{profile.Boundary: 0, light: 5, heavy: 5, "tail main.lua:4": 5, run: 1}, calls); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	if uint64(total) != m.FuelUsed() || fuel[heavy]/fuel[light] != 9 || (fuel[run]+fuel[heavy]/2)/fuel[heavy] != 4 {
		t.Errorf("the call used %d fuel, and the profile has %v", m.FuelUsed(), fuel)
	}
}

func TestARecordingHasAllThatAScriptNeeds(t *testing.T) {
	dir := filetree.Tree{
		"lib/mod.toml": strings.Replace(manifest("lib"), "main.lua", "lib.wasm", 1), "lib/lib.wasm": string(town.Puppet{Library: true}.Component()),
		"base/mod.toml": manifest("base"), "base/main.lua": "timers.every(900, '', 0) on_timer = print", "base/scripts/util.lua": "return 5",
		"m/mod.toml": manifest("m", "[dependencies]", `base = "1"`, `lib = "1"`, "[sandbox]", `optional-permissions = ["trade"]`),
		"m/main.lua": `
function setup() state = { n = require "base:util" } timers.every(900, "tick", 0) end
function on_timer() error("late") end
function bump(n) print(pcall(field.trade, 1)) return tally.add(n) + state.n end`,
	}.Write(t.TempDir())
	var tape, passive bytes.Buffer
	mods := must.Get(manager.Open(t.Context(), townHost(), town.Start, func(m *runtime.Mod) *player {
		if to := map[string]*bytes.Buffer{"m": &tape, "base": &passive}[m.ID()]; to != nil {
			must.Get(record.Start(m, to))
		}
		return newPlayer(m)
	}, manager.Config{Dirs: []string{dir}}))
	g := &game{mods, t, dir}
	for range 12 * 900 { // which is more errors than ten, but not within a minute
		g.step()
	}
	var s snapshot.Snapshot
	must.Do(errors.Join(s.TakeSet(mods), s.RestoreSet(mods)))
	g.wantBump(1, 106)
	must.Do(mods.Close())

	if interpreter := len(must.Get(os.ReadFile("lua.wasm"))); tape.Len() > 2*interpreter {
		t.Errorf("the recording has %d bytes, and the interpreter %d", tape.Len(), interpreter)
	}
	if r := must.Get(replay.Run(t.Context(), &passive, dir+"/base", replay.Options{})); r.Difference != nil || r.Calls < 12 {
		t.Error(r)
	}
	must.Do(errors.Join(os.RemoveAll(dir+"/base"), os.RemoveAll(dir+"/lib")))
	if r := must.Get(replay.Run(t.Context(), &tape, dir+"/m", replay.Options{})); r.Difference != nil || r.Rebuilt || r.Calls < 14 || r.Fault != nil {
		t.Error(r)
	}
}

func TestAReplayOutlivesTheErrorsThatItsScriptDid(t *testing.T) {
	folder := func(condition string) string {
		return filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": required + "function bump(n) assert(" + condition + ") return n end"}.Write(t.TempDir())
	}
	dir := folder("n > 1")
	var tape bytes.Buffer
	g := &game{t: t, Manager: must.Get(manager.Open(t.Context(), townHost(), town.Start, func(m *runtime.Mod) *player {
		must.Get(record.Start(m, &tape))
		return newPlayer(m)
	}, manager.Config{Dirs: []string{dir}}))}
	defer g.Close()
	replayAfter := func(dir string, bumps ...uint32) *replay.Report {
		for _, n := range bumps {
			_, _ = g.bump(n) // the recording has what came of it
		}
		return must.Get(replay.Run(t.Context(), bytes.NewReader(tape.Bytes()), dir+"/m", replay.Options{}))
	}
	if r := replayAfter(dir, 0, 2, 1); r.Fault != nil || r.Difference != nil || len(r.Errors) != 2 {
		t.Errorf("with two errors: %v", r)
	}
	if r := replayAfter(folder("n > 0")); !r.Fixed() {
		t.Errorf("with the second mended: %v", r)
	}
	if r := replayAfter(dir, make([]uint32, 8)...); r.Fault == nil || r.Difference != nil || len(r.Errors) != 9 {
		t.Errorf("with the ten that disable it: %v", r)
	}
}

func TestAStoredSnapshot(t *testing.T) {
	files := filetree.Tree{"m/mod.toml": manifest("m"), "m/main.lua": required + "function bump(n) assert(n > 0) return n end", "n/mod.toml": manifest("n"), "n/main.lua": required}
	g := open(t, files)
	for range 9 {
		_, err := g.bump(0)
		wantText(t, err, "assertion failed")
	}
	var s snapshot.Snapshot
	var stored bytes.Buffer
	must.Do(s.TakeSet(g))
	must.Get(s.WriteTo(&stored))
	interpreter := must.Get(os.ReadFile("lua.wasm"))
	if n := bytes.Count(stored.Bytes(), interpreter); n != 1 {
		t.Errorf("the snapshot has the interpreter %d times", n)
	}

	g = open(t, files)
	must.Do(must.Get(snapshot.Read(&stored, 1<<20)).RestoreSet(g))
	_, err := g.bump(0)
	wantText(t, err, "raised 10 errors")

	in := func(world string) *runtime.Mod { return start(t, hostFor(t, guest.World(world), nil), required) }
	must.Do(s.Take(in("import b: func();")))
	wantText(t, s.Restore(in("import a: func(); import b: func();")), "had other functions to call")
}

func TestScriptsPrintWhatTheyDoOnNativeLua(t *testing.T) {
	testenv.Slow(t)
	limits := runtime.GameLimits()
	limits.Log = runtime.LogLimits{LinesPerTick: 4000, LineBytes: 4000}
	host := must.Get(runtime.NewHost[any](runtime.API{Name: "bare"}, limits))
	defer host.Close()
	host.Use(lua.New())
	scripts := must.Get(filepath.Glob("testdata/native/*.lua"))
	if len(scripts) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range scripts {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script := string(must.Get(os.ReadFile(path)))
			native := exec.Command(testenv.Tool(t, "lua5.4"), "main.lua")
			native.Dir, native.Env = filetree.Tree{"main.lua": script}.Write(t.TempDir()), []string{"TZ=UTC"}
			spaced := strings.NewReplacer("\t", " ", `\t`, " ").Replace
			want, got := string(must.Get(native.Output())), strings.Join(start(t, host, script).TakeLog(), "\n")+"\n"
			if diff := cmp.Diff(spaced(want), spaced(got)); diff != "" {
				t.Errorf("lua5.4 (-) and pfx (+):\n%s", diff)
			}
		})
	}
}
