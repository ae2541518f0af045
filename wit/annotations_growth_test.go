package wit_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/wit"
)

func TestDefaultsAndFallbacksAreLowered(t *testing.T) {
	world := lowerText(t, `world w {
		record pos { x: f32,
			/// How high.
			/// @default 1.5
			y: f32 }
		enum kind { a, %none,
			/// @fallback %none
			c }
		export f: func(k: kind,
			/// @default {x: 2}
			at: pos);
	}`).World
	params := world.Exports[0].Funcs[0].Params
	got := []string{params[0].Type.Fields()[2].Fallback, params[1].Default, params[1].Type.Fields()[1].Default}
	if strings.Join(got, " | ") != "%none | {x: 2} | 1.5" {
		t.Errorf("got %q", got)
	}
}

func TestMistakesInDefaultsAndFallbacks(t *testing.T) {
	for item, want := range map[string]string{
		"record r { a: u8,\n/// @default 300\nb: u8 }":                                                               "case.wit:3:5: in `@default 300`, expected a u8, from 0 to 255",
		"record r {\n/// @default hello\nb: string }":                                                                "expected a string in double quotes",
		"record r {\n/// @default\nb: u8 }":                                                                          "needs a value",
		"record r {\n/// @default 1\n/// @default 2\nb: u8 }":                                                        "more than one `@default`",
		"record r {\n/// @default 1 apple\nb: u8 }":                                                                  "expected the end",
		"record r {\n/// @fallback a\nb: u8 }":                                                                       "`@fallback` belongs on a case",
		"record r {\n/// @default \"" + strings.Repeat("x", 5000) + "\"\nb: string }":                                "at most 4 KiB",
		"resource h; import f: func(\n/// @default 1\nb: h);":                                                        "no way to write a resource",
		"export f: func(\n/// @defaulr 1\nb: u8);":                                                                   "did you mean `@default`?",
		"export f: func(\n/// @default -1\nb: u8);":                                                                  "expected a u8",
		"export i: interface { record r {\n/// @default x\nb: bool } }":                                              "expected `true` or `false`",
		"\n/// @range n 1..5\nimport f: func(\n/// @default 0\nn: f32);":                                             "the `@default` of `n` is out of bounds",
		"record r {\n/// @default [\"\"]\ns: list<string> }\n/// @length all.s[] 1..\nimport f: func(all: list<r>);": "the `@default` of `s` is out of bounds",
		"\n/// @own-id id\nimport f: func(\n/// @default \"a:b\"\nid: string);":                                      "the `@default` of `id` cannot have each mod's id",
		"enum e { fire,\n/// @fallback fira\nlava }":                                                                 "no case `fira` before `lava`; did you mean `fire`?",
		"enum e {\n/// @fallback b\na, b }":                                                                          "no case `b` before `a`",
		"enum e { a,\n/// @fallback b\nb }":                                                                          "no case `b` before `b`",
		"enum e { a,\n/// @fallback a(1)\nb }":                                                                       "has no payload",
		"enum e { a,\n/// @default a\nb }":                                                                           "`@default` belongs on a record's field",
		"flags f { a,\n/// @fallback a\nb }":                                                                         "`@fallback` belongs on a case",
		"\n/// @fallback a\nenum e { a, b }":                                                                         "`@fallback` belongs on a case",
		"variant v { a(u8),\n/// @fallback a\nb(string) }":                                                           "`a` carries a `u8` and `b` does not",
		"variant v { a(u8),\n/// @fallback a(-1)\nb }":                                                               "expected a u8",
	} {
		model, err := wit.Parse("case.wit", "package my:api;\nworld w { "+item+" }", wit.Options{})
		if err == nil {
			_, err = model.Root.Worlds[0].Lower()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %.200v, want %q", item, err, want)
		}
	}
}

func TestADefaultWithNoIDInItPassesOwnID(t *testing.T) {
	lowerText(t, "world w { record r { id: option<string> }\n/// @own-id r.id\nimport f: func(\n/// @default {id: none}\nr: r); }")
}

func TestADefaultAtTheEdgeOfItsRange(t *testing.T) {
	lowerText(t, "world w {\n/// @range n 0.1..\nimport f: func(\n/// @default some(0.1)\nn: option<f32>); }")
}

func TestADefaultOnAFunctionIsWarnedOf(t *testing.T) {
	if l := lowerText(t, "world w {\n/// @default n 5\nimport f: func(n: u8); }"); len(l.Warnings) != 1 {
		t.Errorf("got %v", l.Warnings)
	}
}
