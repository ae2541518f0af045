package escape

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/golden/internal/siege"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// loadAround loads all that is beside a mod's folder, and returns the first refusal, if any.
func loadAround(h *host, folder string) ([]*runtime.Package, error) {
	loaded := must.Get(packages.LoadDir(h, filepath.Dir(folder)))
	if len(loaded.Refused) > 0 {
		return nil, loaded.Refused[0]
	}
	return loaded.Packages, nil
}

// zipAttacks are healthy mods in hostile zips.
func zipAttacks() []attack {
	row := func(name string, want error, saying string, write func(folder string, file *os.File)) attack {
		return attack{
			name: name, want: want, saying: saying, mod: healthy,
			limits: func(l *runtime.Limits) { l.AssetBytes = 1 << 20 },
			tamper: func(folder string) error {
				file := must.Get(os.Create(folder + ".pfxmod"))
				write(folder, file)
				return errors.Join(file.Close(), os.Rename(folder, filepath.Join(filepath.Dir(folder), ".unzipped")))
			},
			load: func(h *host, folder string) (*runtime.Package, error) {
				pkgs, err := loadAround(h, folder)
				if entries := must.Get(os.ReadDir(filepath.Dir(folder))); len(entries) != 2 {
					return nil, fmt.Errorf("the mods folder now has %v", entries)
				}
				if err != nil {
					return nil, err
				}
				return pkgs[0], nil
			},
		}
	}
	with := func(more func(z *zip.Writer)) func(string, *os.File) {
		return func(folder string, file *os.File) {
			z := zip.NewWriter(file)
			must.Do(z.AddFS(os.DirFS(folder)))
			more(z)
			must.Do(z.Close())
		}
	}
	entry := func(h zip.FileHeader, mode fs.FileMode) func(string, *os.File) {
		h.SetMode(mode)
		return with(func(z *zip.Writer) { must.Get(z.CreateRaw(&h)) })
	}
	named := func(name string) func(string, *os.File) { return entry(zip.FileHeader{Name: name}, 0o644) }
	const bombBytes = 32 << 20
	bomb := func(claimed uint64) func(string, *os.File) {
		return with(func(z *zip.Writer) {
			var packed bytes.Buffer
			w := must.Get(flate.NewWriter(&packed, flate.BestSpeed))
			must.Get(w.Write(make([]byte, bombBytes)))
			must.Do(w.Close())
			h := &zip.FileHeader{Name: "assets/bomb", Method: zip.Deflate, CompressedSize64: uint64(packed.Len()), UncompressedSize64: claimed}
			must.Get(packed.WriteTo(must.Get(z.CreateRaw(h))))
		})
	}
	layout, tooLarge := runtime.RefusedLayout, runtime.RefusedTooLarge
	return []attack{
		row("an entry above the folder", layout, "leads out", named("../escaped")),
		row("an entry above the folder, for Windows", layout, "leads out", named(`assets\..\..\escaped`)),
		row("a link", layout, "as a link", entry(zip.FileHeader{Name: "assets/link"}, fs.ModeSymlink)),
		row("two manifests", layout, "twice", named("mod.toml")),
		row("two entries that differ only in case", layout, "letter case", named(strings.ToUpper(entryName))),
		row("a name of terminal codes", layout, "leads out", named("../"+terminalCodes)),
		row("a data folder that comes filled", nil, "", named("data/planted")),
		row("a bomb", tooLarge, "unpacks past", bomb(bombBytes)),
		row("a bomb that claims to be small", runtime.RefusedUnreadable, "do not match", bomb(10)),
		row("entries that overlap", layout, "overlap", with(func(z *zip.Writer) {
			must.Get(z.CreateRaw(&zip.FileHeader{Name: "assets/a", CompressedSize64: 60, UncompressedSize64: 60}))
			must.Get(z.CreateRaw(&zip.FileHeader{Name: "assets/b"}))
		})),
		row("a million entries", tooLarge, "too many entries", func(_ string, file *os.File) {
			// The list is all that there is, and its count, of 16 bits, has wrapped to 0.
			thousand := strings.Repeat("PK\x01\x02"+string(make([]byte, 42)), 1<<10)
			for range 1 << 10 {
				must.Get(file.WriteString(thousand))
			}
			end := binary.LittleEndian.AppendUint32([]byte("PK\x05\x06"+string(make([]byte, 8))), uint32(len(thousand)<<10))
			must.Get(file.Write(append(end, make([]byte, 6)...)))
		}),
	}
}

// A linking is a hostile mod whose function 0 is the one function of its dependency.
type linking struct {
	name   string
	want   error
	saying string
	params []*schema.Type
	// run is the hostile mod's code, and serve the dependency's. Unless the
	// dependency is hostile too, it must outlive the attack.
	run, serve  *wasm.Code
	hostileBase bool
	undeclared  bool
	slow        bool
}

func linkAttacks() (attacks []attack) {
	nest := func(t *schema.Type, depth, width int) *schema.Type {
		for range depth {
			t = schema.Tuple(slices.Repeat([]*schema.Type{t}, width)...)
		}
		return t
	}
	one := func(t *schema.Type) []*schema.Type { return []*schema.Type{t} }
	call, work := code().Call(0), count(0, 100_000, 1, code())
	for _, l := range []linking{
		{name: "calling a mod that it does not declare", want: runtime.RefusedImport, run: call, undeclared: true},
		{name: "calling for ever", want: runtime.CauseFuel, run: forever(call)},
		{name: "running dry inside its dependency", want: runtime.CauseFuel, run: forever(call), serve: work},
		{name: "passing more than its dependency can hold", want: runtime.CauseError, saying: "too large", params: one(schema.String), run: push(0, 4<<20).Call(0)},
		{name: "passing more strings than its dependency can allocate", want: runtime.CauseError, saying: "too large", params: one(schema.List(schema.String)), run: push(0, 500_000).Call(0)},
		{name: "passing a string that is not there", want: runtime.CauseTrap, params: one(schema.String), run: push(-8, 64).Call(0)},
		{name: "passing a case that is not there", want: runtime.CauseTrap, params: one(schema.Option(schema.U8)), run: push(2, 0).Call(0)},
		{name: "a type of thousands of parts", want: runtime.RefusedTooLarge, saying: "intricate", params: one(nest(schema.U8, 12, 2)), run: forever(push(0).Call(0))},
		{name: "bytes that each hide many parts", want: runtime.RefusedTooLarge, saying: "intricate", params: one(schema.List(nest(schema.U8, 50, 1))), run: forever(push(0, 1<<20).Call(0))},
		{name: "the most parts that are allowed", slow: true, want: runtime.CauseFuel, params: one(nest(schema.U8, 7, 2)), run: forever(push(0).Call(0))},
		{name: "the densest list that is allowed", slow: true, want: runtime.CauseFuel, params: one(schema.List(nest(schema.Bool, 3, 1))), run: forever(push(0, 60_000).Call(0))},
		{name: "a dependency that never returns", want: runtime.CauseFuel, saying: "mod `base`", run: call, serve: forever(code()), hostileBase: true},
		{name: "a dependency that traps", want: runtime.CauseError, saying: "mod `base`", run: call, serve: code().Op(wasm.OpUnreachable), hostileBase: true},
	} {
		attacks = append(attacks, l.attack())
	}
	return attacks
}

func (l linking) attack() attack {
	f := &schema.Func{Name: "serve"}
	for i, t := range l.params {
		f.Params = append(f.Params, schema.Field{Name: fmt.Sprint("p", i), Type: t})
	}
	shared := []*schema.Interface{{Name: "pfx-test:base/service@1.0.0", Funcs: []*schema.Func{f}}}
	flat, _ := functype.Lifted(f)
	signature := i32s(len(flat), 0)
	var base *runtime.Package
	return attack{
		name: l.name, want: l.want, saying: l.saying, slow: l.slow, caps: caps{run: 4 * time.Second},
		mod: func() []byte {
			g := loner().pages(128).with(func(g *guest) {
				g.Imports = []wasm.Import{{Module: shared[0].Name, Name: f.Name, Desc: wasm.Desc{Func: g.AddType(signature)}}}
			})
			world := siege.API
			world.Imports = slices.Concat(world.Imports, shared)
			return must.Get(wrap.Component(g.export("run", void, l.run).Encode(), &world, wrap.Options{}))
		},
		tamper: func(folder string) error {
			if l.serve == nil {
				l.serve = code()
			}
			g := loner().export(shared[0].Qualify(f.Name), signature, l.serve, counter).realloc(push(1024))
			if !l.undeclared {
				must.Do(put(folder, "mod.toml", manifest("hostile")+"[dependencies]\nbase = '1'"))
			}
			must.Do(put(filepath.Dir(folder), "base/mod.toml", manifest("base")))
			return put(filepath.Dir(folder), "base/"+entryName, string(must.Get(wrap.Component(g.Encode(), &schema.World{Exports: shared}, wrap.Options{}))))
		},
		load: func(h *host, folder string) (*runtime.Package, error) {
			pkgs, err := loadAround(h, folder)
			if err != nil {
				return nil, err
			}
			base = pkgs[0]
			return pkgs[1], nil
		},
		play: func(ctx context.Context, a *arena, m *mod) error {
			var set runtime.Set[*mod]
			dependency := must.Get(a.start(base))
			must.Do(errors.Join(set.Add(dependency), set.Add(m)))
			err := m.CallRun(ctx)
			if dependency.Stopped() && !l.hostileBase {
				return fmt.Errorf("the dependency stopped: %q", fmt.Sprint(dependency.Err())) // not wrapped, or its cause would pass for the caller's
			}
			return err
		},
	}
}
