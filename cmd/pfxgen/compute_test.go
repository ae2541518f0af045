package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

func TestCompute(t *testing.T) {
	params := scriptParams("")
	params.Files = []string{"testdata/compute/use.txtar"}
	params.Setup = func(env *testscript.Env) error {
		example, err := filepath.Abs("../../examples/combat")
		env.Setenv("EXAMPLE", example)
		return err
	}
	testscript.Run(t, params)
}

func TestComputeTemplate(t *testing.T) {
	testenv.Slow(t)
	testenv.UseTools(t)
	testenv.Tool(t, "cargo")
	params := scriptParams("")
	params.Files = []string{"testdata/compute/template.txtar"}
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(os.Environ(), "WORK="+env.WorkDir, "PATH="+env.Getenv("PATH"))
		return nil
	}
	testscript.Run(t, params)
}
