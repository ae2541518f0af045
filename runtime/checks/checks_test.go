package checks_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/gated/game"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/sandbox"
	"github.com/pfx-mod/pfx/runtime/wave"
)

func start(t *testing.T, imports ...string) *gated.Mod[*gated.Game] {
	host := must.Get(gated.NewHost(runtime.DefaultLimits(), sandbox.New(sandbox.Config{})))
	t.Cleanup(func() { host.Close() })
	return must.Get(gated.Start(t.Context(), host, must.Get(host.Load(gated.Manifest("m", ""), gated.Component(imports...))), gated.NewGame))
}

func startDynamic(t *testing.T, imports ...string) *runtime.Mod {
	g := must.Get(standin.New(gated.API, runtime.DefaultLimits()))
	t.Cleanup(func() { g.Close() })
	g.UseSandbox(sandbox.Config{})
	return must.Get(g.Start(t.Context(), must.Get(g.Load(gated.Manifest("m", ""), gated.Component(imports...)))))
}

// broken returns how a call failed a check, or "" if it succeeded.
func broken(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	e, ok := errors.AsType[*checks.Error](err)
	if !ok || !errors.Is(err, runtime.CauseError) || !strings.Contains(err.Error(), "broke the rule `"+e.Rule+"`") {
		t.Fatalf("got %v, want the mod stopped by a check", err)
	}
	return e.Rule + " " + e.Found
}

func TestArgumentsInGeneratedAndDynamicImports(t *testing.T) {
	imports := strings.Fields("pick steer heal walk register tag")
	generated, dynamic := start(t, imports...), startDynamic(t, imports...)
	const spot = "{x: 0, y: 99}"
	for _, c := range [][2]string{
		{"pick(1)", ""},
		{"pick(10)", ""},
		{"pick(0)", "@range n 1..10 with 0"},
		{"pick(4294967295)", "@range n 1..10 with 4294967295"},
		{"steer(-1)", ""},
		{"steer(0.1)", ""},
		{"steer(0.10000001)", "@range speed -1..0.1 with 0.10000001"},
		{"steer(nan)", "@range speed -1..0.1 with NaN"},
		{"heal(1.7976931348623157e308)", ""},
		{"heal(inf)", "@range amount 0.. with +Inf"},
		{"heal(nan)", "@range amount 0.. with NaN"},
		{"walk([" + spot + "], none)", ""},
		{"walk([" + spot + "], some({x: nan, y: -5}))", ""},
		{"walk([], none)", "@length stops 1..3 with a length of 0"},
		{"walk([" + strings.Repeat(spot+",", 4) + "], none)", "@length stops 1..3 with a length of 4"},
		{"walk([" + spot + ", {x: 101, y: 0}], none)", "@range stops.x 0..100 with 101"},
		{"walk([" + spot + "], some({x: 0, y: -6}))", "@range to.y -5..5 with -6"},
		{`register("m:sword")`, ""},
		{`register("m:éééééé")`, "@length id ..12 with a length of 14"},
		{`register("m:")`, "@own-id id with `m:`, which is not of the form `m:NAME`"},
		{`register("mm:sword")`, "@own-id id with `mm:sword`, which is not of the form `m:NAME`"},
		{`register("\u{1b}[2J")`, "@own-id id with `\\x1b[2J`, which is not of the form `m:NAME`"},
		{`tag(["a", "abc", "b", "c"], (true, -9223372036854775808))`, ""},
		{`tag(["a", ""], (true, -1))`, "@length checks[] 1..3 with a length of 0"},
		{`tag([], (true, 0))`, "@range item.1 ..-1 with 0"},
	} {
		call, before := must.Get(wave.ParseCall(gated.API.Exports, c[0])), generated.Game.Calls
		for name, m := range map[string]*runtime.Mod{"generated": generated.Mod, "dynamic": dynamic} {
			_, err := m.Call(t.Context(), call.Name, call.Args...)
			if got := broken(t, err); got != c[1] {
				t.Errorf("%s, %s: got %q, want %q", c[0], name, got, c[1])
			}
			if err := m.Swap(t.Context(), m.Package()); err != nil {
				t.Fatal(err)
			}
		}
		if ran := generated.Game.Calls > before; ran != (c[1] == "") {
			t.Errorf("%s: whether the game's function ran: %t", c[0], ran)
		}
	}
}

func TestSideAndPhase(t *testing.T) {
	type key struct{}
	ctx := t.Context()
	server := checks.WithSide(ctx, checks.Server)
	for _, c := range []struct {
		ctx        context.Context
		name, want string
	}{
		{server, "kick", ""},
		{context.WithValue(checks.WithPhase(server, "play"), key{}, 1), "kick", ""},
		{checks.WithSide(server, checks.Client), "kick", "@side server since the side is `client`"},
		{ctx, "kick", "@side server since the game has set no side"},
		{checks.WithSide(checks.WithPhase(ctx, "reload"), checks.Client), "define", ""},
		{checks.WithPhase(ctx, "play"), "define", "@phase setup, reload since the phase is `play`"},
		{server, "define", "@phase setup, reload since the game has set no phase"},
	} {
		for _, m := range []*runtime.Mod{start(t, c.name).Mod, startDynamic(t, c.name)} {
			call := must.Get(wave.ParseCall(gated.API.Exports, "repeat(1)"))
			if _, err := m.Call(c.ctx, call.Name, call.Args...); broken(t, err) != c.want {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
	}
}

func TestThePhaseIsCheckedAgainWhenItChanges(t *testing.T) {
	m := start(t, "define")
	if err := m.CallRepeat(checks.WithPhase(t.Context(), "setup"), 3); err != nil {
		t.Fatal(err)
	}
	if broken(t, m.CallRepeat(checks.WithPhase(t.Context(), "play"), 1)) == "" || m.Game.Calls != 3 {
		t.Errorf("the game got %d calls, want 3", m.Game.Calls)
	}
}

func TestAResourceInAFailedCallIsDropped(t *testing.T) {
	watch := func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		return next(args)
	}
	for _, hook := range []abi.Hook{nil, watch} {
		m := start(t, "spend")
		if err := errors.Join(m.SetHook(hook), m.CallSpend(t.Context(), 1, 7)); err != nil {
			t.Fatal(err)
		}
		if broken(t, m.CallSpend(t.Context(), 0, 8)) == "" || *m.Game != (gated.Game{Calls: 1, Drops: 1}) {
			t.Errorf("with a hook: %t; got %+v", hook != nil, *m.Game)
		}
	}
}

func TestADynamicImportCannotForgetItsChecks(t *testing.T) {
	host := must.Get(gated.NewHost(runtime.DefaultLimits(), sandbox.New(sandbox.Config{})))
	defer host.Close()
	host.Linker().Dynamic(game.Interface.Func("pick"), func(context.Context, *gated.Game, []abi.Value) (abi.Value, error) {
		return abi.Value{}, nil
	})
	if _, err := host.LoadDir(t.TempDir()); err == nil || !strings.Contains(err.Error(), "pass checks.For to Dynamic") {
		t.Errorf("got %v", err)
	}
}
