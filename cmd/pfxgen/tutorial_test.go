package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")

// TestTutorials follows each tutorial in one shell. It runs the sh blocks, saves
// those that name a file, and looks for the lines of each text block, in order,
// in the output of the commands before it. There, "…" stands for any text.
func TestTutorials(t *testing.T) {
	testenv.UseTools(t)
	for _, name := range []string{"game-authors.md", "mod-authors.md"} {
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
