package wasi_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasi"
)

func TestTheRemedyIsForTheToolThatMadeTheComponent(t *testing.T) {
	const rust = "/rustc/0123/library/std/src/lib.rs " // most of those tools are written in it
	for component, flag := range map[string]string{
		rust + "componentize_qjs_runtime.wasm": "--backend-qjs-stub-wasi",
		rust + "ComponentizeJS":                "--disable all",
		rust + "componentize-py":               "componentize` the flag `--stub-wasi",
		rust:                                   "--target wasm32-wasip1",
		"":                                     "pfxgen build --module",
	} {
		if got := wasi.Remedy([]byte(component)); !strings.Contains(got, flag) {
			t.Errorf("for %q: got %s, want %s", component, got, flag)
		}
	}
}
