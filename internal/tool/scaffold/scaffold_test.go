package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestAFailedWriteLeavesOnlyWhatWasThere(t *testing.T) {
	files := tree{"a/b/first": nil, "c/" + strings.Repeat("long", 100): nil}
	for _, dir := range []string{"empty", "empty/mods/new"} {
		top := t.TempDir()
		must.Do(os.Mkdir(filepath.Join(top, "empty"), 0o777))
		if err := files.write(filepath.Join(top, dir)); err == nil {
			t.Fatal("a name of 400 bytes was written")
		}
		if left, err := os.ReadDir(filepath.Join(top, "empty")); err != nil || len(left) > 0 {
			t.Errorf("writing to %s left %v, %v", dir, left, err)
		}
	}
}

func TestNoNewModIsNamedForADevice(t *testing.T) {
	for id, want := range map[string]string{"aux": "a device", "com1": "a device", "auxiliary": "<nil>"} {
		if err := checkID(id); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", id, err, want)
		}
	}
}
