// Package modtest lets a game's unit test call one of its imports as some mod, with no
// compiler and no files.
//
// The function runs inside a real import of a real mod, so all that it can learn from
// [runtime.Caller] is as in the game: the mod's id, manifest, assets, permissions and fuel.
// It is the game's method that a test calls, so the rules in the WIT, such as @range and
// @capability, are not applied.
package modtest

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

//go:embed caller.wasm
var component []byte

// A Config describes a mod. The zero Config is a plain one, of version 1.0.0.
type Config struct {
	// Manifest is more of its mod.toml, such as `local = true` or a [game] table. The mod
	// holds the permissions that [sandbox] requires, and not the optional ones.
	Manifest string
	// Assets are the files of its assets folder, by path.
	Assets map[string]string
	// Fuel is the budget of each call, which also pays the fixed price of an import.
	// Default: that of [runtime.DefaultLimits].
	Fuel uint64
}

// A Mod does nothing but make the calls that a test gives it. Its [runtime.Mod] is what
// the game's newState takes.
type Mod struct {
	*runtime.Mod
	host    *runtime.Host[struct{}]
	pending func(context.Context)
	charged uint64
}

// New starts a mod with that id, which the caller should close. It panics if the id or the
// config is not valid.
func New(id string, config Config) *Mod {
	m := &Mod{}
	if err := m.start(id, config); err != nil {
		panic("modtest: " + errors.Join(err, m.Close()).Error())
	}
	return m
}

func (m *Mod) start(id string, config Config) error {
	files := fstest.MapFS{
		"mod.toml": {Data: fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '0.0.0'\nentry = 'mod.wasm'\n%s", id, config.Manifest)},
		"mod.wasm": {Data: component},
	}
	for path, contents := range config.Assets {
		files["assets/"+path] = &fstest.MapFile{Data: []byte(contents)}
	}
	limits := runtime.DefaultLimits()
	if config.Fuel > 0 {
		limits.Fuel = runtime.PerCall(config.Fuel)
	}
	source, err := runtime.ReadFS(files, limits)
	if err != nil {
		return err
	}

	act := &schema.Func{Name: "act"}
	m.host, err = runtime.NewHost[struct{}](runtime.API{
		Name:    "test",
		Imports: []*schema.Interface{{Funcs: []*schema.Func{act}}, standin.Capabilities(source.Manifest())},
		Exports: []*schema.Interface{{Funcs: []*schema.Func{{Name: "run"}}}},
	}, limits, runtime.WithInterpreter())
	if err != nil {
		return err
	}
	m.host.Linker().Dynamic(act, func(ctx context.Context, _ struct{}, _ []abi.Value) (abi.Value, error) {
		m.pending(ctx)
		return abi.Value{}, nil
	})
	terms := standin.Generous()
	terms.Approve = func(p sandbox.Permission) bool { return !p.Optional }
	pkg, err := m.host.LoadSource(context.Background(), source, sandbox.New(terms), anyManifest{})
	if err != nil {
		return err
	}
	_, err = m.host.Start(context.Background(), pkg, func(mod *runtime.Mod) struct{} {
		m.Mod = mod
		return struct{}{}
	})
	return err
}

// Call runs f as an import that the mod has called, and returns its error. If the mod cannot
// pay what f charges, or f panics, the error is the [*runtime.ModError] that a game would
// get. Unlike a game's, the mod can then be called again.
func (m *Mod) Call(ctx context.Context, f func(context.Context) error) (err error) {
	if m.Stopped() {
		if err := m.Swap(ctx, m.Package()); err != nil {
			return err
		}
	}
	m.pending = func(ctx context.Context) {
		err = f(ctx)
		m.charged = inner.Of(m.Mod).Owed()
	}
	m.charged = 0
	_, stop := m.Mod.Call(ctx, "run")
	return cmp.Or(stop, err)
}

// Charged returns the fuel that the last call's function charged, which includes that of
// the mods that it called.
func (m *Mod) Charged() uint64 { return m.charged }

// Close frees the mod.
func (m *Mod) Close() error {
	if m.host == nil {
		return nil
	}
	return m.host.Close()
}

// anyManifest stands in for the game's extensions.
type anyManifest struct{}

func (anyManifest) Tables() []string { return []string{inner.AnyTable} }

func (anyManifest) Admit(c *runtime.Candidate) error {
	inner.Of(c).KnowsLocal, inner.Of(c).StandsIn = true, true
	return nil
}
