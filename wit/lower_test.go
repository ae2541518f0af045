package wit_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

func mustLower(t *testing.T, text string) (*wit.World, *wit.Lowered) {
	t.Helper()
	model := mustParse(t, text)
	checkModel(t, model)
	w, err := model.World("w")
	if err != nil {
		t.Fatal(err)
	}
	l, err := w.Lower()
	if err != nil {
		t.Fatal(err)
	}
	return w, l
}

func describe(list []*schema.Interface) (lines []string) {
	for _, i := range list {
		lines = append(lines, fmt.Sprintf("interface %q %v", i.Name, i.Meta))
		for _, def := range i.Types {
			if def.Resource != nil {
				lines = append(lines, fmt.Sprintf("%s = resource %s", def.Name, def.Resource.Name))
			} else {
				lines = append(lines, fmt.Sprintf("%s = %s", def.Name, def.Type))
			}
		}
		for _, f := range i.Funcs {
			lines = append(lines, fmt.Sprintf("%s %v", f.Expanded(), f.Meta))
		}
	}
	return lines
}

func TestLowerTypes(t *testing.T) {
	_, l := mustLower(t, `package a:b@1.0.0;
		interface types {
			type path = list<point>;
			record point { x: f32, y: s64 }
			variant shape { dot, line(tuple<point, point>) }
			enum side { left, right }
			flags keys { up, down }
			resource car {
				constructor(at: option<point>) -> result<car, string>;
				steer: func(to: side);
				nearest: static func() -> car;
			}
		}
		world base { resource bag { constructor(); } import put: func(in: borrow<bag>); }
		world w {
			include base with { bag as sack, put as add }
			use types.{car as auto, keys, shape};
			export drive: func(a: auto, k: keys) -> result<_, shape>;
		}`)
	const point = "record point { x: f32, y: s64 }"
	want := []string{
		`interface "a:b/types@1.0.0" { []}`,
		"point = point", "path = list<point>", "shape = shape", "side = side", "keys = keys", "car = resource car",
		"[constructor]car: func(at: option<" + point + ">) -> result<car, string> { []}",
		"[method]car.steer: func(self: borrow<car>, to: enum side { left, right }) { []}",
		"[static]car.nearest: func() -> car { []}",
		`interface "" { []}`,
		"auto = resource car", "keys = keys", "shape = shape", "sack = resource sack",
		"add: func(in: borrow<sack>) { []}",
		"[constructor]sack: func() -> sack { []}",
		`interface "" { []}`,
		"drive: func(a: car, k: flags keys { up, down }) -> result<_, variant shape { dot, line(tuple<" + point + ", " + point + ">) }> { []}",
	}
	if diff := cmp.Diff(want, append(describe(l.World.Imports), describe(l.World.Exports)...)); diff != "" {
		t.Error(diff)
	}
	if w := l.World; w.Name != "w" || w.Package != "a:b" || w.Version != "1.0.0" {
		t.Errorf("the world is %s, %s, %s", w.Name, w.Package, w.Version)
	}
}

func TestLowerSides(t *testing.T) {
	w, l := mustLower(t, `package a:b;
		interface both { resource r; record holder { it: r } }
		interface imported { resource s; record point { x: u8 } }
		interface user { use both.{r, holder}; use imported.{s, point}; }
		world w { import user; export user; export both; use both.{r}; export f: func(x: r); }`)
	games, mods := l.World.Imports[0].Resource("r"), l.World.Exports[0].Resource("r")
	if games == nil || mods == nil || games == mods {
		t.Fatalf("the game's resource is %p and the mod's %p", games, mods)
	}
	user := w.Package.Interfaces[2].Types
	r, holder, s, point := user[0], user[1], user[2], user[3]
	for side, want := range map[wit.Side]*schema.Resource{wit.Import: games, wit.Export: mods} {
		if l.Resource(r, side) != want || l.Type(holder, side).Fields()[0].Type.Resource() != want {
			t.Errorf("the %s uses the other side's resource", side)
		}
		if l.Type(holder, side) != l.Type(holder.Elem, side) {
			t.Errorf("in the %s, an alias is not its type", side)
		}
	}
	if l.Resource(s, wit.Import) != l.Resource(s, wit.Export) || l.Type(point, wit.Import) != l.Type(point, wit.Export) {
		t.Error("an interface that is only imported has two copies")
	}
	if param := w.Exports[0].Func.Params[0].Type; l.Resource(param, wit.Export) != games {
		t.Error("the world's own `use` does not refer to the import")
	}
}

func TestLowerMeta(t *testing.T) {
	_, l := mustLower(t, `package a:b@1.5.0;
		/// Mail ann@example.com, or @ me.
		/// @flavour  net http
		@since(version = 1.1.0)
		interface early {
			type t = u8;
			@since(version = 1.2.0) resource r { m: func(); }
		}
		interface late { use early.{t}; }
		world more { export included: func(); }
		world w {
			@since(version = 1.4.0) export late;
			/// @optional
			export early;
			@since(version = 1.3.0) include more;
			include o:p/theirs@9.0.0;
			@since(version = 1.5.0)
			/// @cost x 1..2
			export gated: func();
			/**
			 * @optional
			 */
			export inline: interface {}
		}
		package o:p@9.0.0 {
			@since(version = 9.0.0) interface i { @since(version = 9.0.0) f: func(); }
			world theirs {
				@since(version = 9.0.0) export i;
				@since(version = 9.0.0) export foreign: func();
			}
		}`)
	want := []string{
		`interface "a:b/early@1.5.0" {1.1.0 [{optional } {flavour net http}]}`,
		"t = u8", "r = resource r",
		"[method]r.m: func(self: borrow<r>) {1.2.0 []}",
		`interface "a:b/late@1.5.0" {1.4.0 []}`,
		"t = u8",
		`interface "inline" { [{optional }]}`,
		`interface "o:p/i@9.0.0" { []}`,
		"f: func() { []}",
		`interface "" { []}`,
		"gated: func() {1.5.0 [{cost x 1..2}]}",
		"included: func() {1.3.0 []}",
		"foreign: func() { []}",
	}
	if diff := cmp.Diff(want, describe(l.World.Exports)); diff != "" {
		t.Error(diff)
	}
}
