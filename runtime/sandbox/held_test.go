package sandbox_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/mods/permissions"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func wantClosed(t *testing.T, m *mod, err error) {
	t.Helper()
	if !errors.Is(err, sandbox.ErrNotHeld) || !m.Stopped() {
		t.Errorf("got %v, want the mod stopped for want of a permission", err)
	}
}

func TestGrantThenRevoke(t *testing.T) {
	const table = "permissions = ['clipboard']"
	s := newServer(t, sandbox.Config{})
	_, err := s.load(table, "paste")
	asked := missing(t, err)
	if p := asked[0]; len(asked) != 1 || p.Mod != "m" || !p.Risky || !p.Nondeterministic || p.Optional || p.Granted {
		t.Fatalf("it asked for %+v", asked)
	}
	check(t, s.grants.Grant(asked...))
	m := s.start(table, "paste")
	check(t, m.CallRepeat(t.Context(), 2))

	check(t, s.grants.Revoke("m"))
	if wantClosed(t, m, m.CallRepeat(t.Context(), 1)); m.Game.Calls != 2 {
		t.Errorf("the game got %d calls, want 2", m.Game.Calls)
	}
}

func TestAClosedImportDropsWhatItWasGiven(t *testing.T) {
	for _, hook := range []abi.Hook{nil, func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		return next(args)
	}} {
		m := newServer(t, sandbox.Config{}).start("optional-permissions = ['trade']", "sell")
		check(t, m.SetHook(hook))
		if wantClosed(t, m, m.CallSell(t.Context(), 7)); m.Game.Calls != 0 || m.Game.Drops != 1 {
			t.Errorf("with a hook: %t; got %+v, want only one drop", hook != nil, *m.Game)
		}
	}
}

func TestAClosedImportIsNotNamedByItsPlaceholder(t *testing.T) {
	m := newServer(t, sandbox.Config{}).start("optional-permissions = ['chat.post:trade']", "post")
	wantError(t, m.CallRepeat(t.Context(), 1), "does not hold the permission `chat.post` for any channel")
}

func TestAClosedImportCostsAnOldModTheSameOnceItHasGrown(t *testing.T) {
	world := func(more string) *runtime.API {
		return guest.World("/// @capability trade\nimport sell: func(what: string" + more + "); export run: func();")
	}
	component := guest.Build(world(""), guest.Bodies{"run": guest.Code().I32Const(0).I32Const(5000).Call(0)})
	fuelOn := func(api *runtime.API, version string) uint64 {
		api.Version = version
		host := must.Get(runtime.NewHost[int](*api, runtime.DefaultLimits()))
		defer host.Close()
		host.Use(sandbox.New(sandbox.Config{}))
		host.Linker().Func(api.Imports[0].Funcs[0], func(int, *abi.Call) error { return nil })
		pkg := must.Get(host.Load(gated.Manifest("m", "optional-permissions = ['trade']"), component))
		_, err := must.Get(host.Start(t.Context(), pkg, nil)).Call(t.Context(), "run")
		wantError(t, err, "does not hold")
		stop, _ := errors.AsType[*runtime.ModError](err)
		return stop.Fuel
	}
	if before, after := fuelOn(world(""), "0.1.0"), fuelOn(world(", price: option<u32>"), "0.1.1"); after != before {
		t.Errorf("it used %d fuel, but %d on the old game", after, before)
	}
}

func TestRequests(t *testing.T) {
	s := newServer(t, sandbox.Config{})
	m := s.start("optional-permissions = ['chat.post:*', 'trade', 'from.another.game']", "post", "granted", "request")
	ask := func(name string, want permissions.Answer) {
		t.Helper()
		answer, held := must.Get(m.CallRequest(t.Context(), name)), must.Get(m.CallGranted(t.Context(), name))
		if permissions.Answer(answer) != want || held != (want == permissions.AnswerGranted) {
			t.Errorf("%s: got %s and %t, want %s", name, permissions.Answer(answer), held, want)
		}
	}
	ask("clipboard", permissions.AnswerUnavailable)
	ask("from.another.game", permissions.AnswerUnavailable)
	for range 10 {
		ask("trade", permissions.AnswerAsked)
		ask("chat.post:*", permissions.AnswerAsked)
	}
	requests := s.policy.TakeRequests()
	if names(requests) != "trade chat.post:*" || requests[0].Risky || !requests[1].Risky {
		t.Fatalf("the game was told of %+v", requests)
	}

	check(t, m.Swap(t.Context(), m.Package()))
	if ask("trade", permissions.AnswerAsked); s.policy.TakeRequests() != nil {
		t.Error("a restart let the mod ask again")
	}
	check(t, s.grants.Grant(requests[1]))
	ask("chat.post:general", permissions.AnswerGranted)
	check(t, m.CallRepeat(t.Context(), 1))
}

func TestHolding(t *testing.T) {
	m := newServer(t, sandbox.Config{Approve: func(p sandbox.Permission) bool { return !p.Optional }}).
		start("permissions = ['chat.post:a', 'chat.post:*', 'trade', 'trade']\noptional-permissions = ['clipboard']")
	held := sandbox.Held(m.Package())
	if !slices.Equal(held.Names(), []string{"chat.post:*", "chat.post:a", "trade"}) {
		t.Errorf("it holds %q", held.Names())
	}
	for name, want := range map[string][2]bool{
		"trade": {true, true}, "chat.post:a": {true, true}, "chat.post:b": {true, false},
		"clipboard": {}, "chat.post": {}, "chat.pos:b": {}, "chat:b": {}, "trade:b": {}, "": {},
	} {
		if got := [2]bool{held.Has(name), held.HasByName(name)}; got != want {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { sandbox.Held(m.Package()).Has("chat.post:b") }); n != 0 {
		t.Errorf("asking allocates %v times", n)
	}
}

func TestAGrantThatIsNotDeclaredCountsForNothing(t *testing.T) {
	s := newServer(t, sandbox.Config{})
	m := s.start("optional-permissions = ['chat.post:a']", "post")
	for _, name := range []string{"chat.post:*", "chat.post:b", "trade"} {
		check(t, s.grants.Grant(sandbox.Permission{Mod: "m", Name: name, Fingerprint: m.Package().Fingerprint()}))
	}
	if held := sandbox.Held(m.Package()).Names(); len(held) > 0 {
		t.Errorf("it holds %q", held)
	}
	wantClosed(t, m, m.CallRepeat(t.Context(), 1))
}

func TestWhoInheritsAGrant(t *testing.T) {
	const first = "permissions = ['trade', 'clipboard']"
	for _, c := range []struct{ name, from, to, table, lacks string }{
		{"the same bytes elsewhere", "workshop/1", "workshop/2", first, ""},
		{"an update", "mods/m", "moved/mods/m", "permissions = ['trade']", ""},
		{"an update, with a risky permission", "mods/m", "mods/m", first + " # 2", "clipboard"},
		{"an update that asks for more", "mods/m", "mods/m", "permissions = ['trade', 'chat.post:a']", "chat.post:a"},
		{"another folder's mod with the same id", "workshop/1", "workshop/2", "permissions = ['trade']", "trade"},
		{"another mod with no folder", "", "", "permissions = ['trade']", "trade"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newServer(t, sandbox.Config{})
			_, err := s.loadIn(c.from, first)
			check(t, s.grants.Grant(missing(t, err)...))
			if _, err = s.loadIn(c.to, c.table); c.lacks == "" {
				check(t, err)
			} else if got := names(missing(t, err)); got != c.lacks {
				t.Errorf("it lacks %q, want %q", got, c.lacks)
			}
		})
	}
}

func TestSyncKeyAndDeterminismFollowTheGrants(t *testing.T) {
	s := newServer(t, sandbox.Config{})
	m := s.start("optional-permissions = ['clipboard', 'trade']", "paste")
	set := setOf(t, m)
	keys := map[runtime.Fingerprint]bool{}
	look := func(deterministic, seen bool) {
		t.Helper()
		if sandbox.Deterministic(set) != deterministic || keys[set.SyncKey()] != seen {
			t.Errorf("deterministic: %t; the key has been seen: %t", sandbox.Deterministic(set), keys[set.SyncKey()])
		}
		keys[set.SyncKey()] = true
	}
	declared := sandbox.PermissionsOf(m.Package())
	look(true, false)
	check(t, s.grants.Grant(declared[1]))
	look(true, false)
	check(t, s.grants.Grant(declared[0]))
	look(false, false)
	check(t, s.grants.Grant(sandbox.Permission{Mod: "absent", Name: "trade", Folder: "absent"}))
	look(false, true)
	check(t, s.grants.Revoke("m", "clipboard"))
	look(true, true)
}
