package reference

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/tool/luagen"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/wit"
)

// samples have every kind of type, events, optional exports, and names that clash.
var samples = []string{"testdata/town.wit", "testdata/names.wit", "../../testing/echo/wit", "../../testing/gated/wit"}

func gamesAt(t *testing.T, path string) (games []scaffold.ModOptions) {
	model := must.Get(wit.Load(path, wit.Options{}))
	for _, world := range model.Root.Worlds {
		if _, err := world.Lower(); err != nil {
			t.Log(err)
			continue
		}
		games = append(games, scaffold.ModOptions{Model: model, World: world, WIT: path})
	}
	return games
}

func pageOf(game scaffold.ModOptions) *Page {
	return must.Get(New(must.Get(scaffold.OwnModel(game)), runtime.DefaultLimits(), Languages))
}

// checkQuotes requires a page to show every item in a language, and each thing that it shows to be in real code.
func checkQuotes(t *testing.T, p *Page, language, bindings string, normalize func(string) string, pieces func(code string) []string) {
	t.Helper()
	bindings = normalize(bindings)
	for _, g := range p.Groups {
		for _, s := range g.Sections {
			for _, item := range s.Items {
				code := codeIn(item, language)
				if code == "" {
					t.Errorf("%s has no %s", item.ID, language)
				}
				for _, piece := range pieces(code) {
					if !strings.Contains(bindings, normalize(piece)) {
						t.Errorf("for %s, the bindings lack:\n%s", item.ID, piece)
					}
				}
			}
		}
	}
}

func codeIn(e *entry, language string) string {
	for _, code := range e.Code {
		if code.ID == language {
			return code.Text
		}
	}
	return ""
}

// without returns a function that deletes what each pattern matches, in turn.
func without(patterns ...string) func(string) string {
	var all []*regexp.Regexp
	for _, pattern := range patterns {
		all = append(all, regexp.MustCompile(pattern))
	}
	return func(s string) string {
		for _, re := range all {
			s = re.ReplaceAllString(s, "$1")
		}
		return s
	}
}

func lines(code string) []string { return strings.Split(code, "\n") }

func checkGo(t *testing.T, game scaffold.ModOptions, p *Page) {
	var bindings strings.Builder
	for name, text := range must.Get(gen.Guest(must.Get(scaffold.OwnModel(game)).Root.Worlds[0], gen.Target{ImportPath: "example.com/my-mod/bindings"})) {
		if filepath.Base(name) == "api.gen.go" {
			bindings.Write(text)
		}
	}
	// The bindings have a mod's functions as methods of an interface, or as the type that Export takes.
	written := without(`^func \((?:mod|\w+Exports|\*\w+Resource)\)`, `^func export\w+`, `^import .*`, `^func init.*`, ` /\* unexported.*`)
	checkQuotes(t, p, "go", bindings.String(), without(`//.*`, `\b[a-z]\w*\.`, `\s`), func(code string) (pieces []string) {
		for _, line := range lines(code) {
			pieces = append(pieces, written(line))
		}
		return pieces
	})
}

func checkLua(t *testing.T, game scaffold.ModOptions, p *Page) {
	annotations := string(must.Get(luagen.Annotations(game.World)))
	checkQuotes(t, p, "lua", annotations, without(`(?m)^--- .*\n|^---\n|^-- .*\n?`), func(code string) []string {
		// An exported interface's functions are fields there, of the class that its table has.
		if m := regexp.MustCompile(`function (\S+)\.(\w+)\(`).FindStringSubmatch(code); m != nil && strings.Contains(annotations, "---@class exports."+m[1]+"\n") {
			return []string{" " + m[2] + "? fun("}
		}
		return []string{code}
	})
}

func TestGoAndLuaAreThoseOfTheBindings(t *testing.T) {
	for _, path := range samples {
		for _, game := range gamesAt(t, path) {
			p := pageOf(game)
			checkGo(t, game, p)
			checkLua(t, game, p)
		}
	}
}

// checkWithBindgen compares a page with a new mod in C, and with wit-bindgen's Rust for the same WIT.
func checkWithBindgen(t *testing.T, game scaffold.ModOptions, p *Page) {
	dir := filepath.Join(t.TempDir(), "m")
	game.Language = "c"
	switch err := scaffold.Mod(t.Context(), dir, game); {
	case err != nil && strings.Contains(err.Error(), "handle types do not require definition"):
		t.Log("wit-bindgen fails on a name for a handle type")
		return
	case err != nil:
		t.Fatal(err)
	}
	header := string(must.Get(os.ReadFile(filepath.Join(dir, "bindings", "mod.h"))))
	checkQuotes(t, p, "c", header, without(`//.*`, `\bextern `, `\s`), func(code string) []string {
		if structure, constants, _ := strings.Cut(code, "\n#"); strings.Contains(code, "{") {
			return append(lines(constants), structure)
		}
		return lines(code)
	})

	model := must.Get(scaffold.OwnModel(game))
	text, world := must.Get(handler.Of(model.Root.Worlds[0])).Text()
	must.Do(os.WriteFile(filepath.Join(dir, "handlers.wit"), []byte(text), 0o666))
	bindgen := exec.CommandContext(t.Context(), "wit-bindgen", "rust", "wit", "handlers.wit", "--world", world, "--generate-all")
	bindgen.Dir = dir
	if out, err := bindgen.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	bindings := string(must.Get(os.ReadFile(filepath.Join(dir, "mod.rs")))) + string(must.Get(rustgen.Bindings(model, model.Root.Worlds[0], wit.Options{})))
	normalize := without(`//.*`, `#\[.*\]`, `(?:::)?(?:\w+::)+([A-Z])`, `\s`, `::(<)`, `,([)}>])`, `->\(\)`)
	checkQuotes(t, p, "rust", bindings, normalize, func(code string) []string {
		switch all := lines(code); {
		case strings.HasPrefix(code, "impl "):
			return []string{all[1], strings.Fields(all[0])[1]}
		case strings.Contains(code, "a handle"):
			return strings.SplitAfter(code, "{")[:1]
		}
		return []string{code}
	})
}

func TestRustAndCAreThoseOfWitBindgen(t *testing.T) {
	testenv.UseTools(t)
	for _, path := range samples {
		for _, game := range gamesAt(t, path) {
			checkWithBindgen(t, game, pageOf(game))
		}
	}
}

func TestCorpusNames(t *testing.T) {
	testenv.UseTools(t)
	for _, suite := range []string{"codegen", "real"} {
		t.Run(suite, func(t *testing.T) {
			dir, cases := testenv.WITCases(t, suite)
			for _, name := range cases {
				t.Run(name, func(t *testing.T) {
					path := filepath.Join(dir, name)
					fits := exec.CommandContext(t.Context(), "wasm-tools", "component", "wit", "--wasm", "--output", os.DevNull, path).Run() == nil
					for _, game := range gamesAt(t, path) {
						p := pageOf(game)
						checkLua(t, game, p)
						if checkGo(t, game, p); fits {
							checkWithBindgen(t, game, p)
						}
					}
				})
			}
		})
	}
}
