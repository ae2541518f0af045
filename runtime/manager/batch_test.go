package manager_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
)

type herders = manager.Manager[*herd.Mod[*herd.Game]]

// openHerders runs a mod for each entry, named a, b and so on. onCall sees their calls to the game.
func openHerders(t *testing.T, onCall func(ctx context.Context, id, call string), entries ...string) *herders {
	host := must.Get(herd.NewHost[*herd.Game](runtime.GameLimits()))
	host.Use(lua.New())
	folders, tables := fstest.MapFS{}, herd.Tables(64)
	for i, entry := range entries {
		id := string(rune('a' + i))
		folders[id+"/mod.toml"] = &fstest.MapFile{Data: herd.Manifest(id, entry)}
		folders[id+"/"+entry] = &fstest.MapFile{Data: map[string][]byte{"mod.wasm": herd.Herder, "main.lua": herd.Script}[entry]}
	}
	mods := must.Get(manager.Open(t.Context(), host, herd.Start, func(m *runtime.Mod) *herd.Game {
		for _, table := range tables {
			must.Do(m.SetTable(table))
		}
		return &herd.Game{OnCall: func(ctx context.Context, call string) error {
			onCall(ctx, m.ID(), call)
			return nil
		}}
	}, manager.Config{Embedded: folders}))
	t.Cleanup(func() { must.Do(mods.Close()); must.Do(host.Close()) })
	mods.Step(t.Context())
	return mods
}

func TestFilterEach(t *testing.T) {
	mods := openHerders(t, func(context.Context, string, string) {}, "main.lua", "mod.wasm", "main.lua")
	steps := []herd.Step{{Calls: 2}, {Deed: herd.DeedCancel}, {Seed: 10}, {Seed: 20, Deed: herd.DeedTrap}, {Deed: herd.DeedCancel}, {Seed: 30}}
	got, ok := herd.EmitDamageEach(t.Context(), mods, steps)
	// All three fail on the fourth, which stops only the one that is no script.
	want := []herd.Step{{Seed: 3, Calls: 2}, {}, {Seed: 13}, steps[3], {}, {Seed: 32}}
	if !slices.Equal(got, want) || !slices.Equal(ok, []bool{true, false, true, true, false, true}) || steps[0].Seed != 0 {
		t.Errorf("got %v, %v", got, ok)
	}
	if notices := fmt.Sprint(mods.Step(t.Context())); !strings.Contains(notices, "`b` trapped (unreachable) at element 2 of a batch") {
		t.Errorf("the notices are %s", notices)
	}
	if got, ok := herd.EmitDamageEach(t.Context(), nil, steps); !slices.Equal(got, steps) || slices.Contains(ok, false) {
		t.Errorf("with no manager, got %v, %v", got, ok)
	}
}

func TestNotifyEach(t *testing.T) {
	var order strings.Builder
	steps, raised := slices.Repeat([]herd.Step{{Deed: herd.DeedHurtTwice}}, 2), false
	mods := openHerders(t, func(ctx context.Context, id, _ string) {
		if order.WriteString(id); !raised {
			raised = true
			herd.EmitKilledEach(ctx, nil, steps)
		}
	}, "mod.wasm", "mod.wasm")
	herd.EmitKilledEach(t.Context(), mods, steps)
	// The game's go listener by listener. Those that a queued call raised wait for them.
	if got, want := order.String(), "aaaabbbb"+"aabbaabb"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
