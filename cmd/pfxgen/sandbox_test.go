package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pfx-mod/pfx/internal/testing/gated"
)

// TestSandbox runs the scripts in testdata/sandbox. They find the realm's WIT in
// wit, and a mod for it in mods/trader.
func TestSandbox(t *testing.T) {
	params := scriptParams("testdata/sandbox")
	params.Setup = func(env *testscript.Env) error {
		mod := gated.Component("kick", "pick", "sell", "paste", "request", "granted")
		return errors.Join(
			os.CopyFS(filepath.Join(env.WorkDir, "wit"), os.DirFS("../../internal/testing/gated/wit")),
			os.WriteFile(filepath.Join(env.WorkDir, "mods", "trader", "mod.wasm"), mod, 0o666),
		)
	}
	testscript.Run(t, params)
}
