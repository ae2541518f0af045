package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// NodeModules returns the folder of the pinned packages from npm.
func NodeModules() string { return filepath.Join(toolsDir(), "npm", "node_modules") }

// UseTools skips the test unless PFX_SLOW is set, and lets the programs that it
// starts find the pinned tools. Cargo builds in the folder that fixtures share, so
// that wit-bindgen's macro is compiled once. So no two tests' crates may have one name, or
// each could read the other's build.
func UseTools(t *testing.T) {
	t.Helper()
	Slow(t)
	t.Setenv("PATH", filepath.Join(toolsDir(), "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("CARGO_TARGET_DIR", filepath.Join(toolsDir(), "target"))
}
