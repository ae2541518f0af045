package runtime_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// However a mod ends, each resource that the game gave it comes back exactly
// once: dropped, or in a result.
func TestGamesResourcesComeBackOnce(t *testing.T) {
	handBack := func(m *subject, handle uint64, thenTrap bool) (abi.Value, error) {
		return m.Call(m.tb.Context(), "hand-back", u32(handle), abi.BoolValue(thenTrap))
	}
	for name, c := range map[string]struct {
		run     func(*testing.T, *lab, *subject)
		dropped []uint64
	}{
		"closed": {func(*testing.T, *lab, *subject) {}, []uint64{1, 2}},
		"dropped twice": {func(_ *testing.T, _ *lab, m *subject) {
			m.do("discard", 2)
			m.fail(runtime.CauseTrap, "discard", 2)
		}, []uint64{2, 1}},
		"handed back": {func(t *testing.T, _ *lab, m *subject) {
			wantEqual(t, "id", must.Get(handBack(m, 2, false)).Handle().ID(), 2)
		}, []uint64{1}},
		"handed back by a call that then fails": {func(t *testing.T, _ *lab, m *subject) {
			_, err := handBack(m, 2, true)
			wantStop(t, err, runtime.CauseTrap)
		}, []uint64{2, 1}},
		"passed after an argument that could not be lowered": {func(t *testing.T, l *lab, m *subject) {
			tokens := abi.ListValue(schema.List(schema.Own(l.token)), l.own(7), l.own(8))
			_, err := m.Call(t.Context(), "keep", abi.StringValue(strings.Repeat("x", 60_001)), tokens)
			wantStop(t, err, runtime.CauseTrap)
		}, []uint64{1, 2, 7, 8}},
		"only lent": {func(t *testing.T, l *lab, m *subject) {
			_, err := m.Call(t.Context(), "cling", abi.HandleValue(schema.Borrow(l.token), abi.HandleOf(9)))
			wantWords(t, stopOf(t, err, runtime.CauseTrap), "borrowed handle was not dropped")
		}, []uint64{1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, nil)
			m := l.start("a")
			m.do("hoard", 2)
			_, held := inner.Of(m.Mod).Holdings()
			wantEqual(t, "held", held, 2)
			c.run(t, l, m)
			if err := m.Close(); err != nil {
				t.Fatal(err)
			}
			wantEqual(t, "dropped", m.dropped, c.dropped)
		})
	}
}

func TestModsResources(t *testing.T) {
	l := newLab(t, nil)
	jar := schema.FindInterface(l.API().Exports, labShelf).Resource("jar")
	newJar := func(m *subject, n uint64) abi.Handle { return m.do(labShelf+"#[constructor]jar", n).Handle() }
	peek := func(m *subject, h abi.Handle) (abi.Value, error) {
		return m.Call(t.Context(), labShelf+"#[method]jar.peek", abi.HandleValue(schema.Borrow(jar), h))
	}

	a, b := l.start("a"), l.start("b")
	first := newJar(a, 5)
	wantEqual(t, "peek", must.Get(peek(a, first)).Uint(), 5)
	for range 2 {
		if err := first.Drop(t.Context(), jar); err != nil {
			t.Fatal(err)
		}
	}
	wantEqual(t, "destroyed", a.do(labShelf+"#broken").Uint(), 5)

	// The second jar takes the first one's index, here and in the other mod.
	second := newJar(a, 6)
	newJar(b, 7)
	_, err := peek(b, second)
	wantWords(t, stopOf(t, err, runtime.CauseError), "another mod's")
	_, err = peek(a, first)
	wantWords(t, stopOf(t, err, runtime.CauseError), "was dropped")
	wantStop(t, second.Drop(t.Context(), jar), runtime.CauseDisabled)
}
