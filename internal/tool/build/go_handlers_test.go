package build

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/wit"
)

func TestGoHandlers(t *testing.T) {
	model := must.Get(wit.Parse("game.wit", `package a:b;
		/// @event
		interface combat { on-hit: func(); }
		/// @event
		interface physics { on-hit: func(); }
		world w {
			export combat;
			export physics;
			export on-tick: func();
			/// @event
			export on-killed: func(enemy: u32);
		}`, wit.Options{}))
	dir := t.TempDir()
	must.Do(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module m\n\ngo 1.24\n"), 0o666))
	must.Do(gen.Write(filepath.Join(dir, "b"), must.Get(gen.Guest(model.Root.Worlds[0], gen.Target{ImportPath: "m/b"}))))

	const killed = "func (*mod) OnKilled(uint32) {}"
	for _, c := range []struct{ name, init, decls, has, says string }{
		{"none", "b.Export(mod{})", "", "", ""},
		{"pointer", "b.Export(&mod{})", killed, "on-killed", ""},
		{"interface's", "b.Export(mod{})", "func (mod) CombatOnHit() {}", "a:b/combat#on-hit", ""},
		{"behind an interface", "var m b.Exports = &mod{}; b.Export(m)", killed, "on-killed", ""},
		{"through a variable", "export := b.Export; export(&mod{})", killed, "on-killed", ""},
		{"generic", "b.Export(of[int]{})", "type of[T any] struct{ mod }; func (of[T]) Save() []uint8 { return nil }", "save", ""},
		{"helper", "b.Export(mod{}); mod{}.Wave()", "func (mod) Wave() {}", "", ""},
		{"helper of that name", "b.Export(mod{}); mod{}.Save(1)", "func (mod) Save(int) {}", "", "warning: main.go:6:12: the game will never call Save: to be called for `save`, it must be Save() []byte"},
		{"value", "b.Export(mod{})", killed, "", "error: main.go:6:13: the game will never call OnKilled: it has a pointer receiver"},
		{"signature", "b.Export(mod{})", "func (mod) OnKilled(int) {}", "", "error: main.go:6:12: the game will never call OnKilled: to be called"},
		{"slip", "b.Export(mod{})", "func (mod) OnKiled(uint32) {}", "", "did you mean OnKilled?"},
		{"unexported", "b.Export(mod{})", "func (mod) onKilled(uint32) {}", "", "did you mean OnKilled?"},
		{"no on", "b.Export(mod{})", "func (mod) Killed(uint32) {}", "", "did you mean OnKilled?"},
		{"ambiguous", "b.Export(mod{})", "func (mod) OnHit() {}", "", "did you mean CombatOnHit or PhysicsOnHit?"},
		{"no timers", "b.Export(mod{})", "func (mod) OnTimer(string, uint64) {}", "", "this world has no such event"},
		{"other type", "b.Export(mod{})", "type other int; func (other) OnKilled(uint32) {}", "", "not a method of the value"},
		{"no receiver", "b.Export(mod{})", "func OnKilled(uint32) {}", "", "not a method of the value"},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := fmt.Sprintf("package main\nimport \"m/b\"\nfunc init() { %s }\ntype mod struct{}\nfunc (mod) OnTick() {}\n%s\n", c.init, c.decls)
			must.Do(os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666))
			var said strings.Builder
			p := &project{Options: Options{Source: ".", Output: &said}, dir: must.Get(realPath(dir))}
			found, err := p.goHandlers(t.Context(), invocation{dir: p.dir, env: []string{"GOWORK=off", "GOFLAGS="}})
			if err != nil {
				fmt.Fprint(&said, "error: ", err)
			}
			has := strings.Join(slices.Sorted(maps.Values(found)), " ")
			if has != c.has || !strings.Contains(said.String(), c.says) || c.says == "" && said.Len() > 0 {
				t.Errorf("it has %q, and the build says %q; want %q and %q", has, &said, c.has, c.says)
			}
		})
	}
}
