package component

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func decodeFixture(t *testing.T, name string) *Plan {
	t.Helper()
	plan, err := Decode(fixture(t, name))
	if err != nil {
		t.Fatal(err)
	}
	checkPlan(t, plan)
	return plan
}

// checkPlan checks what the runtime relies on: that every part of a plan refers
// to something that is there, with the right type.
func checkPlan(t *testing.T, p *Plan) {
	t.Helper()
	if len(p.Owners) != len(p.Graph.Units) || len(p.Builtins) != len(p.Graph.Hosts) {
		t.Fatal("the plan's parallel slices differ in length")
	}
	spaces := make([]*wasm.Spaces, len(p.Graph.Units))
	checkExtern := func(e *wasm.Extern, want wasm.ExternType) {
		if e == nil {
			return
		}
		var have wasm.ExternType
		if e.Unit == wasm.Host {
			have = wasm.ExternType{Kind: e.Kind, Func: p.Graph.Hosts[e.Index]}
		} else {
			have = spaces[e.Unit].Type(e.Kind, e.Index) // nil for a unit that has not started
			if e.Index < spaces[e.Unit].Imported(e.Kind) {
				t.Errorf("%+v is not where it is defined", *e)
			}
		}
		if !have.Matches(want) {
			t.Errorf("%+v is a %v, want a %v", *e, have, want)
		}
	}
	for i, unit := range p.Graph.Units {
		for j, imp := range unit.Module.Imports {
			want, _ := imp.Resolve(unit.Module.Types)
			checkExtern(&unit.Imports[j], want)
		}
		spaces[i] = unit.Module.Spaces()
	}

	function := func(t wasm.FuncType) wasm.ExternType { return wasm.ExternType{Func: t} }
	checkOptions := func(opts Options) {
		checkExtern(opts.Memory, wasm.ExternType{Kind: wasm.KindMemory})
		checkExtern(opts.Realloc, function(reallocType))
	}
	checkResource := func(r *schema.Resource) {
		if _, ok := p.Resources[r]; !ok {
			t.Errorf("resource %v is not in the plan", r)
		}
	}
	seen := map[*schema.Type]bool{nil: true}
	var checkType func(*schema.Type)
	checkType = func(typ *schema.Type) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		if typ.Resource() != nil {
			checkResource(typ.Resource())
		}
		checkType(typ.Elem())
		for _, f := range typ.Fields() {
			checkType(f.Type)
		}
	}
	checkFunc := func(f *Func) {
		checkType(f.Type.ParamsType())
		checkType(f.Type.Result)
		if f.Import != nil {
			if !slices.Contains(p.World.Imports, f.Import) || f.Import.Func(f.Type.Name) != f.Type {
				t.Errorf("%v is not among the world's imports", f.Type)
			}
			return
		}
		lifted := coreFuncType(functype.Lifted(f.Type))
		checkExtern(&f.Core, function(lifted))
		checkExtern(f.Options.PostReturn, function(wasm.FuncType{Params: lifted.Results}))
		checkOptions(f.Options)
	}
	for i, b := range p.Builtins {
		if b.Op != Lower {
			checkResource(b.Resource)
			continue
		}
		checkFunc(b.Func)
		checkOptions(b.Options)
		if !p.Graph.Hosts[i].Equal(coreFuncType(functype.Lowered(b.Func.Type))) {
			t.Errorf("%v is lowered to %v", b.Func.Type, p.Graph.Hosts[i])
		}
	}
	for _, iface := range p.World.Exports {
		for _, f := range iface.Funcs {
			checkFunc(p.Exports[f])
			if !new(functype.Comparer).Funcs(f, p.Exports[f].Type) {
				t.Errorf("%v is implemented by %v", f, p.Exports[f].Type)
			}
		}
	}
	for _, r := range p.Resources {
		checkExtern(r.Destructor, function(coreFuncType(oneI32, nil)))
	}
}

func TestNesting(t *testing.T) {
	p := decodeFixture(t, "nested")
	diff := func(what string, got, want any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	// The root, the factory, parts a and b, and two users.
	diff("instances", p.Instances, []Instance{{-1, 6}, {0, 2}, {0, 3}, {0, 4}, {0, 5}, {0, 6}})
	diff("owners", p.Owners, []int{2, 2, 3, 3, 4, 5})
	diff("world", outline(p.World), []string{
		`import "host"`,
		`import "host#inner"`,
		"  resource token",
		"  mint: func() -> token",
		`export "parts"`,
		`export "parts#a"`,
		"  resource item",
		"  make: func() -> item",
		`export "parts#b"`,
		"  resource item",
		"  make: func() -> item",
	})
	host, a, b := p.World.Imports[1], p.World.Exports[1], p.World.Exports[2]

	diff("token", p.Resources[host.Resource("token")], Resource{Instance: -1})
	diff("a's item", p.Resources[a.Resource("item")], Resource{2, &wasm.Extern{Unit: 0}})
	diff("b's item", p.Resources[b.Resource("item")], Resource{3, &wasm.Extern{Unit: 2}})
	diff("resources", len(p.Resources), 3)

	makeB := p.Exports[b.Func("make")]
	diff("core of make", makeB.Core, wasm.Extern{Unit: 2, Index: 1})
	diff("options of make", makeB.Options, Options{
		Instance: 3, Encoding: Latin1UTF16, Memory: &wasm.Extern{Kind: wasm.KindMemory, Unit: 2},
	})

	diff("imports of a user", p.Graph.Units[5].Imports, []wasm.Extern{{Unit: wasm.Host, Index: 3}, {Unit: wasm.Host, Index: 2}})
	for user, r := range []*schema.Resource{b.Resource("item"), host.Resource("token")} {
		lower, drop := p.Builtins[2*user], p.Builtins[2*user+1]
		if lower.Op != Lower || lower.Func.Type.Result.Resource() != r || lower.Options.Instance != 4+user {
			t.Errorf("user %d lowers %+v", user, lower)
		}
		if drop.Op != ResourceDrop || drop.Resource != r || drop.Options.Instance != 4+user {
			t.Errorf("user %d drops %+v", user, drop)
		}
	}
}

// outline prints a world, a line for each item.
func outline(w *schema.World) (lines []string) {
	for dir, side := range [][]*schema.Interface{w.Imports, w.Exports} {
		for _, iface := range side {
			lines = append(lines, fmt.Sprintf("%s %q", direction(dir+1), iface.Name))
			for _, def := range iface.Types {
				if def.Resource != nil {
					lines = append(lines, "  resource "+def.Name)
				} else {
					lines = append(lines, fmt.Sprintf("  type %s = %v", def.Name, def.Type))
				}
			}
			for _, f := range iface.Funcs {
				lines = append(lines, "  "+f.String())
			}
		}
	}
	return lines
}

func BenchmarkDecode(b *testing.B) {
	binary := fixture(b, "play")
	for b.Loop() {
		if _, err := Decode(binary); err != nil {
			b.Fatal(err)
		}
	}
}
