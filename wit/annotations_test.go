package wit_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/wit"
)

func lowerText(t *testing.T, text string) *wit.Lowered {
	t.Helper()
	model, err := wit.Parse("case.wit", "package my:api;\n"+text, wit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	world, err := model.World("w")
	if err != nil {
		t.Fatal(err)
	}
	lowered, err := world.Lower()
	if err != nil {
		t.Fatal(err)
	}
	return lowered
}

func TestOtherToolsTagsAreNotAnnotations(t *testing.T) {
	for tag := range strings.FieldsSeq(`param return returns see since deprecated note throws example type name namespace size hide
		option brief details author version todo link code time change file default pre post unstable requires warning ref tag
		locale locals stat state star smart starts even events stable tables`) {
		lowerText(t, "world w {\n/// @"+tag+" x\n/// Mail me @tier, or see `@range`.\nimport f: func();\n}")
	}
}

func TestMisusedRoutesFailWhereTheyAreWritten(t *testing.T) {
	for text, want := range map[string]string{
		"@queued|import f: func() -> u8;":                 "must have no result",
		"@queued|import f: func(a: u8, b: list<u8>);":     "`b` must be of fixed size",
		"@queued|export f: func();":                       "does not belong on an export",
		"@queued|import i: interface { f: func(); }":      "put it on a function",
		"@queue|import f: func();":                        "did you mean `@queued`",
		"@table|import f: func(a: u8, b: u8) -> u8;":      "must take one integer",
		"@table|import f: func(a: f32) -> u8;":            "must take one integer",
		"@table|import f: func(a: u8);":                   "must have a result",
		"@table|import f: func(a: u8) -> option<string>;": "the result must be of fixed size",
		"@queued|/// @table|import f: func(a: u8) -> u8;": "must have no result",
	} {
		model, err := wit.Parse("case.wit", "package my:api;\nworld w {\n/// "+strings.ReplaceAll(text, "|", "\n")+"\n}", wit.Options{})
		if err == nil {
			_, err = model.Root.Worlds[0].Lower()
		}
		if err == nil || !strings.Contains(err.Error(), "case.wit:3:5") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAResourcesGateHoldsForItsFunctions(t *testing.T) {
	l := lowerText(t, "interface i {\n/// @capability cars\nresource car { constructor(); }\nopen: func();\n}\nworld w { import i; }")
	if i := l.World.Imports[0]; !annotation.Gated(i.Func("[constructor]car").Meta) || annotation.Gated(i.Func("open").Meta) {
		t.Errorf("got %v and %v", i.Funcs[0].Meta, i.Funcs[1].Meta)
	}
}

func TestAGateSurvivesInclusionAndReordering(t *testing.T) {
	const interfaces = "interface i { type t = u8; f: func(); }\ninterface user { use i.{t}; }\n"
	for _, worlds := range []string{
		"world w { import user;\n/// @tier system\nimport i; }",
		"world base {\n/// @tier system\nimport i; }\nworld w { include base; }",
		"world base {\n/// @tier system\nimport i; }\nworld w { import i; include base; }",
		"world base { import i; }\nworld w { include base;\n/// @tier system\nimport i; }",
		"world base {\n/// @tier system\nimport i; }\nworld other { import user; }\nworld w { include other; include base; }",
	} {
		if !annotation.Gated(lowerText(t, interfaces+worlds).World.Imports[0].Meta) {
			t.Errorf("it was lost in:\n%s", worlds)
		}
	}
}

func TestAnnotationsOfAnExportedInterfaceAreWarnedOf(t *testing.T) {
	const i = "interface i {\n/// @range n 1..2\nf: func(n: u8);\n}\n"
	if l := lowerText(t, i+"world w { export i; }"); len(l.Warnings) != 1 || l.Warnings[0].Pos.String() != "case.wit:3:5" {
		t.Errorf("got %v", l.Warnings)
	}
	if l := lowerText(t, i+"world w { import i; export i; }"); l.Warnings != nil {
		t.Errorf("got %v", l.Warnings)
	}
}

func TestLocalReachesTheSchema(t *testing.T) {
	l := lowerText(t, `/// @local
		interface a { f: func(); }
		interface b { f: func(); }
		interface c {
			/// @local
			resource r { constructor(); }
			/// @local
			f: func();
			shared: func();
		}
		world base {
			/// @local
			import b;
		}
		world w {
			import a; import b; import c; include base;
			/// @local
			import pfx:mods/log@0.1.0;
			/// @local
			import f: func();
		}`)
	for _, i := range l.World.Imports {
		for _, f := range i.Funcs {
			_, all := i.Annotation("local")
			if _, own := f.Annotation("local"); (all || own) == (f.Name == "shared") {
				t.Errorf("%s has %v and %v", i.Qualify(f.Name), i.Meta, f.Meta)
			}
		}
	}
}

func TestEveryEventCarriesItsMark(t *testing.T) {
	l := lowerText(t, `/// @event
		interface a { record hit { n: u8 } f: func(hit: hit, by: string) -> option<hit>; }
		interface b { f: func(path: list<u8>) -> option<list<u8>>; }
		interface c {
			/// @event
			f: func();
			/// @start
			required: func();
		}
		world base {
			/// @event
			export b;
		}
		world w {
			use a.{hit};
			type blow = hit;
			export a; export b; export c; include base;
			/// @event
			export d: interface { f: func(); }
			/// @event
			export f: func(hit: hit) -> option<blow>;
		}`)
	for _, i := range l.World.Exports {
		for _, f := range i.Funcs {
			if _, event := f.Annotation("event"); event == (f.Name == "required") || f.MayBeAbsent("") != event {
				t.Errorf("%s has %v", i.Qualify(f.Name), f.Meta)
			}
		}
	}
	if l.Warnings != nil {
		t.Errorf("got %v", l.Warnings)
	}
}

func TestEventsForAnotherWorldAreWarnedOf(t *testing.T) {
	l := lowerText(t, "/// @event\ninterface i { type t = u8; f: func(); }\nworld other { export i; }\nworld w { use i.{t}; }")
	if len(l.Warnings) != 1 || l.Warnings[0].Pos.String() != "case.wit:2:5" {
		t.Errorf("got %v", l.Warnings)
	}
}

func TestAnAnnotationAfterItsItemIsRefused(t *testing.T) {
	for _, text := range []string{
		"interface i {\npay: func(); /// @capability gold\nlook: func();\n}",
		"interface i {\npay: func(); // @tier system\n}",
		"interface i { record r {\nx: u8, /// @default 5\ny: u8,\n} }",
		"interface i { enum e { a,\nb /// @fallback a\n} }",
		"world w {\nexport on-hit: func(); /// @event\r\n}",
	} {
		_, err := wit.Parse("case.wit", "package my:api;\n"+text, wit.Options{})
		if err == nil || !strings.Contains(err.Error(), "case.wit:3:") || !strings.Contains(err.Error(), "on a line of its own, above") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	lowerText(t, `world w { /// @capability a
		import f: func(); // @param n is another tool's, and this @tier is prose
		@unstable(feature = later) /// @capability b
		import g: func(x: u8, /// @default 1
			y: u8);
	}`)
}

func TestAnExportThatPfxCallsHasItsType(t *testing.T) {
	for text, want := range map[string]string{
		"import pfx:mods/timers@0.1.0; export on-timer: func(id: u32);": "func(name: string, tag: u64)",
		"import pfx:mods/settings@0.1.0; export on-setting: func();":    "func(key: string)",
	} {
		model, err := wit.Parse("case.wit", "package my:api;\nworld w { "+text+" }", wit.Options{})
		if err == nil {
			_, err = model.Root.Worlds[0].Lower()
		}
		if err == nil || !strings.Contains(err.Error(), "case.wit:2:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for text, warnings := range map[string]int{
		"export save: func(slot: u32); export restore: func(slot: u32);":                  2,
		"export save: func() -> list<u8>; export i: interface { restore: func(); }":       0,
		"export on-timer: func(id: u32); export on-setting: func();":                      0,
		"import pfx:mods/timers@0.1.0; export on-timer: func(which: string, about: u64);": 0,
	} {
		if l := lowerText(t, "world w { "+text+" }"); len(l.Warnings) != warnings {
			t.Errorf("%s: got %v", text, l.Warnings)
		}
	}
}
