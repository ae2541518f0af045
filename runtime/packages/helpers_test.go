package packages_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

const (
	gameWIT = `package the:game@0.1.0 { interface dice { roll: func() -> u32; } interface events { hit: func(); } }`
	bump    = `export bump: func(n: u32) -> u32;`
)

var api = world(`import the:game/dice@0.1.0;`+bump+"\n/// @optional\nexport the:game/events@0.1.0;", gameWIT)

type bodies = guest.Bodies

var world, code, build = guest.World, guest.Code, guest.Build

var plain = build(world(bump), bodies{"bump": code().LocalGet(0)})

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

// manifest returns a mod.toml. name is the mod's id, with @version unless that is 1.0.0.
func manifest(name string, tables []string) []byte {
	id, version, _ := strings.Cut(name, "@")
	return fmt.Appendf(nil, "id = %q\nversion = %q\napi = '0.1.0'\nentry = 'mod.wasm'\n%s", id, cmp.Or(version, "1.0.0"), strings.Join(tables, "\n"))
}

// add writes a mod's folder.
func (g *game) add(name string, component []byte, tables ...string) string {
	id, _, _ := strings.Cut(name, "@")
	folder := filepath.Join(g.dir, id)
	put(filepath.Join(folder, "mod.toml"), string(manifest(name, tables)))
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
