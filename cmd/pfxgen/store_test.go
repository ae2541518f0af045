package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pfx-mod/pfx/runtime/packages/store"
)

// TestStore runs the scripts in testdata/store, which find testdata/run in $DATA.
func TestStore(t *testing.T) {
	data, err := filepath.Abs("testdata/run")
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("testdata/store")
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("DATA", data)
		return nil
	}
	testscript.Run(t, params)
}

func TestProgressLine(t *testing.T) {
	var terminal, pipe strings.Builder
	for _, line := range []*progressLine{{w: &terminal, columns: 20}, newProgressLine(&pipe)} {
		line.show(store.Progress{Doing: "storing a-long-name 1.0.0", Total: 2})
		line.show(store.Progress{Doing: "resolving"})
		line.clear()
	}
	if want := "\r[1/2] storing a-lon\rresolving          \r         \r"; terminal.String() != want || pipe.Len() > 0 {
		t.Errorf("a terminal got %q, and a pipe %q", &terminal, &pipe)
	}
}
