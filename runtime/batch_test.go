package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/herd/field"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/snapshot"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

// walk returns n steps, each of which calls so many imports.
func walk(n int, calls uint16) []herd.Step {
	steps := make([]herd.Step, n)
	for i := range steps {
		steps[i] = herd.Step{Seed: uint32(i) * 7919, Calls: calls}
	}
	return steps
}

func isQueued(call string) bool {
	name, _, _ := strings.Cut(call, " ")
	_, queued := field.Interface.Func(name).Annotation("queued")
	return queued
}

func queuedOf(calls []string) []string {
	return slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return !isQueued(call) })
}

func TestBatchIsALoopOfCalls(t *testing.T) {
	ctx, steps := t.Context(), walk(6000, 3) // more than a driver holds at once
	for _, fuel := range []runtime.Fuel{runtime.PerCall(5000), runtime.PerTick(20_000_000), runtime.GameLimits().Fuel} {
		p := newPasture(t, "mod.wasm", withFuel(fuel))
		batch, loop := p.start(herd.Tables(64)...), p.start(herd.Tables(64)...)
		batch.Game.Price, loop.Game.Price = 3, 3
		var want []uint64
		var used uint64
		for _, step := range steps {
			want, used = append(want, must.Get(loop.CallDigest(ctx, step, 5))), used+loop.FuelUsed()
		}
		got := must.Get(batch.CallDigestEach(ctx, steps, 5))
		if !slices.Equal(queuedOf(batch.Game.Calls), queuedOf(loop.Game.Calls)) || batch.FuelUsed() != used {
			t.Errorf("%v: the batch made other calls, or used %d fuel and not %d", fuel, batch.FuelUsed(), used)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v: the results differ", fuel)
		}
		if must.Get(batch.CallDigestEach(ctx, nil, 5)); batch.FuelUsed() != 0 {
			t.Errorf("%v: an empty batch used %d fuel", fuel, batch.FuelUsed())
		}
	}
}

func TestBatchStaysInWebAssembly(t *testing.T) {
	m := newPasture(t, "mod.wasm", nil).start(herd.Tables(64)...)
	box, driven := inner.Of(m.Mod).Instance().Sandbox(), false
	m.Game.OnCall = func(context.Context, string) error {
		driven = driven || box.Element(-1) > 0
		return nil
	}
	must.Get(m.CallFindEach(t.Context(), walk(200, 4)))
	const mood = 1 // which has a check
	open := box.OpenShortcuts(0)
	if !driven || open&meter.OpenQueue == 0 || strings.Count(fmt.Sprintf("%b", open>>1), "1") != len(herd.Tables(0))-mood {
		t.Errorf("driven: %v; shortcuts: %b", driven, open)
	}
}

func TestBatchOnCachedCode(t *testing.T) {
	cache := runtime.WithCache(t.TempDir())
	var results [2][]uint64
	for i := range results {
		m := newPasture(t, "mod.wasm", nil, cache).start(herd.Tables(64)...)
		results[i] = must.Get(m.CallDigestEach(t.Context(), walk(100, 4), 0))
		if inner.Of(m.Mod).Instance().Sandbox().OpenShortcuts(0) <= meter.OpenQueue {
			t.Errorf("load %d has no shortcut to a table", i)
		}
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("the results differ")
	}
}

func TestWhenQueuedCallsRun(t *testing.T) {
	p := newPasture(t, "mod.wasm", nil)
	queued, direct := p.start(), must.Get(dynamicHerder(t, func(wit string) string { return strings.ReplaceAll(wit, "@queued", "") }))
	step := herd.Step{Seed: 1, Calls: 20_000}
	must.Do(queued.CallUpdate(t.Context(), step))
	must.Get(direct.Call(t.Context(), "update", stepValue(direct, step)))

	// Put the order in which the mod made them through the rule.
	var want, waiting []string
	filled := false
	for _, name := range *direct.Game {
		_, table := field.Interface.Func(name).Annotation("table")
		if isQueued(name) {
			waiting = append(waiting, name)
		}
		if full := len(waiting) == meter.QueueLength; full || !table && !isQueued(name) {
			want, waiting, filled = append(want, waiting...), nil, filled || full
		}
		if !isQueued(name) {
			want = append(want, name)
		}
	}
	var got []string
	for _, call := range queued.Game.Calls {
		got = append(got, strings.Fields(call)[0])
	}
	if !slices.Equal(got, append(want, waiting...)) || !filled || !slices.Contains(got, "count") {
		t.Errorf("got %d calls in another order than the %d wanted; filled: %v", len(got), len(want)+len(waiting), filled)
	}
}

// dynamicHerder starts the Rust mod for an edited world, with no bindings. Its game notes
// the name of each import, and answers with zeros.
func dynamicHerder(t *testing.T, edit func(wit string) string) (*runtime.Hosted[*[]string], error) {
	path := t.TempDir() + "/herd.wit"
	must.Do(os.WriteFile(path, []byte(edit(string(must.Get(os.ReadFile("../internal/testing/herd/wit/herd.wit"))))), 0o600))
	api := *must.Get(must.Get(must.Get(wit.Load(path, wit.Options{})).World("")).Lower()).World
	host := must.Get(runtime.NewHost[*[]string](api, runtime.DefaultLimits()))
	t.Cleanup(func() { must.Do(host.Close()) })
	for _, f := range api.Imports[0].Funcs {
		host.Linker().Dynamic(f, func(_ context.Context, calls *[]string, _ []abi.Value) (zero abi.Value, _ error) {
			if *calls = append(*calls, f.Name); f.Result != nil {
				zero = abi.ZeroValue(f.Result)
			}
			return zero, nil
		}, func(context.Context, []abi.Value) error { return nil })
	}
	return host.Start(t.Context(), must.Get(host.Load(herd.Manifest("herder", "mod.wasm"), herd.Herder)), func(*runtime.Mod) *[]string { return new([]string) })
}

func apiOf(m *runtime.Hosted[*[]string]) schema.World { return inner.Of(m.Mod).Program().API() }

func stepValue(m *runtime.Hosted[*[]string], s herd.Step) abi.Value {
	t := apiOf(m).Exports[0].Func("update").Params[0].Type
	return must.Get(wave.Parse(t, fmt.Sprintf("{seed: %d, calls: %d, deed: %s}", s.Seed, s.Calls, s.Deed)))
}

// A position that has grown is narrowed for an old mod, whether it comes from a row or goes to the queue.
func TestOldModIsAdapted(t *testing.T) {
	m := must.Get(dynamicHerder(t, strings.NewReplacer("@0.1.0", "@0.1.1", "x: f32, y: f32 }", "x: f32, y: f32,\n/// @default 7\nz: f32 }").Replace))
	table := abi.NewTable(apiOf(m).Imports[0], "position", func(c *abi.Call, addr uint32, n uint32) {
		c.Store64(addr, uint64(n))
		c.Store32(addr+8, 1)
	})
	must.Do(errors.Join(table.Set(make([]uint32, 64)), m.SetTable(table)))
	must.Get(m.Call(t.Context(), "update", stepValue(m, herd.Step{Seed: 1, Calls: 100})))
	if slices.Contains(*m.Game, "position") || !slices.Contains(*m.Game, "push") {
		t.Errorf("the game was called for %v", *m.Game)
	}
}

// A denier guards one import, and lets no call through.
type denier string

func (denier) Tables() []string { return nil }

func (d denier) Admit(c *runtime.Candidate) error {
	inner.Of(c).Guard(c.API.Imports[0].Func(string(d)), func() error { return herd.ErrRefused })
	return nil
}

func TestGatesApply(t *testing.T) {
	for _, name := range []string{"position", "push"} {
		p := newPasture(t, "mod.wasm", nil)
		p.host.Use(denier(name))
		p.pkg = must.Get(p.host.Load(herd.Manifest("herder", "mod.wasm"), herd.Herder))
		m := p.start(herd.Tables(64)...)
		_, err := m.CallUpdateEach(t.Context(), walk(100, 4))
		if !errors.Is(err, herd.ErrRefused) || slices.ContainsFunc(m.Game.Calls, func(call string) bool { return strings.HasPrefix(call, name) }) {
			t.Errorf("%s: got %v, after %v", name, err, m.Game.Calls)
		}
	}
}

func TestStopInABatch(t *testing.T) {
	const at = 37
	var pastures []pasture
	for _, fuel := range []runtime.Fuel{runtime.PerCall(100_000), runtime.PerTick(200_000)} {
		pastures = append(pastures, newPasture(t, "mod.wasm", withFuel(fuel)))
	}
	for _, c := range []struct {
		deed  herd.Deed
		cause runtime.Cause
		text  string
	}{
		{herd.DeedTrap, runtime.CauseTrap, "unreachable"},
		{herd.DeedSpin, runtime.CauseFuel, "fuel"},
		{herd.DeedOverhurt, runtime.CauseError, "@range amount 0..100"},
		{herd.DeedBadKind, runtime.CauseTrap, "invalid discriminant"},
		{herd.DeedBadLoad, runtime.CauseTrap, "out of bounds"},
		{herd.DeedBadRoom, runtime.CauseTrap, "unaligned"},
		{herd.DeedBadResult, runtime.CauseTrap, "invalid discriminant"},
		{herd.DeedHurtTwice, runtime.CauseError, "hurt` panicked"},
		{99, runtime.CauseError, "the game passed 99"},
	} {
		for _, p := range pastures {
			fuel, steps := p.pkg.Limits().Fuel, walk(60, 3)
			m, whole := p.start(herd.Tables(64)...), p.start(herd.Tables(64)...)
			m.Game.Price, whole.Game.Price = 1, 1
			want := must.Get(whole.CallClassifyEach(t.Context(), steps[:at]))
			m.Game.OnCall = func(_ context.Context, call string) error {
				if call == "hurt 100" {
					panic("too much")
				}
				return nil
			}
			steps[at].Deed = c.deed
			got, err := m.CallClassifyEach(t.Context(), steps)
			if !slices.Equal(got, want) || !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), "element 37") {
				t.Errorf("%v, %v: got %d results and %v", c.deed, fuel, len(got), err)
			}
			if m.FuelUsed() < whole.FuelUsed() {
				t.Errorf("%v, %v: it used %d fuel, and %d before the stop", c.deed, fuel, m.FuelUsed(), whole.FuelUsed())
			}
			if ran, before := queuedOf(m.Game.Calls), queuedOf(whole.Game.Calls); len(ran) < len(before) || !slices.Equal(ran[:len(before)], before) {
				t.Errorf("%v, %v: what was queued before the stop did not all run", c.deed, fuel)
			}
		}
	}
}

func TestQueuedCallsAreCharged(t *testing.T) {
	steps := []herd.Step{{}, {Deed: herd.DeedHurtTwice}, {}}
	for _, fuel := range []runtime.Fuel{runtime.PerCall(150_000), runtime.PerTick(150_000)} {
		m := newPasture(t, "mod.wasm", withFuel(fuel)).start()
		m.Game.Price = 1000
		if n, err := m.CallUpdateEach(t.Context(), steps); n != 1 || !errors.Is(err, runtime.CauseFuel) || len(m.Game.Calls) != 1 {
			t.Errorf("%v: got %d, %v, after %v", fuel, n, err, m.Game.Calls)
		}
	}
}

func TestQueuedCallMayCallAnotherMod(t *testing.T) {
	p := newPasture(t, "mod.wasm", nil)
	m, other := p.start(), p.start()
	var spent uint64
	m.Game.OnCall = func(ctx context.Context, _ string) error {
		if err := m.CallUpdate(ctx, herd.Step{}); !errors.Is(err, runtime.ErrBusy) {
			t.Errorf("calling the same mod gave %v", err)
		}
		_, err := other.CallUpdateEach(ctx, walk(50, 2))
		spent += other.FuelUsed()
		return err
	}
	must.Get(m.CallUpdateEach(t.Context(), []herd.Step{{Deed: herd.DeedHurtTwice}, {}}))
	if own := m.FuelUsed() - spent; spent < 2*50*200 || own > 1000 {
		t.Errorf("it paid %d, of which %d was for the other", m.FuelUsed(), spent)
	}
}

func TestTimeInABatch(t *testing.T) {
	steps := walk(3000, 3)
	steps[2000].Deed = herd.DeedSpin
	m := newPasture(t, "mod.wasm", func(l *runtime.Limits) { l.Fuel, l.Deadline = runtime.PerCall(1<<50), 200*time.Millisecond }).start()
	if n, err := m.CallUpdateEach(t.Context(), steps); !errors.Is(err, runtime.CauseDeadline) || n > 2000 {
		t.Errorf("got %d, %v", n, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	m = newPasture(t, "mod.wasm", withFuel(runtime.PerTick(1<<40))).start()
	m.Game.OnCall = func(context.Context, string) error { cancel(); return nil }
	if n, err := m.CallUpdateEach(ctx, steps); !errors.Is(err, context.Canceled) || n == 0 || n > 100 || m.Stopped() {
		t.Errorf("with a context that ends, got %d, %v", n, err)
	}
}

// One call's deadline is not spent on what earlier ones have queued, unless that is more than all of theirs.
func TestDeadlineOfQueuedCalls(t *testing.T) {
	p := newPasture(t, "mod.wasm", func(l *runtime.Limits) { l.Deadline = time.Second })
	for each, want := range map[time.Duration]error{400 * time.Millisecond: nil, 600 * time.Millisecond: runtime.CauseDeadline} {
		m := p.start()
		m.Game.OnCall = func(context.Context, string) error { time.Sleep(each); return nil }
		synctest.Test(t, func(t *testing.T) {
			if _, err := m.CallUpdateEach(context.Background(), slices.Repeat([]herd.Step{{Deed: herd.DeedHurtTwice}}, 300)); !errors.Is(err, want) {
				t.Errorf("with calls of %v, got %v", each, err)
			}
		})
	}
}

func TestTableGrowsUnderItsMods(t *testing.T) {
	p, table, steps := newPasture(t, "mod.wasm", nil), field.NewPositionTable(), walk(50, 8)
	rows := slices.Repeat([]field.Vec2{{X: 1, Y: 2}}, 500_000)
	early := p.start(table)
	for _, n := range []int{10, 50_000, len(rows)} {
		must.Do(table.Set(rows[:n]))
		must.Do(p.start(table).Close()) // and after others have left
	}
	got, want := must.Get(early.CallDigestEach(t.Context(), steps, 0)), must.Get(p.start(table).CallDigestEach(t.Context(), steps, 0))
	if !slices.Equal(got, want) || slices.ContainsFunc(early.Game.Calls, func(call string) bool { return strings.HasPrefix(call, "position") }) {
		t.Errorf("it got other rows, or called %v", early.Game.Calls)
	}
}

func TestScriptErrorEndsOnlyTheBatch(t *testing.T) {
	m, steps := newPasture(t, "main.lua", nil).start(herd.Tables(64)...), walk(5, 2)
	steps[3].Deed = herd.DeedTrap
	n, err := m.CallUpdateEach(t.Context(), steps)
	if n != 3 || !errors.Is(err, runtime.CauseScript) || len(m.Game.Calls) != 8 {
		t.Errorf("got %d, %v, after %v", n, err, m.Game.Calls)
	}
	must.Get(m.CallUpdateEach(t.Context(), steps[n+1:]))
}

func TestTableServesModsOnManyGoroutines(t *testing.T) {
	p, tables, steps := newPasture(t, "mod.wasm", nil), herd.Tables(64), walk(200, 4)
	results := make([][]uint64, 4)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i] = must.Get(p.start(tables...).CallDigestEach(t.Context(), steps, 0)) })
	}
	if group.Wait(); len(slices.CompactFunc(results, slices.Equal)) != 1 {
		t.Error("the mods saw different rows")
	}
}

func TestTables(t *testing.T) {
	ctx, p := t.Context(), newPasture(t, "main.lua", nil)
	seen := func(m *herder, id uint32) string { // the script pushes each to where it is
		m.Game.Calls = nil
		must.Do(m.CallUpdate(ctx, herd.Step{Seed: id + 63, Calls: 1}))
		return strings.Join(m.Game.Calls[2:], "; ")
	}
	expect := func(m *herder, id uint32, want string) {
		t.Helper()
		if got := seen(m, id); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	shared, own := field.NewPositionTable(), field.NewPositionTable()
	a, b, c := p.start(shared), p.start(shared), p.start(shared)
	must.Do(errors.Join(shared.Set([]field.Vec2{{X: 1e-45}, {Y: 1e-45}}), own.Set(make([]field.Vec2, 100_000)), c.SetTable(own)))
	expect(a, 0, "push 0 1 0")
	expect(b, 1, "push 1 0 1")
	expect(c, 0, "push 0 0 0")
	expect(a, 4, "position 4; push 4 1082130432 4286578686")

	var s snapshot.Snapshot
	must.Do(errors.Join(s.Take(a.Mod), shared.SetRow(2, field.Vec2{X: 3e-45}), shared.SetRow(0, field.Vec2{})))
	must.Do(errors.Join(s.Restore(a.Mod), b.Swap(ctx, p.pkg)))
	expect(a, 2, "push 2 2 0")
	expect(b, 0, "push 0 0 0")
	must.Do(shared.Set(nil))
	expect(b, 0, "position 0; push 0 0 4286578686")

	beasts := field.NewLookUpTable()
	must.Do(beasts.Set(make([]field.Beast, 2)))
	if err := beasts.Set([]field.Beast{{}, {}, {Kind: 9}}); err == nil || !strings.Contains(err.Error(), "row 2") || beasts.Len() != 2 {
		t.Errorf("a bad row gave %v, and left %d", err, beasts.Len())
	}
	if beasts.SetRow(3, field.Beast{}) == nil || must.Get(dynamicHerder(t, strings.Clone)).SetTable(beasts) == nil {
		t.Error("it took a row past the end, or a table for another API")
	}
}
