package wit_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/pfx-mod/pfx/wit"
)

func FuzzParse(f *testing.F) {
	for _, c := range errorCases(f) {
		f.Add(c.text)
	}
	for seed := range uint64(5) {
		f.Add(randomWIT(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		model, err := wit.Parse("fuzz.wit", text, corpusOptions)
		if err == nil {
			checkModel(t, model)
		} else if strings.ContainsFunc(err.Error(), func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
			t.Errorf("the error could upset a terminal: %q", err)
		}
	})
}

// repeat fills in format n times, with each number and the one after it.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i, i+1)
	}
	return b.String()
}

// shapes are texts of n parts that would take too much time or stack in a careless
// resolver, with the refusal that is due, if any.
func shapes(n int) map[string]struct{ text, want string } {
	const start = "package a:b;"
	return map[string]struct{ text, want string }{
		"nested comments": {start + strings.Repeat("/*", n) + strings.Repeat("*/", n), ""},
		"many comments":   {start + strings.Repeat("/// @x\n", n) + "world w {}", ""},
		"nested types":    {start + "world w { type t = " + strings.Repeat("list<", n), "nests more than 100 deep"},
		"chained lists":   {start + "world w { type t0 = u8;" + repeat(n, "type t%[2]d = list<t%[1]d>;") + "}", "nests more than 100 deep"},
		"doubling tuples": {start + "world w { type t0 = u8;" + repeat(n, "type t%[2]d = tuple<t%[1]d, t%[1]d>;") + "}", "takes 256 MiB or more"},
		"chained aliases": {start + fmt.Sprintf("world w { resource t%d;", n) + repeat(n, "type t%d = t%d; import g%[1]d: func(x: t0);") + "}", ""},
		"chained uses": {start + fmt.Sprintf("interface i%d { type t = u8; } world w { export i0; }", n) +
			repeat(n, "interface i%d { use i%d.{t}; }"), ""},
		"chained packages": {start + fmt.Sprintf("package p:p%d { interface i {} }", n) +
			repeat(n, "package p:p%d { interface i { use p:p%d/i.{}; } }"), ""},
		"misspelt among many": {start + "world w {" + repeat(n, "type t%d = list<u8, %d>;") + "type x = nothing; }", "unknown type"},
		"long name":           {start + "world w { type x = " + strings.Repeat("a-b", n) + "; }", "name is longer than 255"},
		"long version":        {"package a:b@1.0.0-" + strings.Repeat("a.", n) + "a;", "version is longer than 255"},
	}
}

func TestLargeInput(t *testing.T) {
	cases := shapes(10_000)
	cases["chained includes"] = struct{ text, want string }{
		"package a:b; world w0 { enum e {" + repeat(2000, "c%d-%d,") + "} }" + repeat(2000, "world w%[2]d { include w%[1]d; }"),
		"the worlds are too large",
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			switch err := firstError(c.text); {
			case (err == nil) != (c.want == ""), err != nil && !strings.Contains(err.Error(), c.want):
				t.Errorf("got %v, want %q", err, c.want)
			case err != nil && len(err.Error()) > 3000:
				t.Errorf("the error takes %d bytes", len(err.Error()))
			}
		})
	}
}

// BenchmarkShapes shows whether the time for each byte holds as the text grows.
func BenchmarkShapes(b *testing.B) {
	for _, n := range []int{2000, 64_000} {
		for name, c := range shapes(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(c.text)))
				for b.Loop() {
					_ = firstError(c.text)
				}
			})
		}
	}
}
