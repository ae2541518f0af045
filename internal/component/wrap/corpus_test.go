package wrap_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// TestCorpusWorlds wraps the reference tool's dummy module for every world, once
// for the world from the WIT and once for the one that the module carries.
func TestCorpusWorlds(t *testing.T) {
	for _, suite := range []string{"valid", "codegen", "real"} {
		t.Run(suite, func(t *testing.T) {
			dir, cases := testenv.WITCases(t, suite)
			for _, path := range cases {
				t.Run(path, func(t *testing.T) {
					t.Parallel()
					path := filepath.Join(dir, path)
					model, err := wit.Load(path, wit.Options{AllFeatures: true})
					if errors.Is(err, wit.ErrBinary) {
						t.Log("refused: it has a package that is not text")
						return
					}
					if err != nil {
						t.Fatal(err)
					}
					for _, pkg := range model.Packages {
						for _, w := range pkg.Worlds {
							wrapDummy(t, path, w)
						}
					}
				})
			}
		})
	}
}

func wrapDummy(t *testing.T, path string, w *wit.World) {
	world, err := w.Schema()
	if refusal, ok := errors.AsType[*wit.Error](err); ok && refusal.Feature != "" {
		t.Logf("%s is refused for %s", w.ID(), refusal.Feature)
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	escaped := "%" + strings.NewReplacer(":", ":%", "/", "/%").Replace(w.ID())
	module, err := tryWasmTools(t, nil, "component", "embed", "--all-features", "--dummy-names", "legacy", "--world", escaped, path)
	if err != nil && strings.Contains(err.Error(), "empty record") {
		// No component can hold such a type, so the reference refuses the whole package.
		if _, err := wrap.Component(dummy(world).Encode(), world, wrap.Options{}); err != nil && !strings.Contains(err.Error(), "record") {
			t.Errorf("%s: %v", w.ID(), err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, given := range []*schema.World{world, nil} {
		out, err := wrap.Component(module, given, wrap.Options{})
		if err != nil {
			t.Fatalf("%s: %v", w.ID(), err)
		}
		wasmTools(t, out, "component", "wit") // validates it, and then reads its world
		sameWorld(t, decode(t, out).World, world)
	}
}
