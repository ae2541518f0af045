package diff_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/wit/diff"
)

func TestGrowth(t *testing.T) {
	const (
		pos          = "record pos { x: u8 [, w: u8] } "
		kind         = "enum kind { a [, b] } "
		event        = "\n/// @event\n"
		needsDefault = "; an old mod does not give that, so it needs a `@default`"
	)
	// In a world, [text] is only in the newer version, and [old|new] has both.
	for items, want := range map[string]string{
		pos + "export f: func(p: pos);":                                                      "pos: field w added",
		pos + "import f: func() -> result<list<pos>>;":                                       "pos: field w added",
		pos + "import f: func(p: pos);":                                                      "!pos: field w added" + needsDefault,
		pos + "record unit { at: pos, to: option<pos> } export f: func() -> unit;":           "!unit.at: field w added" + needsDefault,
		"record r { x: u8 [, a: option<u8>, b: list<u8>] } import f: func(r: r);":            "r: fields a, b added",
		"record r { x: u8 [,\n/// @default 1\nw: u8] } import f: func(r: r);":                "r: field w added",
		"record r { x: u8 [, a: list<u8>] } [\n/// @length r.a 1..\n] import f: func(r: r);": "!r: field a added; an old mod leaves that empty, against `@length r.a 1..`",
		"[\n/// @length a 1..\n] import f: func([a: list<u8>]);":                             "!parameter a added; an old mod leaves that empty",
		"[\n/// @length a ..9\n] import f: func([a: list<u8>]);":                             "parameter a added",
		"[\n/// @length a 1..\n] import f: func([a: option<list<u8>>]);":                     "parameter a added",
		"import f: func([a|b]: u8 [, c: option<u8>]);":                                       "parameter c added",
		"import f: func(a: u8 [, c: string]);":                                               "!parameter c added" + needsDefault,
		"export f: func([x: u8,] a: u8);":                                                    "!parameter x added; a new parameter must come after all the old ones",
		"export f: func(a: u8 [, b: u8|]);":                                                  "!parameter b removed",
		"flags s { a [, b] } export f: func(s: s) -> s;":                                     "s: flag b added",
		kind + "import f: func(k: kind);":                                                    "kind: case b added",
		kind + "export f: func(k: kind);":                                                    "!kind: case b added; an old mod could be given that, so it needs a `@fallback`",
		"enum kind { a [,\n/// @fallback a\nb] } export f: func(k: kind);":                   "kind: case b added",
		kind + event + "export f: func(k: list<kind>);":                                      "kind: case b added",
		pos + event + "export f: func(p: pos) -> option<pos>;":                               "pos: field w added",
		pos + event + "export f: func(p: u8, more: list<pos>) -> option<u8>;":                "pos: field w added",
		pos + event + "export f: func(p: option<pos>) -> option<option<pos>>;":               "!pos: field w added" + needsDefault,
		kind + event + "export f: func(k: list<kind>) -> option<list<kind>>;":                "!kind: case b added; nothing in a filter's list can grow",
		"resource h; export f: func([h: option<h>]);":                                        "!parameter h added; an old mod can neither take nor give the resource",
		"resource h { m: func([n: list<u8>]); }":                                             "parameter n added",
		"record r { [w: u8,] x: u8 } export f: func(r: r);":                                  "!r: field w added; a new field must come after all the old ones",
		"record r { [x|y]: u8 } export f: func(r: r);":                                       "!r: field x renamed to y",
		"enum e { [a, b|b, a] } export f: func(e: e);":                                       "!e: cases reordered",
		"variant v { a[(u8)] } export f: func(v: v);":                                        "!v.a: nothing became u8",
		"export f: func() -> result<u8, tuple<u8 [, u8]>>;":                                  "!result.err: tuple<u8> became tuple<u8, u8>",
		"export f: func() [-> u8];":                                                          "!result: nothing became u8",
		"record r { x: u8, [\n/// @default 1\n|] w: u8 } import f: func(r: r);":              "!r: field w lost its `@default`",
		"enum kind { a, [\n/// @fallback a\n|] b } import f: func() -> option<kind>;":        "!kind: case b lost its `@fallback`",
	} {
		choice := regexp.MustCompile(`\[(?:([^\]|]*)\|)?([^\]]*)\]`)
		report := diff.Compare(
			api(t, "1.2.0", "world w {"+choice.ReplaceAllString(items, "$1")+"}"),
			api(t, "1.3.0", "world w {"+choice.ReplaceAllString(items, "$2")+"}"),
		)
		changes, needs := report.Additions, "1.3.0"
		detail, breaks := strings.CutPrefix(want, "!")
		if breaks {
			changes, needs = report.Breaks, "2.0.0"
		}
		if len(changes) != 1 || len(changes[0].Details) != 1 || !strings.HasPrefix(changes[0].Details[0], detail) ||
			report.Needs() != needs || (report.Err() != nil) != breaks || report.Warnings != nil {
			t.Errorf("%q: want %q, but got\n%s", items, want, report)
		}
	}
}

func TestGrowthNeedsAVersion(t *testing.T) {
	const before, after = "world w { export f: func(); }", "world w { export f: func(n: u8); }"
	for _, version := range []string{"", "1.0.0"} {
		if report := diff.Compare(api(t, version, before), api(t, version, after)); report.Err() == nil || strings.Contains(report.String(), "still load") {
			t.Errorf("at version %q: %s", version, report)
		}
	}
}

func TestAValueThatIsGotAndThenSetIsWarnedOf(t *testing.T) {
	world := func(more string) string {
		return "world w { record unit { hp: u8" + more + " } import get: func() -> unit; import set: func(units: list<unit>); }"
	}
	report := diff.Compare(api(t, "1.0.0", world("")), api(t, "1.1.0", world(", name: option<string>")))
	const want = "warning: an old mod that gets a `unit` from `get` and passes it to `set` resets what is new in it\n  unit: field name added\n"
	if report.Err() != nil || !strings.Contains(report.String(), want) {
		t.Error(report)
	}
}
