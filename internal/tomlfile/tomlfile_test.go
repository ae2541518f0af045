package tomlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/tomlfile"
)

func TestEitherSpelling(t *testing.T) {
	type tower struct {
		FireRate int `toml:"fire-rate"`
	}
	for file, want := range map[string]string{
		"max-hp = 1":                 "{1 [] map[]}",
		`"max-hp" = 1 # not max-hp`:  "{1 [] map[]}",
		"[by-name.a_b]\nfire_rate=2": "{0 [] map[a_b:{2}]}",
		"by-name = {a-b = {fire_rate = 2}, a_b.fire-rate = 3}":     "{0 [] map[a-b:{2} a_b:{3}]}",
		"[[in-order]]\nfire_rate = 1\n[[in-order]]\nfire-rate = 2": "{0 [{1} {2}] map[]}",
		"in_order = [{fire_rate = 1}, {'fire_rate' = 2}]":          "{0 [{1} {2}] map[]}",
		"max-hp = 1\n\nmax_hp = 2":                                 "lines 1 and 3: `max-hp` and `max_hp` are the same key",
		"[[in_order]]\n[[in_order]]\nfire-rate = 1\nfire_rate = 1": "lines 3 and 4",
		"\nmax-hp = 'x'": "line 2, `max-hp = 'x'`: `max_hp` must be a whole number",
		"max-hq = 1":     "did you mean `max_hp`?",
	} {
		var v struct {
			MaxHP   int              `toml:"max_hp"`
			InOrder []tower          `toml:"in_order"`
			ByName  map[string]tower `toml:"by_name"`
		}
		err := must.Get(tomlfile.Parse([]byte(file))).DecodeStrict(&v)
		got := fmt.Sprint(v)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	doc := must.Get(tomlfile.Parse([]byte("# 1\r\na.b = 2\n[[w]]\nx = 4\n[[w]]\n[w.in]\nx = [\n{y = 8},\n{y = 9}]\n")))
	for path, want := range map[string]int{"a b": 2, "w 0 x": 4, "w 1": 5, "w 1 in": 6, "w 1 in x 1 y": 9, "w 1 in absent": 6} {
		if got := doc.Line(strings.Fields(path)...); got != want {
			t.Errorf("%s: got line %d, want %d", path, got, want)
		}
	}
}

func TestOnlyBracketsOutsideTextNest(t *testing.T) {
	many := strings.Repeat("[{", 150)
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for _, before := range []string{
		`"` + many + `"`, `"\"` + many + `\\"`, `'` + many + `\'`, `""`, `''`, `"#"`, `"'"`, "1 # \"" + many + "\n",
		`"""` + many + `\"""` + "\n" + many + `"""`, `"""` + many + `""""`, `""""` + many + `"""""`, `'''` + many + `\''''`, `""""""`,
	} {
		if _, err := tomlfile.Parse([]byte("a = [" + before + ", " + nested(199) + "]")); err != nil {
			t.Errorf("after %.12s, 200 deep: %v", before, err)
		}
		if _, err := tomlfile.Parse([]byte("a = [" + before + ", " + nested(200) + "]")); err == nil || !strings.Contains(err.Error(), "over 200 deep") {
			t.Errorf("after %.12s, 201 deep: %v", before, err)
		}
	}
}

func TestDottedKeysNest(t *testing.T) {
	dots := func(n int) string { return "a" + strings.Repeat(".a", n-1) }
	for _, form := range []func(n int) string{
		func(n int) string { return "[" + dots(n) + "]" },
		func(n int) string { return dots(n) + " = {}" },
		func(n int) string { return "[[" + dots(n-100) + "]]\n" + dots(98) + " = [{}]" },
	} {
		if _, err := tomlfile.Parse([]byte(form(200))); err != nil {
			t.Errorf("%.12s, 200 deep: %v", form(200), err)
		}
		if _, err := tomlfile.Parse([]byte(form(201))); err == nil || !strings.Contains(err.Error(), "over 200 deep") {
			t.Errorf("%.12s, 201 deep: %v", form(201), err)
		}
	}
}
