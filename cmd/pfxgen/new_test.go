package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

// TestNewAndInit runs the scripts that need no compiler.
func TestNewAndInit(t *testing.T) {
	testscript.Run(t, scriptParams("testdata/mods"))
}

// TestFlow runs the scripts that build games and mods with the real compilers,
// outside the checkout, whose path is in $CHECKOUT.
func TestFlow(t *testing.T) {
	testenv.UseTools(t)
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("testdata/flow")
	params.Setup = func(env *testscript.Env) error {
		// The compilers need their homes, caches and proxies.
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); name != "" && (name == "HOME" || env.Getenv(name) == "") {
				env.Setenv(name, value)
			}
		}
		env.Setenv("CHECKOUT", checkout)
		env.Setenv("NODE_MODULES", testenv.NodeModules())
		return nil
	}
	testscript.Run(t, params)
}
