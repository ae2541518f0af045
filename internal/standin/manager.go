package standin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/manager"
	filesapi "github.com/pfx-mod/pfx/runtime/mods/files"
)

// A Manager runs a stand-in's mods.
type Manager = manager.Manager[*runtime.Hosted[script]]

// A Cast is the mods for [Game.Open].
type Cast struct {
	manager.Config
	// Lead is the id of the mod that the others are there for, if any, and Settings are
	// the values that it starts with.
	Lead     string
	Settings map[string]string
}

// Open runs mods under a manager, as a game does, so it takes the same ones. prepare sees
// each just before it starts. A mod's own fault is final.
//
// Nothing of the player's is touched: what mods write goes in a folder that [Game.Close]
// removes. That closes the manager too, so a Game opens only one.
func (g *Game) Open(ctx context.Context, cast Cast, prepare func(*runtime.Mod)) (_ *Manager, err error) {
	// The folder is made at the first write, so a load needs no room there, and leaves nothing.
	g.scratch = filepath.Join(os.TempDir(), "pfxgen-"+rand.Text())
	if len(cast.Settings) > 0 {
		cast.Home = g.scratch
		if err := cast.chooseSettings(); err != nil {
			return nil, err
		}
	}
	if schema.FindInterface(g.API().Imports, filesapi.Interface.Name) != nil {
		g.Use(files.New(files.Config{Root: filepath.Join(g.scratch, "files")}))
	}
	cast.Faults = faults.Policy{Faults: 1}

	start := func(ctx context.Context, h *runtime.Host[script], pkg *runtime.Package, newState func(*runtime.Mod) script) (*runtime.Hosted[script], error) {
		return h.Start(ctx, pkg, newState)
	}
	g.manager, err = manager.Open(ctx, g.Host, start, func(m *runtime.Mod) script {
		s := script{}
		_ = m.SetHook(g.overrule(m, s)) // it cannot fail before the start
		prepare(m)
		return s
	}, cast.Config)
	return g.manager, err
}

// chooseSettings writes them as a player would, since [manager.Manager.Set] comes too late for @start.
func (c Cast) chooseSettings() error {
	type chosen struct {
		Mod    string            `json:"mod"`
		Values map[string]string `json:"values"`
	}
	data, err := json.Marshal(struct {
		Version  int      `json:"version"`
		Settings []chosen `json:"settings"`
	}{1, []chosen{{c.Lead, c.Settings}}})
	if err := errors.Join(err, os.Mkdir(c.Home, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Home, "mods.json"), data, 0o600)
}

// overrule returns a hook that gives the answers from [Game.Answer] for the imports that
// pfx serves itself, or nil if there are none.
func (g *Game) overrule(m *runtime.Mod, s script) abi.Hook {
	answered := map[string]*schema.Func{}
	for _, i := range g.offered {
		for _, f := range i.Funcs {
			if strings.HasPrefix(i.Name, "pfx:mods/") && len(g.answers[f]) > 0 {
				answered[i.Qualify(f.Name)] = f
			}
		}
	}
	if len(answered) == 0 {
		return nil
	}
	return func(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		result, err := next(args)
		if f := answered[x.Interface.Qualify(x.Func.Name)]; f != nil && x.Import && err == nil {
			result = g.answer(m, s, f)
		}
		return result, err
	}
}

// TakeNotices returns what has happened to the mods, without letting a tick call any.
func TakeNotices(mods *Manager) []manager.Notice {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return mods.Step(ended)
}
