package luaname

import (
	"testing"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func TestPlaces(t *testing.T) {
	want := map[*schema.Func]string{}
	in := func(name string, funcs ...string) *schema.Interface {
		i := &schema.Interface{Name: name}
		for n := 0; n < len(funcs); n += 2 {
			f := &schema.Func{Name: funcs[n]}
			i.Funcs, want[f] = append(i.Funcs, f), funcs[n+1]
		}
		return i
	}
	world := &schema.World{
		Imports: []*schema.Interface{
			in("pfx:mods/log@0.1.0", "line", "log_.line"),
			in("a:b/log@1.0.0", "say-it", "log.say_it", "end", "log.end_", "type", "log.type"),
			in("a:b/table", "[constructor]big-car", "table_.big_car.new", "[method]big-car.drop", "table_.big_car.drop_"),
			in("", "print", "print_", "seed", "seed"),
		},
		Exports: []*schema.Interface{in("", "on-damage", "on_damage", "seed", "seed_"), in("chat", "on-said", "chat.on_said")},
	}
	for f, place := range Places(world, in("c:d/chat", "mute", "chat_.mute")) {
		if place.String() != want[f] {
			t.Errorf("%s is at %s, want %s", f.Name, place, want[f])
		}
		delete(want, f)
	}
	if len(want) > 0 {
		t.Errorf("no place for %v", want)
	}
}
