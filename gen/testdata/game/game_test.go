package game_test

import (
	"fmt"
	"reflect"
	"testing"
	"unsafe"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"

	"example.com/game/names"
	"example.com/game/play"
	"example.com/game/play/game"
)

func TestAPIIsWhatWITLowers(t *testing.T) {
	for file, got := range map[string]runtime.API{"play.wit": play.API, "names.wit": names.API} {
		model, err := wit.Load(file, wit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		want, err := model.Root.Worlds[0].Schema()
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(&got, want) {
			t.Errorf("%s: the API differs", file)
		}
		if got, want := sharing(&got), sharing(want); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: types are shared as\n%v, not as\n%v", file, got, want)
		}
	}
}

// sharing numbers the types and resources of an API by their pointers.
func sharing(api *runtime.API) (list []int) {
	numbers := map[any]int{}
	note := func(pointer any) {
		if numbers[pointer] == 0 {
			numbers[pointer] = len(numbers) + 1
		}
		list = append(list, numbers[pointer])
	}
	var visit func(t *schema.Type)
	visit = func(t *schema.Type) {
		if note(t); t != nil {
			note(t.Resource())
			visit(t.Elem())
			for _, f := range t.Fields() {
				visit(f.Type)
			}
		}
	}
	for _, i := range append(api.Imports, api.Exports...) {
		for _, def := range i.Types {
			note(def.Resource)
			visit(def.Type)
		}
		for _, f := range i.Funcs {
			visit(f.Result)
			for _, param := range f.Params {
				visit(param.Type)
			}
		}
	}
	return list
}

func TestVariant(t *testing.T) {
	at := game.Vec2{X: 1, Y: 2}
	hit := game.NewEventHit(at)
	if got, ok := hit.Hit(); !ok || got != at || hit.Kind() != game.EventKindHit {
		t.Errorf("Hit() = %v, %v", got, ok)
	}
	if got, ok := hit.Missed(); ok || got != (game.Vec2{}) {
		t.Errorf("Missed() = %v, %v: it shows the field that it shares", got, ok)
	}
	if hit == game.NewEventMissed(at) || !(game.Event{}).Start() {
		t.Error("cases are mixed up")
	}
	type shared struct {
		kind uint8
		at   game.Vec2
		said string
	}
	if unsafe.Sizeof(hit) != unsafe.Sizeof(shared{}) {
		t.Errorf("an Event takes %d bytes", unsafe.Sizeof(hit))
	}
}

func TestString(t *testing.T) {
	got := fmt.Sprintln(game.ColorGreen, game.Color(7), game.GearLights|game.GearHorn, game.Gear(0), game.Gear(6),
		game.NewEventStart(), abi.Some(game.NewEventSaid("hi")))
	if want := "green 7 lights|horn 0 horn|0x4 start some(said(hi))\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
