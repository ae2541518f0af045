package deps_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

func parse(t *testing.T, tables string) (deps.Needs, error) {
	t.Helper()
	m, err := runtime.ParseManifest([]byte("id = 'me'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'me.wasm'\n" + tables))
	if err != nil {
		t.Fatal(err)
	}
	return deps.Parse(m)
}

func TestRanges(t *testing.T) {
	for text, versions := range map[string]string{ // those with ! are outside
		"^1.2.0":               "1.2.0 1.9.0 1.2.0+build !1.1.9 !2.0.0 !1.3.0-beta",
		" 1.2.3 ":              "1.2.3 1.9.0 !1.2.2 !2.0.0",
		"v1.2":                 "1.9.0 !1.1.0",
		"0.2":                  "0.2.9 !0.3.0",
		"0.0.3":                "0.0.3 !0.0.4",
		"=1.2.3":               "1.2.3 !1.2.4",
		"~1.2.3":               "1.2.9 !1.3.0",
		"1.2.x":                "1.2.9 !1.3.0",
		"1.*":                  "1.9.0 !2.0.0",
		">=1.2, <2":            "1.2.0 1.9.9 !1.1.0 !2.0.0",
		">= 1.2 < 2":           "1.2.0 !2.0.0",
		"1.2 - 1.4":            "1.2.0 1.4.9 !1.5.0",
		"1.2.0||^3":            "1.5.0 3.1.0 !2.0.0",
		"2.0.0-beta.2":         "2.0.0-beta.10 2.1.0 !2.0.0-beta.1",
		"=>1.2 =<1.4 != 1.3.0": "1.2.0 1.4.9 !1.3.0 !1.5.0",
		"~>1.2":                "1.2.9 !1.3.0",
		"2.0-beta":             "2.0.0-rc !2.0.0-alpha",
		"*":                    "0.0.1 9.0.0-alpha",
	} {
		r, err := deps.ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		for word := range strings.FieldsSeq(versions) {
			word, outside := strings.CutPrefix(word, "!")
			if v, err := deps.ParseVersion(word); err != nil || r.Contains(v) == outside {
				t.Errorf("%q contains %s: %t, %v", text, word, outside, err)
			}
		}
	}
	for _, text := range []string{"", "latest", "1.2.3.4", "^", "1 ||", "≥1", "1,", "1.0.0-01", "18446744073709551616", strings.Repeat("1 ", 600)} {
		if r, err := deps.ParseRange(text); err == nil {
			t.Errorf("%q is taken for %s", text, r)
		}
	}
}

func TestAPrereleaseConflictsAsItsReleaseDoes(t *testing.T) {
	needs := must.Get(parse(t, "dependencies.old = { version = '1.2.x || >=3.0.0-rc', conflict = true }"))
	for version, want := range map[string]bool{"1.2.3-beta": true, "1.3.0-beta": false, "3.0.0-beta": false, "3.0.0-rc.2": true, "4.0.0-beta": true} {
		if needs.Dependencies[0].Range.Contains(must.Get(deps.ParseVersion(version))) != want {
			t.Errorf("%s conflicts: %t", version, !want)
		}
	}
}

func TestFeatures(t *testing.T) {
	needs, err := parse(t, `
[dependencies]
ui = { version = "1", features = ["icons"] }
weather = { version = "2", optional = true }
"audio.music" = { optional = true }
[features]
default = ["weather"]
weather = ["weather"]
storms = ["loud", "ui/particles", "dep:weather"]
loud = ["storms", "audio.music"]
`)
	if err != nil {
		t.Fatal(err)
	}
	for features, want := range map[string]string{
		"":        "[] audio.music? ui[icons] weather?",
		"default": "[default weather] audio.music? ui[icons] weather[]",
		"loud":    "[loud storms] audio.music[] ui[icons particles] weather[]",
	} {
		on, dependencies := needs.Enable(strings.Fields(features)...)
		words := []string{fmt.Sprint(on)}
		for _, d := range dependencies {
			if d.Kind == deps.Optional {
				words = append(words, d.Name+"?")
			} else {
				words = append(words, d.Name+fmt.Sprint(d.Features))
			}
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("with %q, got %s, want %s", features, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for tables, want := range map[string]string{
		"[dependencies]\nbase = 1.2":                                     "must be in quotes",
		"[dependencies]\nbase = 'newest'":                                "at `base`: `newest` is not a range",
		"[dependencies]\nBase = '1'":                                     "made of a-z",
		"[dependencies]\nme = '1'":                                       "cannot name itself",
		"[dependencies]\nrender.surface = '1'":                           `"render.surface"`,
		"[dependencies]\nbase = { conflicts = true }":                    "did you mean `conflict`",
		"[dependencies]\nbase = { optional = 'yes' }":                    "true or false",
		"[dependencies]\nbase = { features = 'fog' }":                    "must be a list",
		"[dependencies]\nbase = { optional = true, conflict = true }":    "both optional and a conflict",
		"[dependencies]\n'a.b' = { features = ['fog'] }":                 "only of a mod",
		"[dependencies]\n\"\\u001b[2J\" = '1'":                           `\x1b`,
		"[features]\nfog = true":                                         "a feature is a list",
		"[features]\nfog = ['mist']":                                     "`mist` is in neither",
		"[dependencies]\nb = { conflict = true }\n[features]\nf = ['b']": "is a conflict",
		"[provides]\nrender.surface = '1.0.0'":                           "both in quotes",
		"[provides]\nsurface = '1.0.0'":                                  "two or more words",
		"[provides]\n'render.surface' = '^1'":                            "not a semantic version",
	} {
		if _, err := parse(t, tables); !errors.Is(err, runtime.RefusedManifest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", tables, err, want)
		}
	}
}
