package wave_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

const play = `package my-game:play@0.1.0;
	interface events {
		resource car { constructor(); count: static func() -> u32; }
		hit: func(force: u8);
		bump: func();
		reset: func();
	}
	world play {
		export events;
		export admin: interface { reset: func(); }
		export bump: func(by: u32, why: option<string>, %type: option<u8>);
		export %list: func(limit: option<u8>);
	}`

func TestParseCall(t *testing.T) {
	const events = "my-game:play/events@0.1.0#"
	exports := worldOf(t, play).Exports
	for src, want := range map[string]string{
		"bump(1)":                      "bump 1 none none",
		` bump ( 1, "(", ) // comment`: `bump 1 some("(") none`,
		"list()":                       "list none",
		"%list(1)":                     "list some(1)",

		"hit(1)":                           events + "hit 1",
		"events.hit(1)":                    events + "hit 1",
		"my-game:play/events.hit(1)":       events + "hit 1",
		"my-game:play/events.hit@0.1.0(1)": events + "hit 1",
		events + "hit(1)":                  events + "hit 1",
		"events.bump()":                    events + "bump",
		"admin.reset()":                    "admin#reset",
		"[static]car.count()":              events + "[static]car.count",

		"":                  "column 1: expected the name of a function, but found the end",
		"hit":               "column 4: expected `(` and the arguments of `hit: func(force: u8)`, but found the end",
		"hit()":             "column 5: expected the argument `force: u8`",
		"hit(1, 2)":         "column 8: expected `)`, as `hit: func(force: u8)` takes no more, but found `2`",
		"hit(1) -> ()":      "column 8: expected the end, but found `-`",
		"reset()":           "column 1: `reset` is ambiguous; write one of `events.reset`, `admin.reset`",
		"[constructor]car(": "`[constructor]car: func() -> car` passes a resource, and WAVE has no way to write a resource",
	} {
		call, err := wave.ParseCall(exports, src)
		got := call.Name
		for _, arg := range call.Args {
			got += " " + wave.Format(arg)
		}
		if err != nil {
			got = err.Error()
		}
		if got != want || errors.Is(err, wave.ErrResource) != strings.Contains(want, "resource") {
			t.Errorf("%s:\n got %s\nwant %s", src, got, want)
		}
	}
}

func TestFindNothing(t *testing.T) {
	exports := worldOf(t, play).Exports
	for _, name := range []string{"hot", "admin.hit", "my-game:play/events.hit@0.2.0"} {
		if _, _, err := wave.Find(exports, name); err == nil || !strings.Contains(err.Error(), "`hit`, `events.bump`") {
			t.Errorf("%s: got %v, want a list of the functions", name, err)
		}
	}
}

func ExampleParseCall() {
	point := schema.Record("point", schema.Field{Name: "x", Type: schema.F32}, schema.Field{Name: "y", Type: schema.F32})
	exports := []*schema.Interface{{ // a game would use play.API.Exports
		Name:  "my-game:play/events@0.1.0",
		Funcs: []*schema.Func{{Name: "hit", Params: []schema.Field{{Name: "at", Type: point}}}},
	}}

	call, _ := wave.ParseCall(exports, "hit({y: 2.50, x: 1e2})")
	fmt.Println(call.Name, wave.Format(call.Args[0]))

	_, err := wave.ParseCall(exports, "hit({x: 1})")
	fmt.Println(err)
	// Output:
	// my-game:play/events@0.1.0#hit {x: 100, y: 2.5}
	// column 10: expected the field `y: f32`
}
