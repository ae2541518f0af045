package live_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/live"
)

func TestASlipInAProjectIsNotAnEmptyProject(t *testing.T) {
	dir := t.TempDir()
	read := func(text string) ([]live.File, error) {
		must.Do(os.WriteFile(filepath.Join(dir, "project.toml"), []byte(text), 0o666))
		return live.ReadProject(dir)
	}
	for _, start := range []string{
		"[authoring.pxf]\nmodules", "[autoring.pfx]\nmodules", "[authorign.pf]\nmodule", "[pfx.authoring]\nmodules",
		"[authoring]\nmodules", "[pfx]\nmodules", "modules", "['authoring.pfx']\nmodules", "[authoring_pfx]\nmodules",
		"[authoring.pfx]\nmodlues", "[authoring.pfx]\nmods",
	} {
		if _, err := read(start + " = ['a.wasm']"); err == nil || !strings.Contains(err.Error(), "under `[authoring.pfx]`") {
			t.Errorf("%q: got %v", start, err)
		}
	}
	for _, theGames := range []string{
		"[authoring.sfx]\nmodules = ['theme.xm']", "[authoring.vfx]\nshader = 'a.wasm'", "[authoring.pfx]\nmodels = ['car.glb']",
		"[plugins]\nmodules = ['a.wasm']", "modules = ['a.wasm']\n[authoring.pfx]\nmodules = []",
	} {
		if files, err := read(theGames); len(files) > 0 || err != nil {
			t.Errorf("%q: got %v, %v", theGames, files, err)
		}
	}
}
