package component

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// checkPlay checks a world against testdata/play.wit.
func checkPlay(t *testing.T, w *schema.World) {
	t.Helper()
	// The tools list an interface's types in more than one order.
	for _, iface := range slices.Concat(w.Imports, w.Exports) {
		slices.SortFunc(iface.Types, func(a, b schema.TypeDef) int { return strings.Compare(b.Name, a.Name) })
	}
	want := []string{
		`import "my-game:play/types@0.1.0"`,
		"  type vec2 = vec2",
		"  type position = vec2",
		"  resource car",
		"  [method]car.steer: func(self: borrow<car>, to: vec2)",
		`import "my-game:play/game@0.1.0"`,
		"  type point = vec2",
		"  resource car",
		"  path: func(of: borrow<car>) -> list<vec2>",
		`import ""`,
		"  type vec2 = vec2",
		"  type level = level",
		"  log: func(level: level, text: string)",
		`export "my-game:play/driver@0.1.0"`,
		"  type vec2 = vec2",
		"  resource plan",
		"  [constructor]plan: func() -> plan",
		"  [method]plan.next: func(self: borrow<plan>) -> vec2",
		`export ""`,
		"  describe: func(at: vec2) -> string",
	}
	got := outline(w)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	types, game, own, driver := w.Imports[0], w.Imports[1], w.Imports[2], w.Exports[0]
	for i, use := range []*schema.Type{
		types.Types[1].Type, game.Types[0].Type, own.Types[0].Type, driver.Types[0].Type,
		game.Funcs[0].Result.Elem(), driver.Funcs[1].Result, w.Exports[1].Funcs[0].Params[0].Type,
	} {
		if use != types.Types[0].Type {
			t.Errorf("use %d of vec2 is a copy", i)
		}
	}
	if car := types.Resource("car"); game.Resource("car") != car || game.Funcs[0].Params[0].Type.Resource() != car {
		t.Error("there is more than one car")
	}
}

func TestPlanWorld(t *testing.T) { checkPlay(t, decodeFixture(t, "play").World) }

func TestDecodeWorld(t *testing.T) {
	w, encoding, err := DecodeWorld(fixture(t, "world"))
	if err != nil {
		t.Fatal(err)
	}
	if w.Package != "my-game:play" || w.Name != "play" || w.Version != "0.1.0" || encoding != UTF16 {
		t.Errorf("got world %s of %s at %s, in encoding %d", w.Name, w.Package, w.Version, encoding)
	}
	checkPlay(t, w)
}

func TestDecodeWorldErrors(t *testing.T) {
	world := fixture(t, "world")
	replace := func(old, with string) []byte { return bytes.Replace(world, []byte(old), []byte(with), 1) }
	marker := section(sectionCustom, name(encodingSection), "\x04\x00")
	for _, c := range []struct {
		name   string
		binary []byte
		err    string
	}{
		{"ordinary component", fixture(t, "play"), "needs a wit-component-encoding section"},
		{"later format", replace("encoding\x04", "encoding\x05"), "of version 4"},
		{"unknown encoding", replace("encoding\x04\x01", "encoding\x04\x03"), "of version 4"},
		{"no world", []byte(component(marker)), "not the type of a world"},
		{"plain name", replace("my-game:play/play@0.1.0", "a-label-of-that-length0"), "has no package"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, _, err := DecodeWorld(c.binary)
			checkError(t, err, c.err)
		})
	}
}

func TestOwnTypesComeBeforeTheirUsers(t *testing.T) {
	p, err := Decode([]byte(component(
		defs(sectionImport, extern("r", subResource)),
		defs(sectionType, instanceOf(declOuterType(0), declExport("same", typeEq(0)))),
		defs(sectionImport, extern("i", ofInstance(1))),
	)))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{`import ""`, "  resource r", `import "i"`, "  resource same"}
	if diff := cmp.Diff(want, outline(p.World)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
