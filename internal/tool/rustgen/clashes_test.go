package rustgen_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/wit"
)

func TestClashes(t *testing.T) {
	const imported, exported = " world w { import i; }", " world w { export i; }"
	// Each verdict is what wit-bindgen 0.63 and rustc make of the world. An empty one is no warning.
	for _, test := range []struct{ items, world, want string }{
		{"resource r { constructor(); new: static func() -> r; }", imported, "`new` and the constructor"},
		{"resource r { new: static func() -> r; }", imported, ""},
		{"resource r { take-handle: func(); }", imported, "`take_handle`"},
		{"resource r { handle: func(); }", exported, ""},
		{"resource r; record r-borrow { x: u8 } f: func(x: r-borrow);", exported, "`RBorrow`"},
		{"resource r; record r-borrow { x: u8 } f: func(x: r-borrow);", imported, ""},
		{"resource r; enum guest-r { x }", exported, "`GuestR`"},
		{"resource r; enum sized { x }", exported, "`Sized`"},
		{"resource t;", exported, "`T`"},
		{"resource guest;", exported, "`Guest`"},
		{"enum guest { x }", exported, ""},
		{"enum GUEST { x }", exported, "`Guest`"},
		{"flags guest { x }", imported, "`Guest`"},
		{"flags none { x }", imported, "`None`"},
		{"record ret-area { x: u8, y: u8 } f: func() -> ret-area;", imported, "`RetArea`"},
		{"resource a { b-c: func(); } resource a-b { c: func(); }", exported, "`_export_method_a_b_c_cabi`"},
		{"enum target { self }", imported, "keyword `Self`"},
		{"record self { x: u8 }", imported, ""}, // no function uses it
		{"f: func(gen: u32);", imported, "keyword `gen`"},
		{"TYPE: func();", imported, "keyword `type`"},
		{"%type: func(self: u8, %fn: u8);", imported, ""},
		{"on-line: func(); online: func();", imported, "takes `online` for `on-line`"},
		{"enum e { a1, a-1 }", imported, "takes `a-1` for `a1`"},
		{"resource r; type h = own<r>; f: func(x: h);", imported, "a name for a handle"},
		{"f: func(a: string, b: string, len1: u32);", imported, "hides `len1`"},
		{"f: func(name: string, vec1: list<f32>, vec2: list<f32>);", imported, ""},
		{"record p { x: f32 } f: func(at: p, x0: f32);", imported, "hides `x0`"},
		{"record p { x: f32 } f: func(at: p, x0: f32);", exported, ""},
		{"f: func(ret-area: u8) -> string;", imported, "hides `ret-area`"},
		{"", "world w { import i; import t: interface { f: func(); } }", "`t` and `t:`"},
		{"", "world w { export i; import exports: interface { f: func(); } }", "`exports`"},
		{"", "package t:%fn { interface j {} } world w { import t:%fn/j; }", "keyword `fn`"},
	} {
		model := must.Get(wit.Parse("t.wit", "package t:k; interface i { "+test.items+" } "+test.world, wit.Options{}))
		found := must.Get(rustgen.Clashes(model, model.Root.Worlds[0]))
		if test.want == "" && found != nil || test.want != "" && (len(found) != 1 || !strings.Contains(found[0].Msg, test.want)) {
			t.Errorf("%s%s: got %v, want %q", test.items, test.world, found, test.want)
		}
	}
}
