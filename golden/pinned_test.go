package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/meter"
)

// TestTheRulesMatchTheirVersion holds every rule of docs/determinism.md to a file that is
// named for [meter.RulesVersion]. Peers and recordings trust that number, so a change to
// a rule needs a new one.
func TestTheRulesMatchTheirVersion(t *testing.T) {
	if err := pin(fmt.Sprintf("testdata/rules/v%d.txt", meter.RulesVersion), probeRules(t), os.Getenv("PFX_MOD_BLESS") != ""); err != nil {
		t.Error(err)
	}
}

// pin compares got with a file. Blessing makes one that is missing, and never changes one.
func pin(path, got string, bless bool) error {
	want, err := os.ReadFile(path)
	if !disk.Exists() {
		want, err = embedded.ReadFile(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && bless:
		return os.WriteFile(path, []byte(got), 0o666)
	case err != nil:
		return fmt.Errorf("%w; `task bless` pins a new version of the rules", err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		return fmt.Errorf("the rules (+) differ from %s (-). Undo the change, or raise meter.RulesVersion and run `task bless`:\n%s", path, diff)
	}
	return nil
}

func TestBlessingCannotChangeAVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "v1.txt")
	for i, step := range []struct {
		rules     string
		bless, ok bool
	}{{"old", false, false}, {"old", true, true}, {"new", true, false}, {"new", false, false}, {"old", false, true}} {
		if err := pin(path, step.rules, step.bless); (err == nil) != step.ok {
			t.Errorf("step %d, %+v: got %v", i, step, err)
		}
	}
}
