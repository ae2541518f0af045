package live_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/mods/settings"
	"github.com/pfx-mod/pfx/runtime/mods/timers"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/store"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

var (
	plain   = town.Puppet{}
	library = town.Puppet{Library: true, Lacks: "bump"}
	user    = town.Puppet{Asks: "tally"}
)

const needsLib = "dependencies.lib = '1'"

// A follower is a game that loads a mods folder with package packages, and then follows it.
type follower struct {
	*live.Modules[*town.Mod[*town.Game]]
	t    *testing.T
	host *runtime.Host[*town.Game]
	dir  string
	// traps has the handler in which each mod traps, and calls the handlers that have been called.
	traps map[string]town.Handler
	calls []town.Handler
}

func newFollower(t *testing.T) *follower {
	f := &follower{t: t, host: must.Get(town.NewHost[*town.Game](runtime.GameLimits())), dir: t.TempDir(), traps: map[string]town.Handler{}}
	f.host.Use(unused{})
	f.host.Use(sandbox.New(sandbox.Config{}))
	t.Cleanup(func() { check(t, f.host.Close()) })
	return f
}

// unused serves the imports of the town that these mods never call.
type unused struct{}

func (unused) Tables() []string { return nil }

func (unused) Provides() []*schema.Interface {
	return []*schema.Interface{timers.Interface, settings.Interface}
}

func (u unused) Admit(c *runtime.Candidate) error {
	for _, i := range u.Provides() {
		for _, f := range i.Funcs {
			c.Linker.Func(f, func(*runtime.Mod, *abi.Call) error { return errors.ErrUnsupported })
		}
	}
	return nil
}

// newGame scripts a puppet: setup calls its library, and bump adds its argument or, given 0, asks the library for 1.
func (f *follower) newGame(*runtime.Mod) *town.Game {
	return &town.Game{Script: func(c town.Cue) town.Action {
		if c.Step > 0 {
			return town.Action{}
		}
		f.calls = append(f.calls, c.Handler)
		switch h, traps := f.traps[c.ID]; {
		case traps && h == c.Handler:
			return town.Trap
		case c.Handler == town.Tally:
			return town.Return(c.Arg)
		case c.Handler == town.Setup:
			return town.Ask(0)
		case c.Handler == town.Bump && c.Arg == 0:
			return town.Ask(1)
		case c.Handler == town.Bump:
			return town.Add(c.Arg)
		}
		return town.Action{}
	}}
}

// write writes a mod's folder in dir. name is its id, with @version unless that is 1.0.0.
func write(dir, name string, p town.Puppet, lines ...string) string {
	id, version, _ := strings.Cut(name, "@")
	folder := filepath.Join(dir, id)
	must.Do(os.MkdirAll(folder, 0o777))
	must.Do(os.WriteFile(filepath.Join(folder, "mod.wasm"), p.Component(), 0o666))
	manifest := fmt.Appendf(nil, "id = %q\nversion = %q\napi = '0.1.0'\nentry = 'mod.wasm'\n%s", id, cmp.Or(version, "1.0.0"), strings.Join(lines, "\n"))
	must.Do(os.WriteFile(filepath.Join(folder, "mod.toml"), manifest, 0o666))
	return folder
}

func (f *follower) add(names string, p town.Puppet, lines ...string) *follower {
	for name := range strings.FieldsSeq(names) {
		write(f.dir, name, p, lines...)
	}
	return f
}

// outside returns a mod that lies outside the mods folder.
func (f *follower) outside(name string, p town.Puppet, lines ...string) packages.Entry {
	return must.Get(packages.Open(write(f.t.TempDir(), name, p, lines...), f.host.Limits()))
}

func (f *follower) zip(file, name string) *follower {
	var b bytes.Buffer
	must.Do(archive.Write(&b, must.Get(f.outside(name, plain).Read(f.host.Limits()))))
	must.Do(os.WriteFile(filepath.Join(f.dir, file), b.Bytes(), 0o666))
	return f
}

func (f *follower) remove(name string) *follower {
	must.Do(os.RemoveAll(filepath.Join(f.dir, name)))
	return f
}

func (f *follower) scan() packages.Found { return must.Get(packages.Scan(f.host.Limits(), f.dir)) }

func (f *follower) load(entries []packages.Entry, options ...packages.Option) runtime.Loaded {
	return must.Get(packages.Load(f.t.Context(), f.host, entries, options...))
}

func (f *follower) follow(loaded runtime.Loaded) *follower {
	set, _ := town.StartAll(f.t.Context(), f.host, loaded.Packages, f.newGame)
	f.Modules = live.Follow(f.host, set, f.dir, town.Start, f.newGame)
	f.t.Cleanup(func() { check(f.t, f.Close()) })
	return f
}

func (f *follower) followAll(options ...packages.Option) *follower {
	return f.follow(must.Get(packages.LoadDir(f.host, f.dir, options...)))
}

// tick ticks, and checks the id and kind of each event.
func (f *follower) tick(want string) (events []live.Event) {
	f.t.Helper()
	f.Tick(f.t.Context())
	events = f.TakeEvents()
	var got []string
	for _, e := range events {
		got = append(got, e.ID+" "+string(e.Kind))
	}
	if strings.Join(got, ", ") != want {
		f.t.Fatalf("got the events %q, want %q", events, want)
	}
	return events
}

func (f *follower) changed(want string) []live.Event {
	f.t.Helper()
	check(f.t, f.Changed(f.t.Context(), f.dir))
	return f.tick(want)
}

func (f *follower) bump(id string, n uint32) (uint32, error) {
	m, ok := f.Get(id)
	if !ok {
		return 0, errors.New(id + " is not in the set")
	}
	return m.CallBump(f.t.Context(), n)
}

func (f *follower) wantBump(id string, n, want uint32) {
	f.t.Helper()
	wantEqual(f.t, id+"'s total", must.Get(f.bump(id, n)), want)
}

func (f *follower) wantSet(want string) {
	f.t.Helper()
	var ids []string
	for m := range f.All() {
		ids = append(ids, m.ID())
	}
	wantEqual(f.t, "the set", strings.Join(ids, " "), want)
}

// A ban is an extension that refuses the builds whose manifests have a word.
type ban string

func (ban) Tables() []string { return nil }

func (b ban) Admit(c *runtime.Candidate) error {
	if bytes.Contains(c.Manifest().Bytes(), []byte(b)) {
		return errors.New("is banned")
	}
	return nil
}

func TestAModThatWasLeftOffStaysOff(t *testing.T) {
	f := newFollower(t).add("a lib", plain).zip("z.zip", "z")
	f.follow(f.load(f.scan().Entries[:1]))
	f.add("lib@1.1.0", plain).zip("z.zip", "z@1.1.0").changed("")
	f.remove("lib").changed("")
	e := f.add("lib", plain).add("app", plain, needsLib).changed("app refused")[0]
	wantNotice(t, e, e.Level(), "mod `app` was refused at tick 3: it needs `lib` ^1, which is turned off")

	check(t, f.Remove("a"))
	f.add("a@1.1.0", plain).changed("")
	f.wantSet("")
}

func TestTheExtensionsOfALoadHoldForEveryBuild(t *testing.T) {
	f := newFollower(t).add("good", plain).add("bad", plain, "# cheat")
	own := f.load([]packages.Entry{f.outside("own", plain)})
	loaded := must.Get(packages.LoadDir(f.host, f.dir, packages.WithExtensions(ban("cheat"))))
	f.follow(runtime.Loaded{Packages: append(loaded.Packages, own.Packages...)})
	f.add("bad@1.1.0 good@1.1.0 new", plain, "# cheat").changed("bad refused, good refused, new refused")
	f.add("bad good", plain).changed("bad started")

	f = newFollower(t).followAll(packages.WithExtensions(ban("cheat")))
	f.add("first", plain, "# cheat").changed("first refused")
}

func TestTheGamesPinHoldsForAModThatItRefused(t *testing.T) {
	f := newFollower(t).add("a", plain)
	pin := must.Get(f.scan().Entries[0].Read(f.host.Limits())).Fingerprint()
	entries := f.add("a@1.0.1", plain).scan().Entries
	entries[0].Pin = pin
	f.follow(f.load(entries))
	f.add("a@1.0.2", plain).changed("a refused")
	f.remove("a").zip("a.zip", "a@1.0.3").changed("a refused")
	f.zip("a.zip", "a").changed("a started")
}

func TestNewModsWithDependencies(t *testing.T) {
	f := newFollower(t).followAll()
	f.add("app", user, needsLib).changed("app refused")
	f.add("lib", library).changed("lib started, app started")
	f.wantBump("app", 0, 1)
	f.add("another", user, needsLib).changed("another started")
	f.wantBump("another", 0, 1)

	fresh, _ := town.StartAll(t.Context(), f.host, must.Get(packages.LoadDir(f.host, f.dir)).Packages, f.newGame)
	wantEqual(t, "the sync key", f.SyncKey(), fresh.SyncKey())
}

func TestAModThatTheHostLoadedCanBeNeeded(t *testing.T) {
	f := newFollower(t).add("base", town.Puppet{Lacks: "save"}).add("lib", town.Puppet{Library: true})
	f.follow(must.Get(f.host.LoadDir(f.dir))).wantBump("base", 5, 5)
	f.add("app", user, needsLib, "dependencies.base = '1'").changed("lib swapped, app started")
	f.changed("")
	f.wantBump("base", 1, 6)
	f.wantBump("app", 0, 1)
}

func TestADependencyThatLeavesTheRange(t *testing.T) {
	f := newFollower(t).add("lib", library).add("app", user, needsLib)
	f.follow(f.load(append(f.scan().Entries, f.outside("own", user, needsLib))))
	events := f.add("lib@2.0.0", library).changed("app refused, own refused, own removed, app removed, lib swapped")
	if !errors.Is(events[0].Err, packages.RefusedDependency) {
		t.Error(events[0])
	}
	f.add("lib@1.1.0", library).changed("lib swapped, app started, own started")
	f.wantBump("own", 0, 1)
}

func TestANewBuildWaitsForAStoppedDependency(t *testing.T) {
	f := newFollower(t).add("lib", town.Puppet{Library: true}).add("app", user, needsLib).followAll()
	f.wantBump("app", 5, 5)
	f.traps["lib"] = town.Bump
	_, _ = f.bump("lib", 1)
	f.add("app@1.1.0", user, needsLib).changed("lib failed")
	f.add("lib@1.1.0", library).changed("lib swapped, app swapped")
	f.wantBump("app", 0, 6)
}

func TestZipsAndInstalledModsAreFollowed(t *testing.T) {
	f := newFollower(t).zip("z-1.0.0.zip", "z")
	stock := store.New(f.dir, f.host.Limits())
	install := func(name string) {
		must.Get(stock.Install(t.Context(), store.Order{Packages: []packages.Entry{f.outside(name, plain)}}))
	}
	install("s")
	f.followAll().changed("")
	f.wantBump("s", 5, 5)
	f.wantBump("z", 5, 5)
	install("s@1.1.0")
	install("t")
	f.remove("z-1.0.0.zip").zip("z-1.1.0.pfxmod", "z@1.1.0").changed("s swapped, t started, z swapped")
	f.wantBump("s", 1, 6)
	f.wantBump("z", 1, 6)

	// A stranger that takes an id does not get the state.
	must.Get(stock.Remove(t.Context(), "s"))
	f.add("s@9.0.0", plain).remove("z-1.1.0.pfxmod").zip("skins.zip", "z@9.0.0").changed("z removed, s removed, s started, z started")
	f.wantBump("s", 1, 1)
	f.wantBump("z", 1, 1)

	f.add("t@2.0.0", plain).changed("t refused, t refused")
	f.changed("")
}

func TestThePlayersChoiceAmongCopiesHolds(t *testing.T) {
	f := newFollower(t).zip("one.zip", "a").zip("two.zip", "a@2.0.0")
	f.follow(f.load(f.scan().Duplicates()[0][:1])).changed("")
	f.zip("two.zip", "a@2.1.0").changed("")
	f.zip("one.zip", "a@1.1.0").changed("a swapped")
}

func TestCopiesThatWereRefusedAreNotOff(t *testing.T) {
	f := newFollower(t).zip("one.zip", "a").zip("two.zip", "a@2.0.0").followAll()
	f.remove("one.zip").changed("a started")
}

func TestALockHoldsUnderFollow(t *testing.T) {
	server := newFollower(t).add("a b c", plain, "features.extra = []")
	entries := server.scan().Entries
	for i := range entries {
		entries[i].Features = []string{"extra"}
	}
	l := must.Get(packages.LockOf(server.follow(server.load(entries))))

	f := newFollower(t).add("a b@1.0.1 cheat", plain, "features.extra = []")
	f.follow(must.Get(packages.LoadLock(t.Context(), f.host, l, f.scan())))
	f.add("a@1.0.1 cheat@1.0.1 new", plain).add("b c", plain, "features.extra = []").changed("a refused, cheat refused, new refused, b started, c started")
	f.swapIn("a", "a refused")
	wantEqual(t, "the lock", must.Get(packages.LockOf(f)).Mods, l.Mods)

	f = newFollower(t)
	f.follow(must.Get(packages.LoadLock(t.Context(), f.host, must.Get(packages.LockOf(&runtime.Set[*runtime.Mod]{})), f.scan())))
	f.add("cheat", plain).changed("cheat refused")
}

func (f *follower) swapIn(id, want string) {
	f.t.Helper()
	check(f.t, f.Swap(f.t.Context(), id, plain.Component()))
	f.tick(want)
}

func TestAModThatTheGameAddsKeepsItsPlaceAndItsExtensions(t *testing.T) {
	f := newFollower(t).add("a b", plain).followAll()
	late := must.Get(packages.Open(write(f.dir, "late", plain), f.host.Limits()))
	pkg := f.load([]packages.Entry{late}, packages.Beside(f), packages.WithExtensions(ban("cheat"))).Packages[0]
	check(t, f.Insert(1, must.Get(town.Start(t.Context(), f.host, f.Bind(pkg), f.newGame))))
	check(t, f.Add(must.Get(town.Start(t.Context(), f.host, must.Get(f.host.LoadFolder(write(f.dir, "aa", plain))), f.newGame))))
	f.tick("")
	f.add("late@1.1.0", plain, "# cheat").changed("late refused")
	f.wantSet("a late b aa")
}

func TestOneFaultIsReportedOnce(t *testing.T) {
	f := newFollower(t).add("a", plain).followAll()
	supervisor := faults.Supervise(f.Set, faults.Restart())
	wantActions := func(want ...faults.Action) {
		t.Helper()
		var got []faults.Action
		for _, e := range supervisor.Tick(t.Context()) {
			got = append(got, e.Action)
		}
		wantEqual(t, "the actions", got, want)
	}
	f.traps["a"] = town.Bump
	_, _ = f.bump("a", 1)
	f.tick("")
	wantActions(faults.Restarted)

	_, _ = f.bump("a", 1)
	wantActions(faults.Restarted)
	f.tick("")

	// A new build comes before the supervisor has seen the fault.
	_, _ = f.bump("a", 1)
	f.add("a@1.1.0", plain).changed("a failed, a swapped")
	wantActions()

	f.traps["a"] = town.Restore
	f.add("a@1.2.0", plain).changed("")
	wantActions(faults.Restarted)
	f.tick("")
}

func TestSetUpComesBeforeRestore(t *testing.T) {
	f := newFollower(t).add("a", plain).followAll()
	f.calls = nil
	f.add("a@1.1.0", plain).changed("a swapped")
	wantEqual(t, "the calls", f.calls, []town.Handler{town.Save, town.Setup, town.RestoringFrom, town.Restore})
}

func TestABrokenBuildHoldsBackNoUpdateAboveIt(t *testing.T) {
	f := newFollower(t).add("base", plain).add("lib", library, "dependencies.base = '1'").add("app", user, needsLib).followAll()
	f.add("base", town.Puppet{Lacks: "bump"})
	check(t, f.Changed(t.Context(), filepath.Join(f.dir, "base")))
	f.add("app@1.1.0", user, needsLib)
	check(t, f.Changed(t.Context(), filepath.Join(f.dir, "app")))
	f.tick("base refused, app swapped")
}
