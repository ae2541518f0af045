package runtime_test

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

const fullManifest = `id = "counter"
version = "1.0.0-rc.1+build5"
api = "0.1.0"
entry = "counter.wasm"

[about]
name = "Zähler\u001b[2J"
description = """
Counts.
Quickly."""
authors = ["Team Abacus"]

[game]
lanes = 3
`

func TestManifestAsPeopleSaveIt(t *testing.T) {
	crlf := strings.ReplaceAll(fullManifest, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		return must.Get(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf))
	}
	for _, saved := range []string{fullManifest, "\uFEFF" + crlf, utf16(unicode.LittleEndian), utf16(unicode.BigEndian)} {
		m := must.Get(runtime.ParseManifest([]byte(saved)))
		wantEqual(t, "keys", []string{m.ID, m.Version, m.API, m.Entry}, []string{"counter", "1.0.0-rc.1+build5", "0.1.0", "counter.wasm"})
		wantEqual(t, "about", m.About, runtime.About{Name: `Zähler\x1b[2J`, Description: "Counts.\nQuickly.", Authors: []string{"Team Abacus"}})
		wantEqual(t, "game", must.Get(runtime.GameTable[struct{ Lanes int }](m)).Lanes, 3)
		_, err := runtime.GameTable[struct{ Lanes string }](m)
		wantWords(t, err, "mod `counter`", "line 14")
	}
}

func TestBadManifests(t *testing.T) {
	good := string(manifest("counter"))
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for bad, words := range map[string]string{
		"":                                       "`id` is missing",
		with("api = \"0.1.0\"\n", ""):            "`api` is missing",
		good + "dependencies = ['base']":         "`dependencies` must be a table",
		good + "[[settings]]":                    "`settings` must be a table",
		good + "colour = 1":                      "`colour` is not a known key; the keys are",
		with("id", "ID"):                         "did you mean `id`?",
		with("api", "api_version"):               "did you mean `api`?",
		good + `name = "Counter"`:                "`[about]`",
		good + "[abuot]":                         "did you mean `about`?",
		with("entry", "[sandbox]\nentry"):        "above any `[table]`",
		good + "local = 'yes'":                   "`local` must be",
		good + "about = 1":                       "must be a table",
		good + "[about]\nauthor = \"x\"":         "did you mean `authors`?",
		good + "[about]\nauthors = \"x\"":        "`about.authors` must be a list",
		with(`entry = "counter.wasm"`, ""):       "`entry` is missing",
		good + `id = "again"`:                    "already defined",
		good + "# caf\xe9":                       "not UTF-8",
		"i\x00d\x00":                             "UTF-16",
		with(`"counter"`, "counter"):             "line 1",
		with(`"counter"`, "“counter”"):           "curly quotes",
		with(` "counter"`, "\u00a0'counter'"):    "invisible character U+00A0",
		with("\n", "\r"):                         "lines end in CR alone",
		with(`"counter"`, `"Counter"`):           "1 to 64 of a-z",
		with(`"counter"`, `"-counter"`):          "starting with a letter or a digit",
		with(`"counter"`, `"\u001b[2J"`):         "`\\x1b[2J`",
		with("counter", strings.Repeat("a", 65)): "1 to 64",
		with(`"1.0.0"`, `"1.0"`):                 `"1.0", which is not a semantic version of three numbers, such as "1.0.0"`,
		with(`"1.0.0"`, `"v2.1.0"`):              `such as "2.1.0"`,
		with(`"1.0.0"`, `1.0`):                   "`version` must be in quotes",
		with(`"0.1.0"`, `"^0.1"`):                `such as "0.1.0"`,
		with("counter.wasm", "../counter.wasm"):  "no folder",
		with("counter.wasm", `bin\\c.wasm`):      "no folder",
		with("counter.wasm", "counter.wat"):      "WebAssembly text",
		with("counter.wasm", "counter.WASM"):     "ends in `.wasm`",
	} {
		_, err := runtime.ParseManifest([]byte(bad))
		wantRefusal(t, err, runtime.RefusedManifest, words)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(fullManifest))
	f.Add(manifest("a"))
	f.Add([]byte("\xff\xfei\x00d\x00=\x001\x00"))
	f.Add([]byte("depth = 5\n[fuel]\nper_tick = 1\n[log]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := runtime.ParseManifest(data)
		_, limitsErr := runtime.ParseLimits(data)
		if err != nil && !errors.Is(err, runtime.RefusedManifest) {
			t.Errorf("got %v, want a refusal", err)
		}
		for _, err := range []error{err, limitsErr} {
			if err != nil && text.Safe(err.Error()) != err.Error() {
				t.Errorf("%q is not safe to print", err)
			}
		}
		if err == nil && (m.ID == "" || strings.ContainsAny(m.ID+m.Entry, `/\`)) {
			t.Errorf("accepted %+v", m)
		}
	})
}
