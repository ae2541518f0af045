package wave_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

func worldOf(tb testing.TB, source string) *schema.World {
	tb.Helper()
	model, err := wit.Parse("test.wit", source, wit.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	world, err := model.Root.Worlds[0].Schema()
	if err != nil {
		tb.Fatal(err)
	}
	return world
}

func typeOf(tb testing.TB, name string) *schema.Type {
	tb.Helper()
	return worldOf(tb, `package a:b;
		world w {
			record car { speed: u8, name: option<string>, ok: option<bool> }
			record tuning { gear: option<u8> }
			enum mood { calm, ok, none, inf, HTTP-2 }
			variant reply { empty, body(list<u8>), err(string), some(u8) }
			flags rights { read, write, true }
			resource key;
			export f: func(v: `+name+`);
		}`).Exports[0].Funcs[0].Params[0].Type
}

// Each has a type, a text, and how its value is printed if that is not the same.
var readable = [][3]string{
	{"bool", "true"},
	{"bool", " // why\r\n\tfalse // not", "false"},
	{"s8", "-128"},
	{"s8", "-0", "0"},
	{"u64", "18446744073709551615"},
	{"s64", "-9223372036854775808"},

	{"f64", "1.0", "1"},
	{"f64", "-0"},
	{"f64", "6.02E+23", "602000000000000000000000"},
	{"f64", "1e-07", "0.0000001"},
	{"f32", "0.1"},
	{"f32", "16777217", "16777216"},
	{"f32", "1.00000005960464477539062501", "1.0000001"}, // rounding by way of f64 would give 1
	{"f32", "1e39", "inf"},
	{"f32", "-2097152.25", "-2097152.3"},
	{"f32", "2097152.75", "2097152.8"},
	{"f64", "562949953421312.25", "562949953421312.3"},
	{"f64", "0.2"},
	{"list<f32>", "[nan, inf, -inf]"},

	{"list<char>", `['x', '☃', '\'', '\\', '\n', '\u{0}']`},
	{"char", `'"'`, `'\"'`},
	{"char", `'\u{01F44b}'`, `'👋'`},
	{"string", `""`},
	{"string", "\"it's\t// here\"", `"it\'s\t// here"`},
	{"string", "\"\x1b[2J\x7f\u009b\u202e\u2028\u00a0e\u0301\ufffd\"", `"\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{2028}\u{a0}e\u{301}` + "\ufffd\""},
	{"string", "\"\"\"\n\"\"\"", `""`},
	{"string", "\"\"\"\n\n\n\"\"\"", `"\n"`},
	{"string", "\"\"\"\n    a\n     \"b\"\n  \n  \"\"\"", `"  a\n   \"b\"\n"`},
	{"string", "\"\"\"\r\n a\\r\r\n \"\"\\\"\r\n \"\"\"", `"a\r\n\"\"\""`},

	{"list<u8>", "[ ]", "[]"},
	{"list<list<u8>>", "[[1,],[],]", "[[1], []]"},
	{"tuple<u8>", "(1,)", "(1)"},
	{"tuple<u8, string>", `(1, "a")`},
	{"car", `{ok: true, %name : "a", speed: 1,}`, `{speed: 1, name: some("a"), ok: some(true)}`},
	{"car", "{speed: 1, name: none}", "{speed: 1}"},
	{"tuning", "{ : }", "{:}"},
	{"tuning", "{gear: none}", "{:}"},
	{"rights", "{}"},
	{"rights", "{true, %read,}", "{read, true}"},
	{"list<mood>", "[%calm, %ok, %inf, HTTP-2]", "[calm, %ok, %inf, HTTP-2]"},
	{"list<reply>", `[empty, body ([1]), %err("a")]`, `[empty, body([1]), %err("a")]`},

	{"list<option<u8>>", "[1, some(2), none]", "[some(1), some(2), none]"},
	{"list<option<mood>>", "[none, %none]", "[none, some(%none)]"},
	{"option<reply>", "%some(1)", "some(%some(1))"},
	{"option<option<u8>>", "some(1)", "some(some(1))"},
	{"option<f32>", "nan", "some(nan)"},
	{"list<result<u8, string>>", `[1, ok(2), err("a")]`, `[ok(1), ok(2), err("a")]`},
	{"list<result>", "[ok, err]"},
	{"result<mood>", "%ok", "ok(%ok)"},
}

func TestParseAndFormat(t *testing.T) {
	for _, c := range readable {
		want := c[2]
		if want == "" {
			want = c[1]
		}
		if v, err := wave.Parse(typeOf(t, c[0]), c[1]); err != nil || wave.Format(v) != want {
			t.Errorf("%s %q: got %s, %v; want %s", c[0], c[1], wave.Format(v), err, want)
		}
	}
}

// Each has a type, a text, and how its error starts.
var unreadable = [][3]string{
	{"bool", "", "column 1: expected `true` or `false`, but found the end"},
	{"bool", "%true", "column 1: expected `true`"},
	{"bool", "true false", "column 6: expected the end, but found `false`"},
	{"bool", "\x1b", "column 1: expected `true` or `false`, but found `\\x1b`"},
	{"u8", "256", "column 1: expected a u8, from 0 to 255, but found `256`"},
	{"s16", "32768", "column 1: expected an s16, from -32768 to 32767"},
	{"u8", "-0", "column 1"},
	{"u8", "01", "column 1"},
	{"s8", "+1", "column 1"},
	{"s8", "1.0", "column 1"},
	{"u32", "1_000", "column 1"},
	{"f32", ".5", "column 1: expected an f32"},
	{"f32", "1.", "column 1"},
	{"f32", "0x1p2", "column 1"},
	{"f32", "NaN", "column 1"},
	{"f32", "-nan", "column 1"},

	{"char", "'ab'", "column 1: expected one character in a char, but found 2"},
	{"char", "''", "column 1: expected one character"},
	{"char", `"a"`, "column 1: expected a char in single quotes"},
	{"string", "abc", "column 1: expected a string in double quotes, but found `abc`"},
	{"string", "\"a\nb\"", `column 1: expected a closing " on this line`},
	{"string", `"a\`, "column 1: expected a closing"},
	{"string", `"é\x41"`, "column 3: expected one of the escapes"},
	{"string", `"\u{d800}"`, "column 2: expected a Unicode scalar"},
	{"string", `"\u{110000}"`, "column 2: expected a Unicode scalar"},
	{"string", `"\u{0000041}"`, "column 2: expected a Unicode scalar"},
	{"string", `"\u{}"`, "column 2: expected a Unicode scalar"},
	{"string", `"\u{41"`, "column 2: expected a Unicode scalar"},
	{"string", "\"\xff\"", "column 2: expected UTF-8"},
	{"string", `"""a"""`, "column 4: expected a line break"},
	{"string", "\"\"\"\na", "column 1: expected a closing"},
	{"string", "\"\"\"\na\"\"\"", "line 2, column 2: expected only spaces"},
	{"string", "\"\"\"\n\\\"\"\"\n\"\"\"", "line 2, column 2: expected only spaces"},
	{"string", "\"\"\"\n  a\n b\n  \"\"\"", "line 3, column 1: expected each line to be indented"},
	{"string", "\"\"\"\na\\\n\"\"\"", "line 2, column 2: expected one of the escapes"},

	{"list<u8>", "1", "column 1: expected `[` to start a `list<u8>`"},
	{"list<u8>", "[1 2]", "column 4: expected `,` or `]`, but found `2`"},
	{"list<u8>", "[,]", "column 2: expected a u8"},
	{"list<u8>", "[1,", "column 4: expected a u8, from 0 to 255, but found the end"},
	{"tuple<u8, option<u8>>", "(1)", "column 3: expected 2 values"},
	{"tuple<u8>", "(1, 2)", "column 5: expected `)`, as `tuple<u8>` takes no more"},
	{"car", "{:}", "column 3: expected the field `speed: u8`"},
	{"car", "{speed: 1, paint: none}", "column 12: expected a field of `car` (`speed`, `name`, `ok`), but found `paint`"},
	{"car", "{speed: 1, %speed: 2}", "column 12: the field `%speed` is given twice"},
	{"car", "{speed 1}", "column 8: expected `:`"},
	{"tuning", "{}", "column 2: expected a field of `tuning`, or `{:}`"},
	{"tuning", "{: gear: 1}", "column 4: expected `}`"},
	{"rights", "{read, read}", "column 8: the flag `read` is given twice"},
	{"rights", "{:}", "column 2: expected a flag of `rights`"},
	{"mood", "ok", "column 1: expected a case of `mood` (`calm`, `%ok`, `%none`, `%inf`, `HTTP-2`), but found `ok`"},
	{"reply", "empty(1)", "column 6: the case `empty` has no payload"},
	{"reply", "body", "column 5: expected a `list<u8>` in parentheses after `body`"},
	{"reply", "body([],)", "column 8: expected `)`"},
	{"option<option<u8>>", "1", "column 1: expected a case of `option<option<u8>>` (`none`, `some`)"},
	{"option<result>", "ok", "column 1: expected a case"},
	{"result", "%ok", "column 1: expected a case"},
	{"result<_, u8>", "1", "column 1: expected a case"},
	{"list<key>", "[1]", "column 2: expected a `key`, but WAVE has no way to write a resource"},
}

func TestErrors(t *testing.T) {
	for _, c := range unreadable {
		_, err := wave.Parse(typeOf(t, c[0]), c[1])
		if _, ok := errors.AsType[*wave.Error](err); !ok || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("%s %q: got %v, want %s", c[0], c[1], err, c[2])
		}
	}
}

func TestFormatWhatCannotBeRead(t *testing.T) {
	got := wave.Format(abi.Value{}) + wave.Format(abi.HandleValue(typeOf(t, "key"), abi.HandleOf(1)))
	if got != "()<key>" {
		t.Errorf("got %s", got)
	}
}

func TestShortTextForAHugeValue(t *testing.T) {
	huge := schema.U64
	for range 21 {
		huge = schema.Tuple(huge, huge)
	}
	_, err := wave.Parse(schema.List(schema.Option(huge)), "["+strings.Repeat("none,", 1000)+"]")
	if err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func roundTrip(t *testing.T, v abi.Value) {
	printed := wave.Format(v)
	if got, err := wave.Parse(v.Type(), printed); err != nil || !got.Equal(v) {
		t.Fatalf("the %s %s was read as %s, %v", v.Type(), printed, wave.Format(got), err)
	}
	if text.Safe(printed) != printed {
		t.Fatalf("%q is not safe to print", printed)
	}
}

func TestRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		world, _ := witgen.World(rng, witgen.Options{Types: 10, Funcs: 20})
		api, err := world.Schema()
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range api.Exports[0].Funcs {
			for range 5 {
				roundTrip(t, witgen.Value(rng, f.ParamsType()))
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	var types []*schema.Type
	for _, c := range slices.Concat(readable, unreadable) {
		f.Add(uint(len(types)), c[1])
		types = append(types, typeOf(f, c[0]))
	}
	f.Fuzz(func(t *testing.T, n uint, src string) {
		v, err := wave.Parse(types[n%uint(len(types))], src)
		if err == nil {
			roundTrip(t, v)
		} else if text.Safe(err.Error()) != err.Error() {
			t.Errorf("%q is not safe to print", err)
		}
	})
}
