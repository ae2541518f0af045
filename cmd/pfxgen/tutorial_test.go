package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")

// TestTutorials follows each tutorial in one shell. It runs the sh blocks, saves
// those that name a file, and looks for the lines of each text block, in order,
// in the output of the commands before it. There, "…" stands for any text.
func TestTutorials(t *testing.T) {
	testenv.UseTools(t)
	for _, name := range []string{"../README.md", "games/tutorial.md", "mods/tutorial.md", "mods/compiled.md", "players/tutorial.md", "contributing.md"} {
		t.Run(name, func(t *testing.T) {
			page, err := os.ReadFile(filepath.Join("../../docs", name))
			if err != nil {
				t.Fatal(err)
			}
			const separator = "-- next block --"
			var script strings.Builder
			wanted := []string{""} // for each block of commands
			for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
				switch language, file, text := block[1], block[2], block[3]; {
				case file != "":
					fmt.Fprintf(&script, "cat >%s <<'END'\n%sEND\n", file, text)
				case language == "sh":
					fmt.Fprintf(&script, "echo '%s'\n%s", separator, text)
					wanted = append(wanted, "")
				case language == "text":
					wanted[len(wanted)-1] += text
				default:
					t.Fatalf("nothing checks this block:\n%s", text)
				}
			}

			shell := exec.CommandContext(t.Context(), "sh", "-ec", script.String())
			shell.Dir = t.TempDir()
			if name == "contributing.md" { // which starts in a clone, and changes nothing there
				shell.Dir, shell.Env = "../..", append(os.Environ(), "TMPDIR="+shell.Dir)
			}
			out, err := shell.CombinedOutput()
			if err != nil || len(wanted) == 1 {
				t.Fatalf("after %d blocks: %v\n%s", len(wanted)-1, err, out)
			}
			for n, got := range strings.Split(string(out), separator) {
				lines := strings.NewReplacer("…", ".*", "\n", "$(?s:.*)^").Replace(regexp.QuoteMeta(wanted[n]))
				if !regexp.MustCompile("(?m)^" + lines).MatchString(got) {
					t.Errorf("got:%s\nwant:\n%s", got, wanted[n])
				}
			}
		})
	}
}

// The tutorial's main.go is all of its game that touches pfx. Every line of its functions counts,
// but for blank ones and those that only close a block.
func TestAGameTakesUnderFortyLines(t *testing.T) {
	page := string(must.Get(os.ReadFile("../../docs/games/tutorial.md")))
	var imports []string
	lines := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		name, source := block[2], block[3]
		if block[1] != "go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, touches := must.Get(parser.ParseFile(token.NewFileSet(), name, source, 0)), false
		for _, spec := range file.Imports {
			path := must.Get(strconv.Unquote(spec.Path.Value))
			if own, ok := strings.CutPrefix(path, "github.com/pfx-mod/pfx/"); ok {
				imports = append(imports, own)
			}
			touches = touches || strings.Contains(path, ".")
		}
		for line := range strings.Lines(source[file.Decls[0].End():]) {
			if touches && strings.Trim(line, "}\t\n") != "" {
				lines++
			}
		}
	}
	if lines >= 40 || strings.Join(imports, " ") != "runtime runtime/lua runtime/manager" {
		t.Errorf("the game has %d lines, and imports %s", lines, imports)
	}
	t.Log(lines, "lines")
}
