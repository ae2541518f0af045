package echo_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/echo/api/counters"
	"github.com/pfx-mod/pfx/internal/testing/echo/api/tokens"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

func equal[T any](t *trial, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, byValue); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (t *trial) mint(n int) []tokens.Token {
	all := make([]tokens.Token, n)
	for i := range all {
		all[i] = t.Game.mint(uint32(i + 1))
	}
	return all
}

// wantDropped requires that each of all has been dropped once, and no other token.
func (t *trial) wantDropped(all ...tokens.Token) {
	t.Helper()
	equal(t, "dropped", slices.Sorted(slices.Values(t.Game.dropped)), all)
}

func (t *trial) wantStop(err error, cause runtime.Cause) {
	t.Helper()
	if !errors.Is(err, cause) || !t.Stopped() {
		t.Errorf("got %v, want a stop for %s", err, cause)
	}
	t.fuel = append(t.fuel, t.FuelUsed())
}

func TestTheGamesResource(t *testing.T) { withAndWithoutHook(t, shared(t), theGamesResource) }

func theGamesResource(t *trial) {
	wallet := t.Wallet()
	a, b := call(t, wallet.CallMint, 5), call(t, wallet.CallMint, 6)
	equal(t, "a token", call(t, wallet.CallEchoToken, a), a)
	equal(t, "a borrowed token's worth", call(t, wallet.CallWorth, b), 6)
	merged, err := wallet.CallMerge(t.Context(), a, b)
	t.done(err)
	equal(t, "the tokens", t.Game.worth, map[tokens.Token]uint32{b: 6, merged: 11})

	all := t.mint(4)
	purse := tokens.Purse{First: all[0], Rest: all[1:3], Spare: abi.Some(all[3])}
	equal(t, "a purse", call(t, wallet.CallEchoPurse, purse), purse)
	t.wantDropped() // the mod gave back or borrowed each of them

	equal(t, "the total", call(t, wallet.CallTotal, all), 1+2+3+4)
	t.wantDropped(all...)
	t.done(t.Close())
	t.wantDropped(all...)
}

func TestHeldResourcesAreDroppedOnce(t *testing.T) {
	for name, end := range map[string]func(*trial){
		"the mod drops them": func(t *trial) { t.done(t.Wallet().CallRelease(t.Context())) },
		"the mod stops":      func(t *trial) { t.wantStop(t.Wallet().CallCrash(t.Context()), runtime.CauseTrap) },
		"the mod is closed":  func(t *trial) { t.done(t.Close()) },
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutHook(t, shared(t), func(t *trial) {
				all := t.mint(3)
				t.done(t.Wallet().CallHold(t.Context(), all))
				t.wantDropped()
				end(t)
				t.wantDropped(all...)
				t.done(t.Close())
				t.wantDropped(all...)
			})
		})
	}
}

func TestClosingTheHostDropsResources(t *testing.T) {
	l := loadWith(t, runtime.DefaultLimits())
	tr := &trial{T: t, mod: l.start(t)}
	all := tr.mint(3)
	tr.done(tr.Wallet().CallHold(t.Context(), all))
	tr.done(l.host.Close())
	tr.wantDropped(all...)
}

// The tokens that had yet to cross when the mod stopped were given away too.
func TestPassingTheHandleLimitDropsResources(t *testing.T) {
	limits := runtime.DefaultLimits()
	limits.Handles = 2
	withAndWithoutHook(t, loadWith(t, limits), func(t *trial) {
		all := t.mint(5)
		t.wantStop(t.Wallet().CallHold(t.Context(), all), runtime.CauseTable)
		t.wantDropped(all...)
	})
}

// Wherever the fuel runs out, on the way in, in the import or on the way out, each
// token is either returned to the game or dropped.
func TestRunningOutOfFuelAnywhereLosesNoResource(t *testing.T) {
	const budget = 100_000
	limits := runtime.DefaultLimits()
	limits.Fuel = runtime.PerTick(budget)
	l := loadWith(t, limits)
	for fuel, finished := uint64(0), false; !finished && !t.Failed(); fuel += 7 {
		for _, hooked := range []bool{false, true} {
			tr := &trial{T: t, mod: l.start(t)}
			if hooked {
				watch(t, tr.mod)
			}
			tr.leave(fuel)
			all := tr.mint(5)
			_, err := tr.Wallet().CallEchoPurse(t.Context(), tokens.Purse{First: all[0], Rest: all[1:4], Spare: abi.Some(all[4])})
			if finished = err == nil; finished {
				all = nil
			} else {
				tr.wantStop(err, runtime.CauseFuel)
			}
			tr.done(tr.Close())
			if tr.wantDropped(all...); t.Failed() {
				t.Logf("with %d fuel; hooked: %t", fuel, hooked)
			}
		}
	}
}

// leave has the mod spend all but so much of its tick's fuel.
func (t *trial) leave(fuel uint64) {
	for range 2 { // the first call of all does more work
		t.done(t.Values().CallEchoNothing(t.Context()))
	}
	t.Game.toll = t.FuelLeft() - t.FuelUsed() - fuel
	t.done(t.Values().CallEchoNothing(t.Context()))
	equal(t, "the fuel left", t.FuelLeft(), fuel)
}

func TestTheModsResource(t *testing.T) { withAndWithoutHook(t, shared(t), theModsResource) }

func theModsResource(t *trial) {
	ctx, e := t.Context(), t.Counters()
	wantAlive := func(want uint32) {
		t.Helper()
		got, err := e.CallAlive(ctx)
		t.done(err)
		equal(t, "counters alive", got, want)
	}
	a, b, c := call(t, e.CallNewCounter, 1), call(t, e.CallNewCounter, 10), call(t, e.CallNewCounter, 100)
	equal(t, "the count", call(t, a.Add, 2), 3)
	equal(t, "the total", call(t, e.CallTotal, []counters.Counter{a, b, c, a}), 116)

	merged, err := e.CallCounterMerge(ctx, a, b)
	t.done(err)
	wantAlive(3)
	rack := call(t, e.CallEchoRack, counters.Rack{First: merged, Rest: []counters.Counter{b}, Spare: abi.Some(c)})
	spare, _ := rack.Spare.Get()
	equal(t, "the counts", []uint32{call(t, rack.First.Add, 0), call(t, rack.Rest[0].Add, 0), call(t, spare.Add, 0)}, []uint32{13, 10, 100})

	t.done(spare.Drop(ctx))
	if t.FuelUsed() == 0 {
		t.Error("the destructor was not metered")
	}
	t.done(spare.Drop(ctx))
	t.done(b.Drop(ctx)) // given away, though it came back as another handle
	wantAlive(2)
}

func TestMisusingTheModsResourceStopsIt(t *testing.T) {
	for name, spoil := range map[string]func(*trial, counters.Counter) counters.Counter{
		"dropped": func(t *trial, c counters.Counter) counters.Counter {
			t.done(c.Drop(t.Context()))
			call(t, t.Counters().CallNewCounter, 2) // takes its place in the table
			return c
		},
		"given away": func(t *trial, c counters.Counter) counters.Counter {
			call(t, t.Counters().CallEchoRack, counters.Rack{First: c})
			return c
		},
		"another mod's": func(t *trial, _ counters.Counter) counters.Counter {
			return call(t, shared(t).start(t).Counters().CallNewCounter, 1)
		},
		"zero": func(*trial, counters.Counter) counters.Counter { return counters.Counter{} },
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutHook(t, shared(t), func(t *trial) {
				bad := spoil(t, call(t, t.Counters().CallNewCounter, 1))
				_, err := t.Counters().CallTotal(t.Context(), []counters.Counter{bad})
				t.wantStop(err, runtime.CauseError)
			})
		})
	}
}
