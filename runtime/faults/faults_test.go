package faults_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/sandbox"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

type mod = gated.Mod[*gated.Game]

// A run has the mods a and b.
type run struct {
	*faults.Supervisor[*mod]
	t    *testing.T
	host *runtime.Host[*gated.Game]
	mods *runtime.Set[*mod]
	a, b *mod
}

func newRun(t *testing.T, policy faults.Policy, deadline time.Duration) *run {
	limits := runtime.DefaultLimits()
	if limits.Deadline = deadline; deadline > 0 {
		limits.Fuel = runtime.PerCall(math.MaxInt64)
	}
	r := &run{t: t, host: must.Get(gated.NewHost(limits, sandbox.New(sandbox.Config{})))}
	t.Cleanup(func() { r.host.Close() })
	r.mods, _ = gated.StartAll(t.Context(), r.host, []*runtime.Package{r.load("a", ""), r.load("b", "")}, gated.NewGame)
	r.a, _ = r.mods.Get("a")
	r.b, _ = r.mods.Get("b")
	r.Supervisor = faults.Supervise(r.mods, policy)
	return r
}

func (r *run) load(id, table string) *runtime.Package {
	return must.Get(r.host.Load(gated.Manifest(id, table), gated.Component("ping", "spend")))
}

// tick crashes the given mods, and checks the events that follow.
func (r *run) tick(want string, crash ...*mod) []faults.Event {
	r.t.Helper()
	for _, m := range crash {
		if m.CallCrash(r.t.Context()) == nil {
			r.t.Fatal("it did not crash")
		}
	}
	events := r.Tick(r.t.Context())
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprint(e.Err.ID, " ", e.Action, " ", e.Faults))
		if m, _ := r.mods.Get(e.Err.ID); m.Stopped() == (e.Action == faults.Restarted) {
			r.t.Errorf("after %q, whether it is stopped: %t", e, m.Stopped())
		}
	}
	if strings.Join(got, ", ") != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	return events
}

func (r *run) says(events []faults.Event, want string) {
	r.t.Helper()
	if got := events[0].String(); !strings.HasPrefix(got, "mod `a` trapped (") || !strings.HasSuffix(got, want) {
		r.t.Errorf("got %q, want it to end %q", got, want)
	}
}

func TestByDefaultAModStaysStopped(t *testing.T) {
	r := newRun(t, faults.Policy{}, 0)
	r.tick("")
	events := r.tick("a disabled 1, b disabled 1", r.b, r.a)
	if r.says(events, "); it is disabled for this run"); events[0].Tick != 2 {
		t.Errorf("it came at tick %d", events[0].Tick)
	}
	r.tick("")
}

func TestACloneRewindsThePolicy(t *testing.T) {
	r := newRun(t, faults.Policy{Faults: 3}, 0)
	r.tick("a restarted 1", r.a)
	_ = r.a.CallCrash(t.Context())
	var s snapshot.Snapshot
	must.Do(s.TakeSet(r.mods))
	then := r.Clone()
	for range 3 {
		if events := r.tick("a restarted 2"); events[0].Tick != 2 {
			t.Errorf("it came at tick %d", events[0].Tick)
		}
		r.tick("a disabled 3", r.a)
		must.Do(s.RestoreSet(r.mods))
		r.Supervisor = then.Clone()
	}
}

func TestTheTenthFaultDisables(t *testing.T) {
	r := newRun(t, faults.Restart(), 0)
	for n := 1; n < 10; n++ {
		r.says(r.tick(fmt.Sprint("a restarted ", n), r.a), "; it has been restarted")
		must.Do(r.a.CallPing(t.Context(), 1))
	}
	r.says(r.tick("a disabled 10", r.a), "; after 10 faults it is disabled for this run")
	for range 4000 {
		r.tick("")
	}
	if must.Do(r.b.CallPing(t.Context(), 1)); r.a.Game.Calls != 9 {
		t.Errorf("the game's state counted %d calls across the restarts, want 9", r.a.Game.Calls)
	}

	must.Do(r.a.Swap(t.Context(), r.load("a", "# mended")))
	r.tick("a restarted 1", r.a)
}

func TestFaultsLeaveTheWindow(t *testing.T) {
	r := newRun(t, faults.Policy{Faults: 2, Window: 2}, 0)
	r.tick("a restarted 1", r.a)
	r.tick("")
	r.tick("a restarted 1", r.a)
	r.tick("a disabled 2", r.a)

	must.Do(r.a.Swap(t.Context(), r.load("a", "# mended")))
	r.tick("a restarted 1", r.a)
}

func TestWhatTheModHeldIsReleasedOnce(t *testing.T) {
	r := newRun(t, faults.Restart(), 0)
	if r.a.CallSpend(t.Context(), 0, 7) == nil {
		t.Fatal("it did not fail")
	}
	if r.tick("a restarted 1"); r.a.Game.Drops != 1 {
		t.Errorf("got %d drops", r.a.Game.Drops)
	}
}

func TestADeadlineDisablesAtOnce(t *testing.T) {
	r := newRun(t, faults.Restart(), 20*time.Millisecond)
	if r.a.CallRepeat(t.Context(), math.MaxUint32) == nil {
		t.Fatal("it did not fail")
	}
	r.tick("a disabled 1")
}

func TestTheGamesOwnCancellingIsNoFault(t *testing.T) {
	r := newRun(t, faults.Restart(), time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	must.Do(r.a.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		cancel()
		return next(args)
	}))
	if r.a.CallRepeat(ctx, math.MaxUint32) == nil || r.Tick(ctx) != nil {
		t.Fatal("the call went on, or a restart was tried with a context that had ended")
	}
	r.tick("a restarted 0")
}

func TestAModThatTheGameClosedStaysClosed(t *testing.T) {
	r := newRun(t, faults.Restart(), 0)
	if r.a.CallCrash(t.Context()) == nil {
		t.Fatal("it did not crash")
	}
	must.Do(r.a.Close())
	must.Do(r.b.Close())
	r.tick("a disabled 1")
	r.tick("")
}

func TestAFailedRestartIsAFault(t *testing.T) {
	r := newRun(t, faults.Policy{Faults: 3}, 0)
	if r.a.Swap(t.Context(), r.load("a", "limits.memory_bytes = 1")) == nil {
		t.Fatal("it started with no memory")
	}
	r.tick("a restart-failed 1")
	r.tick("a restart-failed 2")
	r.tick("a disabled 3")
	r.tick("")
}
