package manager_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/store"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func TestOpenFindsEveryKindOfMod(t *testing.T) {
	g := newGame(t).add("app", user, needs("lib = '1'")).zip("lib.zip", "lib", library).add("broken", plain, "colour = 1")
	put(filepath.Join(g.dir, "paint", "mod.toml"), []byte("id = 'paint'\nversion = '1.0.0'\napi = '0.1.0'\n[layer]\nfiles = []\n[about]\nname = 'Fresh paint'"))
	install(t, g, write(t.TempDir(), "installed", plain))
	own := t.TempDir()
	write(own, "builtin", plain)
	put(filepath.Join(own, "zebra.wasm"), plain.Component())
	g.config.Embedded = must.Get(fs.Sub(os.DirFS(own), "."))
	g.config.Modules = []live.File{{ID: "zebra", Path: filepath.Join(own, "zebra.wasm")}}
	g.config.Entries = []packages.Entry{must.Get(packages.Open(write(t.TempDir(), "single", plain), g.host.Limits()))}

	notices := g.open().step("broken refused, zebra started, builtin started, installed started, lib started, app started, paint started, single started")
	says(t, notices[0], "mod `broken` (", "`colour` is not a known key")
	equal(t, "the order", g.order(), "zebra builtin installed lib app single")
	g.wantList("zebra builtin broken:refused installed lib app paint single")
	equal(t, "the names", g.row("paint").Name+", "+g.row("app").Name, "Fresh paint, app")
	if _, err := os.Stat(g.config.Home); err == nil {
		t.Error("Home was made before there was anything to keep")
	}
}

func install(t *testing.T, g *game, folder string) {
	t.Helper()
	e := must.Get(packages.Open(folder, g.host.Limits()))
	must.Get(store.New(g.dir, g.host.Limits()).Install(g.ctx, store.Order{Packages: []packages.Entry{e}}))
}

func TestTheGamesMistakesAreErrors(t *testing.T) {
	g := newGame(t).add("a", plain)
	unlinked := must.Get(runtime.NewHost[*town.Game](town.API, runtime.GameLimits()))
	defer unlinked.Close()
	_, err := manager.Open(g.ctx, unlinked, town.Start, nil, manager.Config{})
	says(t, err, "has not registered it")
	_, err = manager.Open(g.ctx, g.host, play.Start, nil, g.config)
	says(t, err, "not made with these bindings")
	_, err = manager.Open(g.ctx, g.host, town.Start, nil, manager.Config{Dirs: []string{filepath.Join(g.dir, "a", "mod.toml")}})
	says(t, err, "is a file")
	_, err = manager.Open(g.ctx, g.host, town.Start, nil, manager.Config{Embedded: fstest.MapFS{"a/mod.toml": {}}})
	says(t, err, "embedded folder a", "`id` is missing")
}

func TestChoicesGoInAtTheNextStepAndAreKept(t *testing.T) {
	g := newGame(t).add("a c", plain).add("lib", library).add("b", user, needs("lib = '1'")).start()
	g.bump("b", 7)
	must.Do(g.Move(g.ctx, "c", 0))
	must.Do(g.Enable(g.ctx, "lib", false))
	equal(t, "the order before the step", g.order(), "a c lib b")
	g.step("b refused, b removed, lib removed")
	g.wantList("c a lib:off b:refused")
	says(t, g.row("b").Reason, "needs `lib` ^1, which is turned off")
	equal(t, "what the game was to forget", g.forgotten, []string{"b", "lib"})
	g.another().open().wantList("c a lib:off b:refused")

	must.Do(g.Enable(g.ctx, "lib", true))
	must.Do(g.Move(g.ctx, "b", 0))
	g.step("lib started, b started")
	equal(t, "the order", g.order(), "lib b c a")
	g.wantTotal("b", 7)

	says(t, g.Enable(g.ctx, "libb", true), "no mod `libb`; did you mean `lib`?")
	says(t, g.Move(g.ctx, "a", 4), "place 4 in a list of 4")
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	if err := g.Enable(ended, "a", false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	g.rescan("")
}

func TestOffAndOnAgainBeforeAStepChangesNothing(t *testing.T) {
	g := newGame(t).add("a", town.Puppet{Lacks: "save"}).start()
	g.bump("a", 7)
	must.Do(g.Enable(g.ctx, "a", false))
	must.Do(g.Enable(g.ctx, "a", true))
	g.step("")
	g.wantTotal("a", 7)
}

func TestAModThatIsOffStaysOffAsItChanges(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	must.Do(g.Enable(g.ctx, "a", false))
	g.step("a removed")
	g.add("a@1.1.0", plain).rescan("")
	g.add("a", plain, "broken").rescan("")
	g.wantList("a:off")
	if g.IsEmpty() || g.Played() == g.Fingerprint() {
		t.Error("the run counts as unmodded")
	}
}

// A census is an extension that notes the mods that are loaded.
type census struct {
	sync.Mutex
	ids []string
}

func (*census) Tables() []string { return nil }

func (c *census) Admit(m *runtime.Candidate) error {
	c.Lock()
	defer c.Unlock()
	c.ids = append(c.ids, m.Manifest().ID)
	return nil
}

func TestOnlyWhatHasChangedIsLoaded(t *testing.T) {
	g, loaded := newGame(t), &census{}
	for i := range 200 {
		g.add(fmt.Sprint("m", i), plain)
	}
	g.host.Use(loaded)
	g.add("late", plain).add("bad", town.Puppet{Lacks: "bump"}).open().Step(g.ctx)
	must.Do(g.Enable(g.ctx, "late", false))
	g.step("late removed")
	loaded.ids = nil
	must.Do(g.Enable(g.ctx, "late", true))
	must.Do(g.Move(g.ctx, "m7", 0))
	g.step("late started")
	equal(t, "the mods that were loaded", loaded.ids, []string{"late"})
}

func TestTheLastGoodBuildStays(t *testing.T) {
	g := newGame(t).add("lib", library).add("app", user, needs("lib = '1'")).start()
	g.bump("lib", 5)
	for _, spoil := range []func(){
		func() { g.add("lib@1.0.1", library, "what") },
		func() { g.add("lib@1.0.2", library, needs("absent = '1'")) },
		func() { g.add("lib@1.0.3", library); put(filepath.Join(g.dir, "lib", "mod.wasm"), nil) },
	} {
		spoil()
		g.rescan("lib refused")
		g.rescan("")
		g.wantList("lib app")
		says(t, g.row("lib").Reason, "is on its last good build, since the new one")
	}
	g.add("app@1.1.0", user, needs("lib = '1'")).rescan("app swapped")
	says(t, g.add("lib@1.1.0", library).rescan("lib swapped")[0], "mod `lib` was swapped and kept its state (4 bytes")
	g.wantTotal("lib", 5)
}

func TestADependencyOutOfRangeTakesItsUsersOut(t *testing.T) {
	g := newGame(t).add("lib", library).add("app", user, needs("lib = '1'")).start()
	g.bump("app", 5)
	g.add("lib@2.0.0", library).rescan("app refused, app removed, lib swapped")
	g.add("app@2.0.0", user, needs("lib = '2'")).rescan("app started")
	g.wantTotal("app", 5)
}

func TestABuildThatFailsToStartLeavesWithItsState(t *testing.T) {
	g := newGame(t).add("lib", library).add("app", user, needs("lib = '1'")).start()
	g.bump("lib", 3)
	g.bump("app", 5)
	g.on("lib", town.Setup, town.Log, town.Trap).add("lib@1.1.0", library).rescan("lib logged, lib stopped, app removed, app stopped")
	g.wantList("lib:stopped app:stopped")
	says(t, g.row("app").Reason, "needs mod `lib`, which is not running")
	g.steps(3)
	g.on("lib", town.Setup).add("lib@1.2.0", library).rescan("lib started, app started")
	g.wantTotal("lib", 3)
	g.wantTotal("app", 5)
}

func TestStartComesBeforeRestoreByEveryRoute(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Setup).on("a", town.RestoringFrom).on("a", town.Restore).start()
	const calls = "a:0 a:1 a:4" // setup, the version that wrote the state, and its length
	saved := g.save()
	g.wantHeard(calls, func() { g.add("a@2.0.0", plain).rescan("a swapped") })
	g.wantHeard(calls, func() { g.load(saved) })
	g.crash("a")
	g.wantHeard("a:0 a:2 a:4", func() { g.step("a restarted") })
	equal(t, "what the game was to forget", g.forgotten, []string{"a", "a", "a"})
}

func TestLaterStartsHaveTheValuesOfOpen(t *testing.T) {
	type key string
	g := newGame(t).add("a", plain)
	var seen []string
	g.on("a", town.Setup, town.Do(func(ctx context.Context) {
		seen = append(seen, fmt.Sprint(ctx.Value(key("phase")), ctx.Value(key("frame"))))
	}))
	g.ctx = context.WithValue(t.Context(), key("phase"), "setup ")
	g.start()
	g.ctx = context.WithValue(context.WithValue(t.Context(), key("phase"), "play "), key("frame"), "7")
	g.add("a@2.0.0", plain).rescan("a swapped")
	equal(t, "the values", seen, []string{"setup <nil>", "setup 7"})
}

func TestOneFaultIsOneNotice(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	for range 9 {
		g.crash("a")
		says(t, g.step("a restarted")[0], "mod `a` trapped (", "; it has been restarted")
	}
	g.crash("a")
	says(t, g.step("a stopped")[0], "after 10 faults it is disabled")
	g.steps(2)
	g.wantList("a:stopped")
	equal(t, "the times that the game was to forget", len(g.forgotten), 10)

	g.add("a@1.0.1", plain).rescan("a swapped")
	g.crash("a")
	g.add("a@1.0.2", plain).rescan("a restarted, a swapped")
}

func TestALibrarysFaultCountsAgainstItsCaller(t *testing.T) {
	g := newGame(t).add("lib", library).add("buggy steady", user, needs("lib = '1'"))
	g.with("lib", town.Tally, func(c town.Cue) []town.Action {
		if c.Arg == 0 {
			return []town.Action{town.Trap}
		}
		return []town.Action{town.Return(c.Arg)}
	})
	g.config.Faults = faults.Policy{Faults: 3}
	g.start().do("steady", town.Ask(5))
	for _, outcome := range []string{"restarted", "restarted", "stopped"} {
		_, _ = g.doing("buggy", town.Ask(0))
		g.wantList("lib:stopped buggy:stopped steady:held")
		says(t, g.row("steady").Reason, "is waiting for `lib`")
		g.step("lib restarted, buggy " + outcome)
	}
	equal(t, "the steady mod's total", g.do("steady", town.Ask(5)), 10)
}

func TestGrants(t *testing.T) {
	g := newGame(t).add("banker", trader, trading).add("shy", trader, "[sandbox]\noptional-permissions = ['trade']")
	asked := g.open().step("banker asked, shy started")[0]
	equal(t, "what is asked for", asked.Permissions[0].Name, "trade")
	g.wantList("banker:asking shy")
	says(t, g.Grant(g.ctx, "banker", "trad"), "does not declare the permission `trad`; did you mean `trade`?")

	g.do("shy", town.Request)
	g.step("shy asked")
	before := g.SyncKey()
	must.Do(g.Grant(g.ctx, "banker"))
	must.Do(g.Grant(g.ctx, "shy", "trade"))
	equal(t, "the key before the step", g.SyncKey(), before)
	g.step("banker started")
	g.do("shy", town.Ask(1))
	equal(t, "whether the row has it granted", g.row("shy").Permissions[0].Granted, true)
	g.another().start().wantList("banker shy")

	must.Do(g.Revoke(g.ctx, "banker"))
	g.do("banker", town.Ask(1)) // it holds until the step
	g.step("banker asked, banker removed")
}

func TestAStrangerGetsNothingOfAModWhoseIdItTakes(t *testing.T) {
	g := newGame(t).zip("stats.zip", "stats", plain, setting).start()
	must.Do(g.Set(g.ctx, "stats", "n", "9"))
	g.step("")
	g.bump("stats", 1234)
	saved := g.save()

	g.remove("stats.zip").zip("free-skins.zip", "stats@9.0.0", plain, setting).rescan("stats removed, stats started")
	equal(t, "the stranger's state and setting", g.do("stats", town.AddSetting), 2)
	equal(t, "the report", g.load(saved), manager.Report{Added: []string{"stats"}, Removed: []string{"stats"}})
	g.wantTotal("stats", 0)

	saved = g.save()
	g.remove("free-skins.zip").zip("stats-1.1.0.zip", "stats@1.1.0", plain, setting).rescan("stats removed, stats started")
	g.load(saved)
	equal(t, "the update's state and setting", g.do("stats", town.AddSetting), 1234+9)
}

func TestADamagedFileIsSetAsideAndLosesNothingElse(t *testing.T) {
	g := newGame(t).add("a", plain).add("banker", trader, trading)
	g.open().Step(g.ctx)
	must.Do(g.Grant(g.ctx, "banker"))
	must.Do(g.Enable(g.ctx, "a", false))
	choices := filepath.Join(g.config.Home, "mods.json")
	good := must.Get(os.ReadFile(choices))

	put(choices, good[:len(good)/2])
	says(t, g.another().open().step("warning, a started, banker started")[0], "mods.json is damaged", "it is now mods.json.damaged-1")
	equal(t, "what was set aside", must.Get(os.ReadFile(choices+".damaged-1")), good[:len(good)/2])

	later := []byte(`{"version": 2, "profiles": []}`)
	put(choices, later)
	g = g.another()
	says(t, g.open().step("warning, a started, banker started")[0], "is of version 2")
	says(t, g.Enable(g.ctx, "a", false), "holds only for this run")
	g.step("a removed")
	equal(t, "the later version's file", must.Get(os.ReadFile(choices)), later)
}

func TestTheSampleOfTheChoicesOpens(t *testing.T) {
	sample := string(must.Get(os.ReadFile("testdata/mods-v1.json")))
	byHand := "\uFEFF" + strings.NewReplacer("\n", "\r\n", `"7"`, "7").Replace(sample)
	for _, text := range []string{sample, byHand, must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample))} {
		g := newGame(t)
		g.dir = filepath.Join(g.config.Home, "..", "mods")
		g.add("a b", plain).add("c", plain, setting).config.Dirs = []string{g.dir}
		put(filepath.Join(g.config.Home, "mods.json"), []byte(text))
		g.start().wantList("c a:off b")
		equal(t, "the setting", g.do("c", town.AddSetting), 7)
	}
}

func TestAModThatIsAwayKeepsItsPlace(t *testing.T) {
	g := newGame(t).add("a b c d", plain).start()
	must.Do(g.Move(g.ctx, "c", 0))
	g.remove("c").rescan("c removed")
	must.Do(g.Move(g.ctx, "d", 0))
	g.add("c", plain).rescan("c started")
	g.wantList("c d a b")
}

func TestLayersFollowTheOrder(t *testing.T) {
	g := newGame(t)
	for _, id := range []string{"a", "b"} {
		put(filepath.Join(write(g.dir, id, plain, "[layer]"), "assets", "layer.toml"), []byte("winner = '"+id+"'"))
	}
	var winners []string
	g.config.Layers = func(list []*layers.Layer) {
		field, _ := layers.Compose(list...).Field("winner")
		winners = append(winners, field.Layer)
	}
	g.on("a", town.Setup, town.Do(func(context.Context) { equal(t, "the layers at the first start", len(winners), 1) })).start().steps(2)
	must.Do(g.Move(g.ctx, "b", 0))
	g.step("")
	g.add("c", plain).rescan("c started")
	equal(t, "the winners", winners, []string{"b", "a"})
}

func TestALineup(t *testing.T) {
	server := newGame(t).add("a", plain, setting).add("lib", library).add("b", user, needs("lib = '1'")).add("banker", trader, trading).add("admin", town.Puppet{Lacks: "on-damage"}, local)
	server.open()
	must.Do(errors.Join(server.Grant(server.ctx, "banker"), server.Set(server.ctx, "a", "n", "7"), server.Move(server.ctx, "a", 4)))
	server.Step(server.ctx)

	client := newGame(t).add("a", plain, setting).add("lib@1.0.1", library).add("banker", trader, trading).add("cheat", plain).add("hud", town.Puppet{Lacks: "on-damage"}, local)
	client.open()
	must.Do(client.Enable(client.ctx, "a", false))
	home := must.Get(os.ReadFile(filepath.Join(client.config.Home, "mods.json")))
	client = client.another()
	must.Do(json.Unmarshal(must.Get(json.Marshal(server.Lineup())), &client.config.Lineup))
	client.open().Step(client.ctx)
	client.wantList("banker:asking lib:missing b:missing a cheat:off hud")
	says(t, client.row("lib").Reason, "the lineup needs")
	says(t, client.row("b").Reason, "the lineup needs")
	says(t, client.Enable(client.ctx, "cheat", true), "the lineup decides")

	must.Do(client.Grant(client.ctx, "banker"))
	client.zip("lib.zip", "lib", library).add("b", user, needs("lib = '1'")).rescan("banker started, lib started, b started")
	equal(t, "the key", client.SyncKey(), server.SyncKey())
	equal(t, "the setting", client.do("a", town.AddSetting), 7)
	equal(t, "the player's own choices", must.Get(os.ReadFile(filepath.Join(client.config.Home, "mods.json"))), home)
}

func TestALock(t *testing.T) {
	g := newGame(t).add("a b", plain).start()
	g = func() *game {
		locked := g.another()
		locked.config.Lock = new(must.Get(packages.LockOf(g)))
		return locked
	}()
	g.add("b@1.0.1 c", plain).open().Step(g.ctx)
	g.wantList("a b:missing c:refused")
	g.add("a@1.0.1", plain).add("b", plain).rescan("a refused, b started")
	equal(t, "the version that runs", g.mod("a").Package().Manifest().Version, "1.0.0")
}

func TestLocalMods(t *testing.T) {
	hud := town.Puppet{Lacks: "on-damage"}
	alone := newGame(t).add("lib", library).start()
	g := newGame(t).add("lib", library).add("hud", town.Puppet{Lacks: "on-damage", Library: true}, local).
		add("addon", town.Puppet{Lacks: "on-damage", Asks: "tally"}, local, needs("hud = '1'")).
		add("meddler", town.Puppet{Lacks: "on-damage", Asks: "meddle"}, local).
		add("filter", plain, local).
		add("caller", town.Puppet{Lacks: "on-damage", Asks: "tally"}, local, needs("lib = '1'")).
		add("painter", hud, local, "[layer]\nfiles = []").
		add("user", plain, needs("hud = '1'")).open()
	for id, why := range map[string]string{
		"meddler": "has not marked `@local`", "filter": "cannot filter `on-damage`", "caller": "cannot call",
		"painter": "must have the band `personal-override`", "user": "cannot depend on one player's own",
	} {
		says(t, g.row(id).Reason, why)
	}
	equal(t, "the order", g.order(), "hud addon lib")
	equal(t, "the key", g.SyncKey(), alone.SyncKey())

	var s snapshot.Snapshot
	must.Do(s.TakeSet(g))
	g.bump("hud", 3)
	must.Do(errors.Join(s.RestoreSet(g), s.RestoreSet(alone)))
	g.wantTotal("hud", 3)
}

func TestWatch(t *testing.T) {
	t.Parallel()
	g := newGame(t).add("a", plain)
	g.config.Watch = true
	g.start().bump("a", 5)
	await := func(id string, kind manager.Kind) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
			if slices.ContainsFunc(g.Step(g.ctx), func(n manager.Notice) bool { return n.ID == id && n.Kind == kind }) {
				return
			}
		}
		t.Fatalf("%s %s never came", id, kind)
	}
	g.add("a@1.1.0", plain)
	await("a", manager.NoticeSwapped)
	g.zip("lib-1.0.0.zip", "lib", library)
	await("lib", manager.NoticeStarted)
	newer := g.packed("lib@1.1.0", library) // beforehand, so that the mod is gone for less than its grace
	put(filepath.Join(g.remove("lib-1.0.0.zip").dir, "lib-1.1.0.zip"), newer)
	await("lib", manager.NoticeSwapped)
	install(t, g, write(t.TempDir(), "installed", plain))
	await("installed", manager.NoticeStarted)
	g.wantTotal("a", 5)
	g.remove("a")
	await("a", manager.NoticeRemoved)
}

func TestChoicesAreSafeBesideAStep(t *testing.T) {
	g := newGame(t).add("a b c", plain, setting)
	g.config.Home = ""
	g.start()
	var wg sync.WaitGroup
	for _, id := range []string{"a", "b"} {
		wg.Go(func() {
			for i := range 20 {
				must.Do(errors.Join(g.Enable(g.ctx, id, i%2 == 1), g.Move(g.ctx, id, i%3), g.Set(g.ctx, id, "n", "3"), g.Revoke(g.ctx, id), g.Rescan(g.ctx)))
			}
		})
	}
	done := make(chan struct{})
	go func() { wg.Wait(); close(done) }()
	for running := true; running; goruntime.Gosched() {
		select {
		case <-done:
			running = false
		default:
		}
		g.Step(g.ctx)
		for m := range g.Running() {
			must.Get(m.CallBump(g.ctx, 1))
		}
	}
	equal(t, "the number running", len(strings.Fields(g.order())), 3)
}

func TestTheListShowsFuel(t *testing.T) {
	g := newGame(t).add("a b", plain).start()
	for range 200 {
		g.do("a", town.Burn(50_000))
		g.step("")
	}
	if a, b := g.row("a").Fuel, g.row("b").Fuel; a < 49_000 || a > 51_000 || b != 0 {
		t.Errorf("they use %d and %d", a, b)
	}
}

func TestAnIdleStepAllocatesNothing(t *testing.T) {
	g := newGame(t).add("a b", plain).add("lib", library).add("app", user, needs("lib = '1'")).on("a", town.Setup, town.After(9000, 1))
	g.config.Watch = true
	g.start().steps(1)
	for _, ctx := range []context.Context{g.ctx, context.Background()} {
		equal(t, "allocations", testing.AllocsPerRun(1000, func() { g.Step(ctx) }), 0)
	}
}

func TestAFrameworkStartsAndListens(t *testing.T) {
	g := newGame(t).add("lib", town.Puppet{Library: true, Lacks: "bump"}).add("user", user, needs("lib = '1'"))
	g.on("lib", town.Setup, town.Add(1)).on("lib", town.Killed, town.Add(10)).
		with("lib", town.Tally, func(c town.Cue) []town.Action { return []town.Action{town.Return(c.Total)} }).start()
	town.EmitKilled(g.ctx, g, 0)
	equal(t, "the mods that run", g.order(), "user")
	equal(t, "the framework's total", g.do("user", town.Ask(0)), 11)
}
