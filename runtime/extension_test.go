package runtime_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

type extension func(*runtime.Candidate) error

func (extension) Tables() []string                   { return []string{"layer"} }
func (e extension) Admit(c *runtime.Candidate) error { return e(c) }

func TestExtensionSetsTheTerms(t *testing.T) {
	host := newHost[*dice](t, runtime.API{}, logging())
	key := new(inner.Key[string])
	host.Use(extension(func(c *runtime.Candidate) error {
		c.API.Imports, c.API.Exports = append(c.API.Imports, game.Interface), append(c.API.Exports, c.World.Exports...)
		c.Linker.Dynamic(game.Interface.Func("seed"), func(_ context.Context, m *runtime.Mod, _ []abi.Value) (abi.Value, error) {
			return abi.UintValue(schema.U64, uint64(len(m.ID()))), nil
		})
		c.Limits.Fuel = runtime.PerCall(50_000)
		key.Set(c, "kept")
		return nil
	}))
	m := must.Get(host.Start(t.Context(), must.Get(host.LoadFS(counterFiles())), nil))
	wantEqual(t, "roll", must.Get(m.Call(t.Context(), "roll")).Uint(), uint64(len("counter")))
	wantEqual(t, "budget", m.FuelUsed()+m.FuelLeft(), 50_000)
	kept, _ := key.Get(m.Package())
	wantEqual(t, "value", kept, "kept")
	wantEqual(t, "the host's own API", len(host.API().Imports)+len(host.API().Exports), 1)
}

func TestExtensionRefuses(t *testing.T) {
	host := playHost(t, logging())
	source := must.Get(runtime.ReadFS(counterFiles(), host.Limits()))
	_, err := host.LoadSource(t.Context(), source, extension(func(*runtime.Candidate) error { return io.EOF }))
	wantRefusal(t, err, runtime.RefusedPolicy, "mod `counter` EOF")
	wantEqual(t, "the extension's error", errors.Is(err, io.EOF), true)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = host.LoadSource(ended, source)
	wantEqual(t, "the context's error", errors.Is(err, context.Canceled), true)
	must.Get(host.LoadSource(t.Context(), source))
}

func TestDataOnlyMod(t *testing.T) {
	files := fstest.MapFS{"mod.toml": file("id = 'paint'\nversion = '1.0.0'\napi = '0.1.0'\n[layer]\n"), "assets/a": file("red")}
	host := playHost(t, logging())
	_, err := host.LoadFS(files)
	wantRefusal(t, err, runtime.RefusedManifest, "`[layer]`")

	host.Use(extension(func(*runtime.Candidate) error { return nil }))
	mods, failed := play.StartAll(t.Context(), host, []*runtime.Package{must.Get(host.LoadFS(files))}, newDice)
	files["paint.wasm"] = file(play.Counter)
	_, err = host.LoadFS(files)
	wantRefusal(t, err, runtime.RefusedManifest, "no `entry`")

	m, ok := mods.Get("paint")
	if !ok {
		t.Fatal(failed)
	}
	for range mods.Running() {
		t.Error("the game is asked to call it")
	}
	_, err = m.CallBump(t.Context(), 1)
	wantEqual(t, "its exports are absent", errors.Is(err, runtime.ErrAbsent), true)
}

// A scripting is an adapter whose one interpreter is the counter mod.
type scripting struct{ extension }

func (scripting) Tables() []string { return []string{"weather"} }

func (scripting) Adapt(s *runtime.Source, _ runtime.API, _ runtime.Limits) ([]byte, error) {
	switch {
	case s.Manifest().Entry != "main.txt":
		return nil, nil
	case len(s.Entry()) == 0:
		return nil, runtime.RefusedInvalid.Because("has an empty script")
	}
	return play.Counter, nil
}

func TestAnAdapterAndATableOfItsOwn(t *testing.T) {
	host := playHost(t, logging())
	load := func(entry, tables, contents string) (*runtime.Package, error) {
		return host.LoadFS(fstest.MapFS{"mod.toml": file("id = 'a'\nversion = '1.0.0'\napi = '0.1.0'\nentry = '" + entry + "'\n" + tables), entry: file(contents)})
	}
	_, err := load("main.txt", "", "count")
	wantRefusal(t, err, runtime.RefusedManifest, "runs no `.txt` files")
	_, err = load("main.txt", "[weather]", "count")
	wantRefusal(t, err, runtime.RefusedManifest, "`[weather]` table", "does not support")

	host.Use(scripting{func(*runtime.Candidate) error { return nil }})
	one, other := must.Get(load("main.txt", "[weather]", "count")), must.Get(load("main.txt", "[weather]", "count on"))
	wantEqual(t, "bump", must.Get(must.Get(play.Start(t.Context(), host, one, newDice)).CallBump(t.Context(), 2)), 2)
	wantEqual(t, "the fingerprints are the scripts'", one.Fingerprint() != other.Fingerprint(), true)
	must.Get(host.LoadFS(counterFiles()))

	_, err = load("main.txt", "", "")
	wantRefusal(t, err, runtime.RefusedInvalid, "mod `a` has an empty script")
	_, err = load("main.txt", "[waether]", "count")
	wantRefusal(t, err, runtime.RefusedManifest, "did you mean `[weather]`?")
	_, err = load("main.txt", "local = true", "count")
	wantRefusal(t, err, runtime.RefusedManifest, "`local = true`")
}
