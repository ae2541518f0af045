package packages_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/wit"
)

// world returns a world whose items may name the interfaces of any packages given.
func world(items string, packages ...string) *schema.World {
	text := "package local:test@0.1.0;\nworld test {" + items + "}\n" + strings.Join(packages, "\n")
	return must.Get(must.Get(must.Get(wit.Parse("test.wit", text, wit.Options{})).World("test")).Schema())
}

const (
	gameWIT = `package the:game@0.1.0 { interface dice { roll: func() -> u32; } interface events { hit: func(); } }`
	bump    = `export bump: func(n: u32) -> u32;`
)

var api = world(`import the:game/dice@0.1.0;`+bump+"\n/// @optional\nexport the:game/events@0.1.0;", gameWIT)

func code() *wasm.Code { return new(wasm.Code) }

// bodies gives the code of a guest's exports by name, and of its start function as
// "start". Function 0 is its first import. An export with no body traps.
type bodies map[string]*wasm.Code

func guest(w *schema.World, b bodies) []byte {
	m := wasm.Module{
		Memories: []wasm.Limits{{Min: 1}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstZero(wasm.I32)}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	coreType := func(params, results []schema.Core) uint32 {
		var t wasm.FuncType
		for _, p := range params {
			t.Params = append(t.Params, wasm.ValType(p))
		}
		for _, r := range results {
			t.Results = append(t.Results, wasm.ValType(r))
		}
		return m.AddType(t)
	}
	export := func(name string, t uint32, body *wasm.Code) {
		if body == nil {
			body = code().Op(wasm.OpUnreachable)
		}
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(m.Imports) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: t, Code: code().Raw(body.Bytes()).End().Bytes()})
	}
	for _, i := range w.Imports {
		for _, f := range i.Funcs {
			m.Imports = append(m.Imports, wasm.Import{Module: i.Name, Name: f.Name, Desc: wasm.Desc{Func: coreType(f.Lowered())}})
		}
	}
	for _, i := range w.Exports {
		for _, f := range i.Funcs {
			export(i.Qualify(f.Name), coreType(f.Lifted()), b[f.Name])
		}
	}
	i32s := slices.Repeat([]schema.Core{schema.CoreI32}, 4)
	export("cabi_realloc", coreType(i32s, i32s[:1]), code().I32Const(1024))
	if b["start"] != nil {
		export("_initialize", coreType(nil, nil), b["start"])
	}
	return must.Get(wrap.Component(m.Encode(), w, wrap.Options{}))
}

var plain = guest(world(bump), bodies{"bump": code().LocalGet(0)})

// A game is a host and its mods folder.
type game struct {
	*runtime.Host[struct{}]
	t   testing.TB
	dir string
}

func newGame(t testing.TB, change ...func(*runtime.Limits)) *game {
	limits := runtime.DefaultLimits()
	for _, f := range change {
		f(&limits)
	}
	host := must.Get(runtime.NewHost[struct{}](*api, limits))
	t.Cleanup(func() { host.Close() })
	host.Linker().Func(api.Imports[0].Funcs[0], func(_ struct{}, c *abi.Call) error {
		c.Flat[0] = 4
		return nil
	})
	return &game{host, t, t.TempDir()}
}

func put(path, contents string) {
	must.Do(os.MkdirAll(filepath.Dir(path), 0o777))
	must.Do(os.WriteFile(path, []byte(contents), 0o666))
}

// add writes a mod's folder. name is its id, with @version unless that is 1.0.0.
func (g *game) add(name string, component []byte, tables ...string) string {
	id, version, ok := strings.Cut(name, "@")
	if !ok {
		version = "1.0.0"
	}
	folder := filepath.Join(g.dir, id)
	put(filepath.Join(folder, "mod.toml"), fmt.Sprintf("id = %q\nversion = %q\napi = '0.1.0'\nentry = 'mod.wasm'\n%s", id, version, strings.Join(tables, "\n")))
	put(filepath.Join(folder, "mod.wasm"), string(component))
	return folder
}

func needs(lines ...string) string { return "[dependencies]\n" + strings.Join(lines, "\n") }

// zip packs a folder into the mods folder.
func (g *game) zip(folder, name string) {
	var b bytes.Buffer
	must.Do(archive.Write(&b, must.Get(runtime.ReadFolder(folder, g.Limits()))))
	put(filepath.Join(g.dir, name), b.String())
}

func (g *game) load() runtime.Loaded { return must.Get(packages.LoadDir(g.Host, g.dir)) }

func (g *game) start(pkgs []*runtime.Package) (*runtime.Set[*runtime.Hosted[struct{}]], []error) {
	return runtime.StartAll(pkgs, func(pkg *runtime.Package) (*runtime.Hosted[struct{}], error) {
		return g.Start(g.t.Context(), pkg, nil)
	})
}

func ids(pkgs []*runtime.Package) string {
	var list []string
	for _, pkg := range pkgs {
		list = append(list, pkg.Manifest().ID)
	}
	return strings.Join(list, " ")
}

// wantLoaded checks the start order, and that the refusals say what is given, in order.
func wantLoaded(t testing.TB, got runtime.Loaded, order string, refusals ...string) {
	t.Helper()
	ok := ids(got.Packages) == order && len(got.Refused) == len(refusals)
	for i := 0; ok && i < len(refusals); i++ {
		r := got.Refused[i]
		ok = strings.Contains(fmt.Sprintf("%s: %s %s", r.Kind, r.ID, r.Reason), refusals[i])
	}
	if !ok {
		t.Fatalf("got %q and %q\nwant %q and %q", ids(got.Packages), got.Refused, order, refusals)
	}
}

func wantStop(t testing.TB, err error, cause runtime.Cause, saying ...string) {
	t.Helper()
	stop, ok := errors.AsType[*runtime.ModError](err)
	if !ok || stop.Cause != cause || slices.ContainsFunc(saying, func(s string) bool { return !strings.Contains(err.Error(), s) }) {
		t.Fatalf("got %v, want %s saying %q", err, cause, saying)
	}
}
