package modtest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/modtest"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func TestItTakesTheGamesTables(t *testing.T) {
	m := modtest.New("hud", modtest.Config{})
	defer m.Close()
	if err := errors.Join(m.SetTable(herd.Tables(1)[0]), m.Call(t.Context(), func(context.Context) error { return nil })); err != nil {
		t.Error(err)
	}
}

func TestAnImportSeesTheMod(t *testing.T) {
	m := modtest.New("hud", modtest.Config{
		Manifest: "local = true\ngame.colour = 'red'\ntowers.most = 3\nsandbox = { permissions = ['trade'], optional-permissions = ['clipboard'] }",
		Assets:   map[string]string{"maps/one.txt": "#..#"},
	})
	defer m.Close()
	var got string
	must.Do(m.Call(t.Context(), func(ctx context.Context) error {
		pkg := runtime.Caller(ctx).Package()
		table := must.Get(runtime.GameTable[struct{ Colour string }](pkg.Manifest()))
		got = fmt.Sprintf("%v %s %s %s", pkg.Manifest().Local, table.Colour, must.Get(fs.ReadFile(pkg.Assets(), "maps/one.txt")), sandbox.Held(pkg).Names())
		return nil
	}))
	if want := "true red #..# [trade]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAModOutlivesEachFailure(t *testing.T) {
	m := modtest.New("a", modtest.Config{})
	defer m.Close()
	refused := errors.New("refused")
	for want, f := range map[error]func(context.Context) error{
		refused:            func(context.Context) error { return refused },
		runtime.CauseError: func(context.Context) error { panic("oops") },
		runtime.CauseFuel:  func(ctx context.Context) error { return runtime.Caller(ctx).Charge(1 << 40) },
	} {
		if err := m.Call(t.Context(), f); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if err := m.Call(t.Context(), func(context.Context) error { return nil }); err != nil || m.Charged() != 0 {
			t.Errorf("after %v, got %v and a charge of %d", want, err, m.Charged())
		}
	}
}

func TestAnImportMayEmit(t *testing.T) {
	host := must.Get(town.NewHost[*town.Game](runtime.GameLimits()))
	defer host.Close()
	var heard []uint32
	mods := must.Get(manager.Open(t.Context(), host, town.Start, func(*runtime.Mod) *town.Game {
		return &town.Game{Script: func(c town.Cue) town.Action {
			if c.Handler == town.Killed {
				heard = append(heard, c.Arg)
			}
			return town.Action{}
		}}
	}, manager.Config{Embedded: fstest.MapFS{
		"ear/mod.toml": {Data: []byte("id = 'ear'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'")},
		"ear/mod.wasm": {Data: town.Puppet{}.Component()},
	}}))
	defer mods.Close()

	m := modtest.New("a", modtest.Config{})
	defer m.Close()
	must.Do(m.Call(t.Context(), func(ctx context.Context) error {
		town.EmitKilled(ctx, nil, 6)
		town.EmitKilled(ctx, mods, 7)
		return nil
	}))
	if fmt.Sprint(heard) != "[7]" || m.Charged() == 0 {
		t.Errorf("the listener heard %v, for %d fuel", heard, m.Charged())
	}
}

func TestABadIDPanics(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "the id `No Good` must be") {
			t.Errorf("got %s", got)
		}
	}()
	modtest.New("No Good", modtest.Config{})
}
