package events

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/wave"
)

func TestAStoredEventIsReadAfterItsTypesHaveGrown(t *testing.T) {
	api := guest.World(`
		enum kind { a, b }
		record pos { x: u8, y: u8,
			/// @default some(3)
			z: option<u8> }
		variant move { to(list<tuple<pos>>), wait }
		/// @event
		export on-move: func(move: option<move>, kind: kind,
			/// @default "why"
			note: string);`)
	e := New(&runtime.Set[*runtime.Mod]{}, *api, nil, nil).byName["on-move"]
	for stored, want := range map[string]string{
		`(some(to([({x: 1})])))`:                       `(some(to([({x: 1, y: 0, z: some(3)})])), a, "why")`,
		`(some(to([({x: 1, y: 2, z: none})])), b, "")`: `(some(to([({x: 1, y: 2, z: none})])), b, "")`,
		`(some(run))`:      "",
		`(none, a, "", 1)`: "",
	} {
		if args, ok := e.parse(stored); ok != (want != "") || ok && wave.Format(abi.Value(args)) != want {
			t.Errorf("%s became %s, want %q", stored, wave.Format(abi.Value(args)), want)
		}
	}
}

// A peer that has rolled back holds the stored form, and must spend the same allowance on it.
func TestAStoredEventWeighsTheSame(t *testing.T) {
	e := New(&runtime.Set[*runtime.Mod]{}, *guest.World("/// @event\nexport on-wave: func(ids: list<u32>, names: list<string>);"), nil, nil).byName["on-wave"]
	stored, _ := e.parse("([" + strings.Repeat("7, ", 1000) + `7], ["a", "bcd"])`)
	raised := canon.NewValue(e.params)
	raised.Set(stored)
	if a, b := newNote(e, raised, ""), newNote(e, stored, ""); a.size != b.size || a.weight != b.weight || a.size < 4004 {
		t.Errorf("it weighed %d as it was raised, and %d once stored", a.size, b.size)
	}
}

func TestAStoredEventIsFoundInALaterVersionOfItsInterface(t *testing.T) {
	b := New(&runtime.Set[*runtime.Mod]{}, *guest.World("export a:b/chat@1.3.0;", "package a:b@1.3.0 {\n/// @event\ninterface chat { on-said: func(); } }"), nil, nil)
	for name, found := range map[string]bool{"a:b/chat@1.2.0#on-said": true, "a:b/chat@0.1.0#on-said": false, "a:b/chat@1.2.0#on-won": false, "on-said": false} {
		if (b.find(name) != nil) != found {
			t.Errorf("%s: found is not %v", name, found)
		}
	}
}
