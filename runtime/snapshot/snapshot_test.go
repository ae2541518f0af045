package snapshot_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/snapshot"
	"github.com/pfx-mod/pfx/wit"
)

var check = frozenmod.Check

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(tb testing.TB, err error, words string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		tb.Errorf("got %v, want an error that says %q", err, words)
	}
}

func start(tb testing.TB, options ...runtime.Option) *frozenmod.Mod {
	g := frozenmod.New(tb, frozenmod.Limits(), options...)
	return g.Run(g.Package("abacus"))
}

func take(tb testing.TB, m *runtime.Mod) *snapshot.Snapshot {
	tb.Helper()
	var s snapshot.Snapshot
	check(tb, s.Take(m))
	return &s
}

func store(tb testing.TB, s *snapshot.Snapshot) []byte {
	tb.Helper()
	var b bytes.Buffer
	equal(tb, "the bytes written", must.Get(s.WriteTo(&b)), int64(b.Len()))
	return b.Bytes()
}

func read(stored []byte) (*snapshot.Snapshot, error) {
	return snapshot.Read(bytes.NewReader(stored), 1<<30)
}

// agree plays steps on one mod, and on another that keeps going back, sometimes through
// a stream, to play others and then these. A step returns all that the game sees of it.
func agree[M any](t *testing.T, steps int, straight, rewound M, mod func(M) *runtime.Mod, step func(M, *rand.Rand) string) {
	t.Helper()
	do := func(m M, seed uint64) string {
		rng := rand.New(rand.NewPCG(seed, 7))
		if rng.IntN(3) == 0 {
			mod(m).Tick()
		}
		seen := step(m, rng)
		return fmt.Sprint(seen, mod(m).FuelUsed(), mod(m).FuelLeft(), mod(m).TakeLog(), mod(m).DroppedLines(), must.Get(snapshot.Hash(mod(m))))
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var ring snapshot.Snapshot
	for i := range steps {
		check(t, ring.Take(mod(rewound)))
		for range rng.IntN(4) {
			do(rewound, rng.Uint64())
		}
		s := &ring
		if i%4 == 0 {
			s = must.Get(read(store(t, s)))
		}
		check(t, s.Restore(mod(rewound)))
		seed := rng.Uint64()
		equal(t, fmt.Sprint("step ", i), do(rewound, seed), do(straight, seed))
		if mod(straight).Stopped() && i%3 == 0 {
			check(t, errors.Join(mod(straight).Swap(t.Context(), mod(straight).Package()), mod(rewound).Swap(t.Context(), mod(rewound).Package())))
		}
	}
}

func TestARewoundModAgreesWithAStraightRun(t *testing.T) {
	names := []string{"step", "step", "step", "grow", "hoard", "hoard", "hoard", "discard", "unwrap", "divide", "pot", "say"}
	for name, options := range map[string][]runtime.Option{"default": nil, "interpreter": {runtime.WithInterpreter()}} {
		t.Run(name, func(t *testing.T) {
			mod := func(m *frozenmod.Mod) *runtime.Mod { return m.Mod }
			agree(t, 400, start(t), start(t, options...), mod, func(m *frozenmod.Mod, rng *rand.Rand) string {
				name := names[rng.IntN(len(names))]
				switch {
				case m.Stopped():
					return m.Err().Error()
				case name == "say":
					return m.Say("a") + m.Say("b")
				case name == "pot":
					jar := m.Pot(3)
					if rng.IntN(2) == 0 {
						m.Break(jar)
					}
					return fmt.Sprint(jar.Ref())
				}
				v, err := m.Try(name, rng.Uint64N(5))
				if err != nil {
					return err.Error()
				}
				return fmt.Sprint(v.Uint())
			})
		})
	}
}

func TestARestoreDropsNothing(t *testing.T) {
	m := start(t)
	kept := m.Exercise()
	running := take(t, m.Mod)
	m.Do("hoard", 9)
	m.Break(kept)
	check(t, running.Restore(m.Mod))
	equal(t, "the jar", must.Get(m.Peek(kept)), 11)
	equal(t, "the tokens dropped", m.Dropped, []uint64{1, 3})

	_, failure := m.Try("divide", 0)
	equal(t, "the tokens dropped by the stop", m.Dropped, []uint64{1, 3, 2, 4})
	stopped := must.Get(read(store(t, take(t, m.Mod))))
	check(t, running.Restore(m.Mod))
	equal(t, "the jar after the revival", must.Get(m.Peek(kept)), 11)

	m.Dropped = nil
	check(t, stopped.Restore(m.Mod))
	equal(t, "the stop", m.Err().Error(), failure.Error())
	equal(t, "the tokens dropped by the restore", m.Dropped, nil)

	check(t, running.Restore(m.Mod))
	check(t, m.Close())
	equal(t, "the tokens dropped at the end", m.Dropped, []uint64{2, 4})
	wantError(t, running.Restore(m.Mod), "the game closed it")
}

func TestHandlesTravelWithASnapshot(t *testing.T) {
	first, joiner := start(t), start(t)
	ref := first.Exercise().Ref()
	check(t, must.Get(read(store(t, take(t, first.Mod)))).Restore(joiner.Mod))
	equal(t, "the jar", must.Get(joiner.Peek(ref.In(joiner.Mod))), 11)
}

func TestTheHashSeesEveryKindOfState(t *testing.T) {
	m := start(t)
	seen := map[uint64]int{}
	for i, change := range []func(*state){
		func(*state) {},
		func(s *state) { s.FuelLeft-- },
		func(s *state) { s.Instance.Words[0]++ },
		func(s *state) { s.Instance.Serial++ },
		func(s *state) { s.Instance.Memories[0].Pages++ },
		func(s *state) { s.Instance.Memories[0].Data[100]++ },
		func(s *state) { s.Instance.Tables[0].Slots[1].Rep++ },
	} {
		if i == 0 {
			m.Exercise()
		}
		var s state
		check(t, inner.Of(m).Capture(&s))
		change(&s)
		hash := maps.Collect(forge(s).Hashes())["abacus"]
		if other, ok := seen[hash]; ok {
			t.Errorf("changes %d and %d give the same hash", other, i)
		}
		seen[hash] = i
	}
	if i, ok := seen[must.Get(snapshot.Hash(m.Mod))]; !ok || i != 0 {
		t.Error("Hash and Hashes differ")
	}
}

func TestASet(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits())
	newSet := func(pkgs ...*runtime.Package) *runtime.Set[*frozenmod.Mod] {
		set, _ := runtime.StartAll(pkgs, func(p *runtime.Package) (*frozenmod.Mod, error) { return g.Run(p), nil })
		return set
	}
	hashes := func(set runtime.Mods) map[string]uint64 {
		var s snapshot.Snapshot
		check(t, s.TakeSet(set))
		return maps.Collect(s.Hashes())
	}
	a, b, c := g.Package("a"), g.Package("b"), g.Package("c")
	set := newSet(a, b, c)
	for i, m := range slices.Collect(set.All()) {
		m.Do("step", uint64(i))
	}
	var s snapshot.Snapshot
	wantError(t, s.RestoreSet(set), "has not been taken")
	check(t, s.TakeSet(set))
	sent := must.Get(read(store(t, &s)))
	joiner := newSet(c, a, b)
	check(t, sent.RestoreSet(joiner))
	equal(t, "the joiner's hashes", hashes(joiner), hashes(set))

	rebuilt := must.Get(g.Load(bytes.Replace(frozenmod.Manifest, []byte("abacus"), []byte("b"), 1), append(slices.Clone(frozenmod.Component), 0, 2, 1, 'x')))
	other := newSet(a, rebuilt, g.Package("d"))
	before := hashes(other)
	err := sent.RestoreSet(other)
	mismatch, _ := errors.AsType[*snapshot.Mismatch](err)
	equal(t, "the mismatch", mismatch, &snapshot.Mismatch{Added: []string{"d"}, Removed: []string{"c"}, Changed: []string{"b"}})
	wantError(t, err, "added `d`; removed `c`; changed `b`")
	wantError(t, sent.Restore(inner.Of(other).At(1)), "changed `b`")
	equal(t, "the hashes after a mismatch", hashes(other), before)

	closed := newSet(a, b, c)
	check(t, inner.Of(closed).At(2).Close())
	before = hashes(closed)
	wantError(t, sent.RestoreSet(closed), "mod `c` is disabled")
	equal(t, "the hashes after the last mod's refusal", hashes(closed), before)
}

func TestAClosedPackage(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits())
	a, b := g.Run(g.Package("a")), g.Run(g.Package("b"))
	var set runtime.Set[*runtime.Mod]
	check(t, errors.Join(set.Add(a.Mod), set.Add(b.Mod)))
	b.Package().Close()
	var s snapshot.Snapshot
	check(t, s.TakeSet(&set))
	want := b.Do("grow", 1)
	check(t, s.RestoreSet(&set))
	equal(t, "the size after a rewind through growth", b.Do("grow", 1), want)

	a.Do("step", 1)
	before := must.Get(snapshot.Hash(a.Mod))
	_, _ = b.Try("divide", 0)
	wantError(t, s.RestoreSet(&set), "its package is closed")
	equal(t, "the other mod's hash after the refusal", must.Get(snapshot.Hash(a.Mod)), before)
}

func TestABusyModIsRefused(t *testing.T) {
	m := start(t)
	s := take(t, m.Mod)
	m.Draw = func(context.Context, uint64) (uint64, error) {
		for _, err := range []error{s.Restore(m.Mod), s.Take(m.Mod)} {
			if !errors.Is(err, runtime.ErrBusy) {
				t.Errorf("got %v, want ErrBusy", err)
			}
		}
		return 0, nil
	}
	m.Do("step", 1)
}

func TestAModThatChangesItsTablesIsRefused(t *testing.T) {
	api := must.Get(must.Get(must.Get(wit.Load("../testdata/lab.wit", wit.Options{})).World("")).Schema())
	component := must.Get(wrap.Component(must.Get(os.ReadFile("../testdata/lab.wasm")), api, wrap.Options{API: "0.1.0"}))
	g := must.Get(standin.New(*api, frozenmod.Limits()))
	defer g.Close()
	err := new(snapshot.Snapshot).Take(must.Get(g.Start(t.Context(), must.Get(g.Load(frozenmod.Manifest, component)))))
	if wantError(t, err, "mod `abacus` cannot be captured: its code can change a table"); !errors.Is(err, snapshot.ErrTables) {
		t.Errorf("%v is not ErrTables", err)
	}
}

func TestManyModsRestoreFromOneSnapshot(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits())
	pkg := g.Package("abacus")
	first := g.Run(pkg)
	first.Exercise()
	s, want := take(t, first.Mod), first.Do("step", 2)
	var group sync.WaitGroup
	for range 4 {
		m := g.Run(pkg)
		group.Go(func() {
			for range 20 {
				if err := s.Restore(m.Mod); err != nil || m.Do("step", 2) != want {
					t.Errorf("another future, with the error %v", err)
				}
			}
		})
	}
	group.Wait()
}

func TestNothingIsAllocatedOnceWarm(t *testing.T) {
	g := frozenmod.New(t, frozenmod.Limits())
	var set runtime.Set[*frozenmod.Mod]
	running, failed := g.Run(g.Package("a")), g.Run(g.Package("b"))
	check(t, errors.Join(set.Add(running), set.Add(failed)))
	running.Exercise()
	_, err := failed.Try("divide", 0)
	wantError(t, err, "divide by zero")
	var s snapshot.Snapshot
	equal(t, "allocations", testing.AllocsPerRun(200, func() {
		check(t, s.TakeSet(&set))
		check(t, s.RestoreSet(&set))
		s.Hashes()(func(string, uint64) bool { return true })
	}), 0)
}
