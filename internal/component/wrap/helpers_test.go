package wrap_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

func wasmTools(t *testing.T, stdin []byte, args ...string) []byte {
	t.Helper()
	out, err := tryWasmTools(t, stdin, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func tryWasmTools(t *testing.T, stdin []byte, args ...string) ([]byte, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "wasm-tools"), args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("wasm-tools %v: %w\n%s", args, err, &stderr)
	}
	return out, nil
}

func parse(tb testing.TB, text string) *schema.World {
	tb.Helper()
	model, err := wit.Parse("test.wit", text, wit.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	w, err := model.World("")
	if err != nil {
		tb.Fatal(err)
	}
	world, err := w.Schema()
	if err != nil {
		tb.Fatal(err)
	}
	return world
}

// dummy returns a module that imports and exports every function of a world.
func dummy(world *schema.World) *wasm.Module {
	m := &wasm.Module{Memories: []wasm.Limits{{Min: 1}}, Exports: []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}}}
	typeOf := func(params, results []layout.Core) uint32 {
		var t wasm.FuncType
		for _, c := range params {
			t.Params = append(t.Params, wasm.ValType(c))
		}
		for _, c := range results {
			t.Results = append(t.Results, wasm.ValType(c))
		}
		return m.AddType(t)
	}
	export := func(name string, typ uint32) {
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(m.Imports) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: typ, Code: new(wasm.Code).Op(wasm.OpUnreachable).End().Bytes()})
	}
	for _, in := range world.Imports {
		for _, f := range in.Funcs {
			m.Imports = append(m.Imports, wasm.Import{Module: cmp.Or(in.Name, "$root"), Name: f.Name, Desc: wasm.Desc{Func: typeOf(functype.Lowered(f))}})
		}
	}
	for _, in := range world.Exports {
		for _, f := range in.Funcs {
			export(strings.TrimPrefix(in.Name+"#"+f.Name, "#"), typeOf(functype.Lifted(f)))
		}
	}
	four := slices.Repeat([]layout.Core{layout.I32}, 4)
	export("cabi_realloc", typeOf(four, four[:1]))
	return m
}

func decode(t *testing.T, b []byte) *component.Plan {
	t.Helper()
	plan, err := component.Decode(b)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// sameWorld requires got to have exactly the functions of want and the types of
// its exports, with a resource of its own for each of want's.
func sameWorld(t *testing.T, got, want *schema.World) {
	t.Helper()
	pairs, taken := map[*schema.Resource]*schema.Resource{}, map[*schema.Resource]bool{}
	c := functype.Comparer{SameResource: func(a, b *schema.Resource) bool {
		if pairs[a] == nil && !taken[b] {
			pairs[a], taken[b] = b, true
		}
		return pairs[a] == b
	}}
	side := func(got, want []*schema.Interface, allTypes bool) {
		for _, g := range got {
			if !slices.ContainsFunc(want, func(w *schema.Interface) bool { return w.Name == g.Name }) {
				t.Errorf("the component has an extra interface %q", g.Name)
			}
		}
		for _, w := range want {
			g := &schema.Interface{}
			if n := slices.IndexFunc(got, func(g *schema.Interface) bool { return g.Name == w.Name }); n >= 0 {
				g = got[n]
			}
			if len(g.Funcs) != len(w.Funcs) || allTypes && len(g.Types) != len(w.Types) {
				t.Errorf("%q has %d functions and %d types, want %d and %d", w.Name, len(g.Funcs), len(g.Types), len(w.Funcs), len(w.Types))
			}
			for _, d := range g.Types {
				n := slices.IndexFunc(w.Types, func(e schema.TypeDef) bool { return e.Name == d.Name })
				if n < 0 || !c.Types(d.Type, w.Types[n].Type) || d.Resource != nil && !c.SameResource(d.Resource, w.Types[n].Resource) {
					t.Errorf("type %s of %q differs", d.Name, w.Name)
				}
			}
			for _, f := range w.Funcs {
				if have := g.Func(f.Name); have == nil || !c.Funcs(have, f) {
					t.Errorf("%s of %q is %v, want %v", f.Name, w.Name, have, f)
				}
			}
		}
	}
	side(got.Imports, want.Imports, false)
	side(got.Exports, want.Exports, true)
}
