package build

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// readyModule returns a module whose functions are exported by those names, and call WASI.
func readyModule(names ...string) *wasm.Module {
	m := &wasm.Module{
		Types:    []wasm.FuncType{{}, {Results: []wasm.ValType{wasm.I32}}},
		Imports:  []wasm.Import{{Module: "wasi_snapshot_preview1", Name: "sched_yield", Desc: wasm.Desc{Func: 1}}},
		Funcs:    []wasm.Func{{Code: guest.Code().Call(0).Op(wasm.OpDrop).End().Bytes()}},
		Memories: []wasm.Limits{{Min: 1}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	for _, name := range names {
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: 1})
	}
	return m
}

// buildReady builds a folder for a world with events, and returns the mod's exports and the notes.
func buildReady(t *testing.T, source files, module string) (exports, notes string) {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	source["mod.toml"], source["wit/play.wit"] = manifest, `package g:play@0.1.0;
		interface chat {
			/// @event
			on-said: func();
		}
		interface brain { think: func(); }
		world play {
			export chat;
			export brain;
			/// @event
			export on-killed: func();
		}`
	var said strings.Builder
	opts := Options{Source: source.Write(t.TempDir()), Out: t.TempDir(), Output: &said}
	if module != "" {
		opts.Module = filepath.Join(opts.Source, module)
	}
	built := must.Get(os.ReadFile(filepath.Join(must.Get(Mod(t.Context(), opts)).Folder, "m.wasm")))
	for _, in := range must.Get(component.Decode(built)).World.Exports {
		for _, f := range in.Funcs {
			exports += " " + f.Name
		}
	}
	return exports, said.String()
}

func TestAReadyModuleMaySpellExportsAsIdentifiers(t *testing.T) {
	for _, names := range [][]string{
		{"g:play/chat@0.1.0#on-said", "g:play/brain@0.1.0#think", "on-killed"},
		{"on_said", "brain_think", "on_killed"},
		{"chatOnSaid", "brainThink", "onKilled"},
	} {
		exports, notes := buildReady(t, files{"m.wasm": string(readyModule(names...).Encode())}, "")
		if exports != " on-said think on-killed" || notes != "" {
			t.Errorf("%q gave%s, and said %q", names, exports, notes)
		}
	}
}

func TestWhatIsSaidOfAReadyModule(t *testing.T) {
	plain, started := string(readyModule("brain_think").Encode()), readyModule("brain_think")
	started.Start = new(uint32(1))
	for _, test := range []struct {
		source       files
		module, want string
	}{
		{files{"other.wasm": plain}, "", ""},
		{files{"m.wasm": plain, "other.wasm": ""}, "", ""},
		{files{"out/a.wasm": plain, "main.go": ""}, "out/a.wasm", ""},
		{files{"m.wasm": string(started.Encode())}, "", ""},
		{files{"m.wasm": plain, "src/m.zig": ""}, "", "does not compile `src/m.zig`"},
		{files{"m.wasm": string(readyModule("brain_think", "_start").Encode())}, "", "is a program"},
		{files{"m.wasm": string(readyModule("brain_think", "on_kiled").Encode())}, "", "`on_kiled`; did you mean `on-killed`?"},
	} {
		exports, notes := buildReady(t, test.source, test.module)
		if exports != " think" || !strings.Contains(notes, test.want) || test.want == "" && notes != "" {
			t.Errorf("it exports%s and said %q, want %q", exports, notes, test.want)
		}
	}
}
