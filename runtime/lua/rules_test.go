package lua_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func TestBreakingARuleIsAnError(t *testing.T) {
	api := guest.World(`
record stop { x: s8, id: u64 }
/// @range speed -0.1..0.1
import steer: func(speed: f32);
/// @length name 1..3
/// @range stops.x -5..5
/// @range stops.id 1..
import route: func(name: string, stops: option<list<stop>>);`)
	m := start(t, hostFor(t, api, func(*schema.Func, []abi.Value) abi.Value { return abi.Value{} }), `
local function try(...) print(select(2, pcall(...)) or "ok") end
try(steer, 0.1) try(steer, -0.11) try(steer, 0 / 0)
try(route, "abc") try(route, "")
try(route, "a", { { x = -5, id = -1 } })
try(route, "a", { { x = 0, id = 1 }, { x = -6, id = 1 } })
try(route, "a", { { x = 0, id = 0 } })`)
	const breaks = ": it breaks the game's rule "
	if diff := cmp.Diff([]string{
		"ok", "steer: speed" + breaks + "`@range speed -0.1..0.1`", "steer: speed" + breaks + "`@range speed -0.1..0.1`",
		"ok", "route: name" + breaks + "`@length name 1..3`",
		"ok", "route: stops[2].x" + breaks + "`@range stops.x -5..5`", "route: stops[1].id" + breaks + "`@range stops.id 1..`",
	}, m.TakeLog()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
