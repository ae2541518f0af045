package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
)

// TestRunAndCheck runs the scripts in testdata/run. They find the mods that lie
// beside them in $DATA, the echo world and its mod in $ECHO, and a puppet in puppet.wasm.
func TestRunAndCheck(t *testing.T) {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("testdata/run")
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("DATA", filepath.Join(here, "testdata", "run"))
		env.Setenv("ECHO", filepath.Join(here, "..", "..", "internal", "testing", "echo"))
		return os.WriteFile(filepath.Join(env.WorkDir, "puppet.wasm"), town.Puppet{}.Component(), 0o666)
	}
	testscript.Run(t, params)
}

func TestEveryLimitHasAFlag(t *testing.T) {
	limits := runtime.Limits{Fuel: runtime.PerCall(1)} // its flags are in the scripts
	flagsFor(&limits).VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Set("1s") != nil && flag.Value.Set("1") != nil {
			t.Errorf("--%s takes neither a time nor a number", flag.Name)
		}
	})
	for _, group := range []reflect.Value{reflect.ValueOf(limits), reflect.ValueOf(limits.Log)} {
		for field, value := range group.Fields() {
			if value.IsZero() {
				t.Errorf("no flag sets the limit %s", field.Name)
			}
		}
	}
}
