package diff_test

import (
	"cmp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
	"github.com/pfx-mod/pfx/wit/diff"
)

func api(t *testing.T, version, text string) *schema.World {
	t.Helper()
	model, err := wit.Parse("api.wit", strings.TrimSuffix("package my:api@"+version, "@")+";"+text, wit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	world, err := model.World("w")
	if err != nil {
		t.Fatal(err)
	}
	lowered, err := world.Schema()
	if err != nil {
		t.Fatal(err)
	}
	return lowered
}

func TestChanges(t *testing.T) {
	const (
		since    = "@since(version = 1.3.0) "
		optional = "\n/// @optional\n"
		required = " is new and required; give it a later `@since`, or mark it `@optional`"
	)
	for name, c := range map[string]struct {
		before, after string
		changes       []string // each break starts with !
		needs         string
	}{
		"names of types and parameters": {
			"interface i { record p { x: u8 } f: func(a: p); } world w { import i; }",
			"interface j { record q { x: u8 } } interface i { use j.{q}; f: func(b: q); } world w { import i; }",
			nil, "1.2.0",
		},
		"a field's name": {
			"world w { record p { x: u8 } import f: func(a: p); export g: func() -> p; }",
			"world w { record p { y: u8 } import f: func(a: p); export g: func() -> p; }",
			[]string{"!import `f` has another type", "!export `g` has another type"}, "2.0.0",
		},
		"new imports": {
			"interface i { } world w { import i; }",
			"interface i { f: func(); } world w { import i; import pfx:mods/log@0.1.0; }",
			[]string{"import `my:api/i#f` is new", "import `pfx:mods/log@0.1.0` is new"}, "1.3.0",
		},
		"lost imports": {
			"interface i { f: func(); g: func(); } world w { import i; import h: func(); }",
			"world w {}",
			[]string{"!import `my:api/i@1.2.0` is gone", "!import `h` is gone"}, "2.0.0",
		},
		"a required export": {
			"world w {}", "world w { @since(version = 1.2.0) export f: func(); }",
			[]string{"!export `f`" + required}, "2.0.0",
		},
		"exports that may be absent": {
			"world w {}",
			since + "interface i { h: func(); } world more { export k: func(); } world w { " +
				since + "export f: func();" + optional + "export g: func(); export i; " + since + "include more; }",
			[]string{
				"export `my:api/i#h` is new, and old mods may leave it out",
				"export `f` is new, and old mods may leave it out",
				"export `g` is new, and old mods may leave it out",
				"export `k` is new, and old mods may leave it out",
			}, "1.2.0",
		},
		"a new function in an optional interface": {
			optional + "interface i { f: func(); } world w { export i; }",
			optional + "interface i { f: func(); g: func(); } world w { export i; }",
			[]string{"!export `my:api/i#g`" + required}, "2.0.0",
		},
		"an export becomes required": {
			"world w {" + optional + "export f: func(); }", "world w { export f: func(); }",
			[]string{"!export `f` is required, but mods could leave it out"}, "2.0.0",
		},
		"a gate is dropped": {
			"world w { @since(version = 1.1.0) export f: func(); }", "world w { export f: func(); }",
			[]string{"!export `f` is required, but mods could leave it out"}, "2.0.0",
		},
		"an export becomes optional": {
			"world w { export f: func(); }", "world w {" + optional + "export f: func(); }",
			[]string{"export `f` is no longer required"}, "1.3.0",
		},
		"an export goes": {
			"world w { export f: func(); }", "world w {}",
			[]string{"export `f` is gone"}, "1.3.0",
		},
		"resources on both sides": {
			"interface i { resource r { constructor(); } } world w { import i; export i; use i.{r}; export f: func(x: r); }",
			"interface i { resource r { constructor(); } } world w { import i; export i; use i.{r}; export f: func(y: r); }",
			nil, "1.2.0",
		},
		"a resource's name": {
			"world w { resource r; export f: func(x: r); }", "world w { resource s; export f: func(x: s); }",
			[]string{"!import `r` is gone", "!export `f` has another type", "import `s` is new"}, "2.0.0",
		},
		"a resource changes sides": {
			"interface i { resource r; } interface j { use i.{r}; f: func(x: r); } world w { import i; export j; }",
			"interface i { resource r; } interface j { use i.{r}; f: func(x: r); } world w { import i; export i; export j; }",
			[]string{"!export `my:api/j#f` has another type"}, "2.0.0",
		},
		"a dependency's patch": {
			"world w { import o:p/i@0.2.0; } package o:p@0.2.0 { interface i { f: func(); } }",
			"world w { import o:p/i@0.2.5; } package o:p@0.2.5 { interface i { f: func(); } }",
			nil, "1.2.0",
		},
		"a dependency's next version": {
			"world w { import o:p/i@0.2.0; } package o:p@0.2.0 { interface i { f: func(); } }",
			"world w { import o:p/i@0.3.0; } package o:p@0.3.0 { interface i { f: func(); } }",
			[]string{"!import `o:p/i@0.2.0` is gone", "import `o:p/i@0.3.0` is new"}, "2.0.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := diff.Compare(api(t, "1.2.0", c.before), api(t, "1.3.0", c.after))
			var got []string
			for _, change := range report.Breaks {
				got = append(got, "!"+change.What)
			}
			for _, change := range report.Additions {
				got = append(got, change.What)
			}
			if d := gocmp.Diff(c.changes, got); d != "" {
				t.Errorf("changes (-want +got):\n%s", d)
			}
			if report.Needs() != c.needs || (report.Err() != nil) != (c.needs == "2.0.0") {
				t.Errorf("needs %s with the error %v, want %s", report.Needs(), report.Err(), c.needs)
			}
		})
	}
}

func TestVersions(t *testing.T) {
	const (
		same   = "interface i { f: func(); } world w { import i; }"
		grown  = "interface i { f: func(); g: func(); } world w { import i; }"
		broken = "interface i { f: func(x: u8); } world w { import i; }"
	)
	for _, c := range []struct {
		from, to, text, needs string
		honest                bool
	}{
		{"1.2.3", "1.2.3", same, "1.2.3", true},
		{"1.2.3", "2.0.0", same, "1.2.3", true},
		{"1.2.3", "1.2.3", grown, "1.3.0", false},
		{"1.2.3", "1.2.3+build", grown, "1.3.0", false},
		{"1.2.3", "1.1.0", grown, "1.3.0", false},
		{"1.2.3", "1.2.4", grown, "1.3.0", true},
		{"1.2.3", "1.9.0", broken, "2.0.0", false},
		{"1.2.3", "2.0.0", broken, "2.0.0", true},
		{"0.1.2", "0.1.3", grown, "0.1.3", true},
		{"0.1.2", "0.2.0", grown, "0.1.3", true},
		{"0.1.2", "0.1.3", broken, "0.2.0", false},
		{"0.1.2", "0.2.0", broken, "0.2.0", true},
		{"0.0.1", "0.0.1", broken, "0.0.2", false},
		{"0.0.1", "0.0.2", broken, "0.0.2", true},
		{"1.0.0-rc.1", "1.0.0-rc.1", grown, "1.0.0", false},
		{"1.0.0-rc.1", "1.0.0-rc.2", broken, "1.0.0", true},
		{"", "", grown, "", true},
		{"", "", broken, "", false},
		{"", "0.1.0", broken, "", true},
		{"0.1.0", "", same, "0.2.0", false},
	} {
		report := diff.Compare(api(t, c.from, same), api(t, c.to, c.text))
		if report.Needs() != c.needs || (report.Err() == nil) != c.honest {
			t.Errorf("%s to %s, %s: needs %q with the error %v; want %q",
				cmp.Or(c.from, "none"), cmp.Or(c.to, "none"), c.text, report.Needs(), report.Err(), c.needs)
		}
	}
}
