package deps_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// A table of verdicts has versions on its first line. Each other line has a 1 or a 0
// for each of those, and then a range.
const verdictsFile = "testdata/cargo-verdicts.txt"

func TestCargosVerdicts(t *testing.T) {
	agree(t, string(must.Get(os.ReadFile(verdictsFile))))
}

func TestAgainstCargo(t *testing.T) {
	testenv.UseTools(t)
	agree(t, askCargo(t, 2, 300, 20_000))
	kept := askCargo(t, 1, 60, 300)
	if os.Getenv("PFX_MOD_BLESS") != "" {
		must.Do(os.WriteFile(verdictsFile, []byte(kept), 0o666))
	} else if kept != string(must.Get(os.ReadFile(verdictsFile))) {
		t.Errorf("%s does not hold Cargo's verdicts", verdictsFile)
	}
}

func agree(t *testing.T, table string) {
	head, rows, _ := strings.Cut(table, "\n")
	var versions []deps.Version
	for word := range strings.FieldsSeq(head) {
		versions = append(versions, must.Get(deps.ParseVersion(word)))
	}
	held := 0
	for row := range strings.Lines(rows) {
		verdicts, text, _ := strings.Cut(row, " ")
		r := must.Get(deps.ParseRange(text))
		for i, v := range versions {
			if want := verdicts[i] == '1'; r.Contains(v) != want {
				t.Fatalf("to Cargo, whether %q holds %s is %t", text, v, want)
			}
		}
		held += strings.Count(verdicts, "1")
	}
	if held < 1000 {
		t.Errorf("only %d versions are in their ranges", held)
	}
}

// askCargo returns a table of random versions and ranges, from few enough numbers
// that they often meet.
func askCargo(t *testing.T, seed uint64, nVersions, nRanges int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	number := func() string { return pick("0", "0", "1", "1", "2", "10") }
	version := func() string {
		return fmt.Sprintf("%s.%s.%s%s%s", number(), number(), number(),
			pick("", "", "", "", "-alpha", "-beta", "-beta.2", "-beta.10", "-1"), pick("", "", "", "+build"))
	}
	comparator := func() string {
		return pick("", "", "^", "~", "=", "<", "<=", ">", ">=", ">= ") +
			pick(number(), number()+"."+number(), number()+pick(".*", ".x.X"), number()+"."+number()+".*", version(), version(), version())
	}
	versions, ranges := []string{"1.3.0", "7.0.0", "2.0.0-alpha"}, []string{"1.2, <1.5", "~0.0.0", ">=1.2.3-beta, <2", "x"}
	for len(versions) < nVersions {
		versions = append(versions, version())
	}
	for len(ranges) < nRanges {
		ranges = append(ranges, comparator()+pick("", "", ", "+comparator(), ","+comparator()+" , "+comparator()))
	}
	cargo := exec.CommandContext(t.Context(), testenv.Tool(t, "cargo"), append([]string{"run", "--quiet", "--locked"}, versions...)...)
	cargo.Dir, cargo.Stdin, cargo.Stderr = "testdata/oracle", strings.NewReader(strings.Join(ranges, "\n")), os.Stderr
	return strings.Join(versions, " ") + "\n" + string(must.Get(cargo.Output()))
}
