package manager_test

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A release is one version of a game, whose mods pass its one event on to the import heard.
type release struct {
	version      string
	more         string // fields of a hit
	flat         uint32 // the core values in one
	cases, after string // of a kind, and parameters after the hit
}

func (r release) api() *runtime.API {
	api := guest.World("import a:b/field@"+r.version+"; export a:b/news@"+r.version+";", fmt.Sprintf(`package a:b@%s {
		interface field { enum kind { fire, ice %s } record hit { kind: kind, amount: u32 %s } heard: func(hit: hit); }
		/// @event
		interface news { use field.{hit}; on-hit: func(hit: hit %s); } }`, r.version, r.cases, r.more, r.after))
	api.Version = r.version
	return api
}

// build writes a mod for the release.
func (r release) build(dir, id string) {
	pass := guest.Code()
	for i := range r.flat {
		pass.LocalGet(i)
	}
	put(filepath.Join(dir, id, "mod.wasm"), guest.Build(r.api(), guest.Bodies{"on-hit": pass.Call(0)}))
	put(filepath.Join(dir, id, "mod.toml"), fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = %q\nentry = 'mod.wasm'", id, r.version))
}

// startHosted is the Start of a game with no bindings, whose state for a mod is its id.
func startHosted(ctx context.Context, h *runtime.Host[string], pkg *runtime.Package, state func(*runtime.Mod) string) (*runtime.Hosted[string], error) {
	return h.Start(ctx, pkg, state)
}

// open returns the game, its event, and where it writes what its mods have heard.
func (r release) open(t *testing.T, dir string) (*manager.Manager[*runtime.Hosted[string]], *schema.Func, *strings.Builder) {
	api, heard := r.api(), new(strings.Builder)
	host := must.Get(runtime.NewHost[string](*api, runtime.GameLimits()))
	host.Linker().Dynamic(api.Imports[0].Func("heard"), func(_ context.Context, id string, args []abi.Value) (abi.Value, error) {
		fmt.Fprintln(heard, id, wave.Format(args[0]))
		return abi.Value{}, nil
	})
	mods := must.Get(manager.Open(t.Context(), host, startHosted, (*runtime.Mod).ID, manager.Config{Dirs: []string{dir}}))
	t.Cleanup(func() { must.Do(mods.Close()); must.Do(host.Close()) })
	for _, n := range mods.Step(t.Context()) {
		equal(t, n.String(), n.Kind, manager.NoticeStarted)
	}
	return mods, api.Exports[0].Funcs[0], heard
}

func TestWaitingEventsOutlastAnAPIThatGrows(t *testing.T) {
	const armour = ",\n/// @default 7\narmour: u8"
	first := release{version: "0.1.0", flat: 2}
	second := release{"0.1.1", armour, 3, ", void", ""}
	third := release{"0.1.2", armour + ", tags: list<string>", 5, ", void, steam", ", by: u64"}
	ctx, dir := t.Context(), t.TempDir()
	ended, cancel := context.WithCancel(ctx)
	cancel()

	// save raises an event that has to wait, and saves the game.
	save := func(r release, flat ...uint64) *bytes.Buffer {
		mods, event, heard := r.open(t, dir)
		for d, c := mods.Emit(ended, event, 0); c != nil; c = d.Next() {
			copy(c.Flat, flat)
			c.Invoke()
		}
		var saved bytes.Buffer
		must.Do(mods.Save(ctx, &saved))
		equal(t, "what was heard before the save", heard.String(), "")
		return &saved
	}
	first.build(dir, "old")
	first.build(dir, "updated")
	ofFirst := save(first, 1, 10)
	second.build(dir, "updated")
	ofSecond := save(second, 2, 20, 3)
	third.build(dir, "updated")

	for saved, want := range map[*bytes.Buffer]string{
		ofFirst:  "old {kind: ice, amount: 10, armour: 7, tags: []}\nupdated {kind: ice, amount: 10, armour: 7, tags: []}\n",
		ofSecond: "updated {kind: void, amount: 20, armour: 3, tags: []}\n", // which passes the old mod over
	} {
		mods, _, heard := third.open(t, dir)
		equal(t, "the report", must.Get(mods.Load(ctx, saved)).Updated, []string{"updated"})
		equal(t, "the notices", len(mods.Step(ctx)), 0)
		equal(t, "what was heard", heard.String(), want)
	}
}
