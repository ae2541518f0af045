package engine_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// divider has two groups, each with a function that divides a constant by its argument.
// Dividers differ only in their bodies, so their skeletons are alike.
type divider int32

func (d divider) load(ctx context.Context, t *testing.T, e *engine.Engine, o engine.Options) (*engine.Program, error) {
	g := &wasm.Graph{}
	for _, n := range []int32{int32(d), int32(d) + 1} {
		m := newModule().memory(1).fn(unary, code().I32Const(n).LocalGet(0).Op(wasm.OpI32DivU))
		g.Units = append(g.Units, wasm.Unit{Module: m.decode(t)})
	}
	p, err := e.Load(ctx, sha256.Sum256([]byte{byte(d)}), g, []wasm.Extern{{Unit: 0}, {Unit: 1}}, o)
	if err == nil {
		t.Cleanup(p.Close)
	}
	return p, err
}

// check runs the program, and returns the trap from dividing by zero.
func (d divider) check(t *testing.T, p *engine.Program) engine.Trap {
	t.Helper()
	m := &mod{tb: t, Sandbox: must.Get(p.NewSandbox(defaults, &testHost{}))}
	defer m.Close()
	m.SetFuel(plenty)
	if err := errors.Join(m.Start(0), m.Start(1)); err != nil {
		t.Fatal(err)
	}
	if a, b := m.run(0, 1), m.run(1, 1); a != uint64(d) || b != uint64(d)+1 {
		t.Errorf("divider %d gave %d and %d", d, a, b)
	}
	return m.fail(engine.Trapped, 1, 0)
}

// cached loads and checks d on a new engine.
func (d divider) cached(t *testing.T, c engine.Cache) (*engine.Program, error) {
	t.Helper()
	e := engine.New(engine.Config{Cache: c})
	defer e.Close()
	p, err := d.load(t.Context(), t, e, engine.Options{})
	if err == nil {
		d.check(t, p)
	}
	return p, err
}

func newCache(t *testing.T) (c, only engine.Cache) {
	needCompiler(t)
	dir := diskcache.Dir{Path: t.TempDir(), MaxBytes: 1 << 20}
	return engine.Cache{Dir: dir}, engine.Cache{Dir: dir, Only: true}
}

// TestCodeComesFromTheCache fails if a new wazero has lost the private field that the cache needs.
func TestCodeComesFromTheCache(t *testing.T) {
	c, only := newCache(t)
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		t.Setenv(name, filepath.Join(c.Path, "missing"))
	}
	cold := must.Get(divider(5).cached(t, c))
	if err := errors.Join(cold.CacheError(), must.Get(divider(7).cached(t, c)).CacheError()); err != nil {
		t.Fatal(err)
	}
	e := engine.New(engine.Config{Cache: only})
	defer e.Close()
	five, seven := must.Get(divider(5).load(t.Context(), t, e, engine.Options{})), must.Get(divider(7).load(t.Context(), t, e, engine.Options{}))
	divider(7).check(t, seven)
	if got, want := divider(5).check(t, five), divider(5).check(t, cold); !reflect.DeepEqual(got, want) || len(got.Frames) != 1 {
		t.Errorf("the trap is %+v from the cache, and %+v without", got, want)
	}
}

func TestWazeroWithoutTheField(t *testing.T) {
	needCompiler(t)
	c, only := newCache(t)
	must.Get(divider(5).cached(t, c))
	for _, field := range []string{"gone", "engs"} { // and one of another type
		engine.SetStoreField(t, field)
		if must.Get(divider(5).cached(t, c)).CacheError() == nil {
			t.Errorf("with the field %q, there is no CacheError", field)
		}
		if _, err := divider(5).cached(t, only); !errors.Is(err, engine.ErrNotCached) {
			t.Errorf("with the field %q, got %v", field, err)
		}
	}
}

func TestEntryFromAnotherCPU(t *testing.T) {
	needCompiler(t)
	c, only := newCache(t)
	t.Run("there", func(t *testing.T) {
		engine.SetCompilerIdentity(t, "another")
		must.Get(divider(5).cached(t, c))
	})
	if _, err := divider(5).cached(t, only); !errors.Is(err, engine.ErrNotCached) {
		t.Errorf("got %v", err)
	}
	must.Get(divider(5).cached(t, c))
	engine.SetCompilerIdentity(t, "another")
	must.Get(divider(5).cached(t, only)) // the two share the folder
}

// An entry may pass its checksum and still be of no use. Its skeleton must not be compiled.
func TestUnusableEntries(t *testing.T) {
	needCompiler(t)
	for name, spoil := range map[string]func(data []byte) []byte{
		"empty":   func([]byte) []byte { return nil },
		"cut off": func(data []byte) []byte { return data[:len(data)-2] },
		"no code": func(data []byte) []byte { return bytes.Split(data, []byte("WAZEVO"))[0] },
		"another wazero's": func(data []byte) []byte {
			data[bytes.LastIndex(data, []byte("WAZEVO"))+7]++ // in its version
			return data
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, only := newCache(t)
			must.Get(divider(5).cached(t, c))
			key := diskcache.Key(must.Get(hex.DecodeString(must.Get(os.ReadDir(c.Path))[0].Name()[:2*sha256.Size])))
			data, _ := c.Get(key)
			if err := c.Put(key, spoil(data)); err != nil {
				t.Fatal(err)
			}
			if _, err := divider(5).cached(t, only); !errors.Is(err, engine.ErrNotCached) {
				t.Errorf("got %v", err)
			}
			must.Get(divider(5).cached(t, c))
			must.Get(divider(5).cached(t, only))
		})
	}
}

func TestLoadsShareCode(t *testing.T) {
	for _, c := range []engine.Cache{{}, {Dir: diskcache.Dir{Path: t.TempDir()}}} {
		e := engine.New(engine.Config{Cache: c})
		defer e.Close()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		programs := make([]*engine.Program, 8)
		var group sync.WaitGroup
		for i := range programs {
			group.Go(func() { programs[i] = must.Get(divider(5).load(t.Context(), t, e, engine.Options{})) })
			group.Go(func() { // it may fail, but only for itself
				if p, err := divider(5).load(cancelled, t, e, engine.Options{}); err == nil {
					p.Close()
				}
			})
		}
		group.Wait()
		yielding, other := must.Get(divider(5).load(t.Context(), t, e, engine.Options{Yield: true})), must.Get(divider(7).load(t.Context(), t, e, engine.Options{}))
		if yielding.SharesCode(programs[0]) || other.SharesCode(programs[0]) {
			t.Error("different loads share code")
		}
		yielding.Close()
		other.Close()
		for i, p := range programs {
			if !p.SharesCode(programs[0]) {
				t.Errorf("load %d has code of its own", i)
			}
			divider(5).check(t, p)
			p.Close()
			p.Close()
			if _, err := p.NewSandbox(defaults, nil); !errors.Is(err, engine.ErrClosed) {
				t.Errorf("a closed program gave %v", err)
			}
		}
		if n := e.SharedCount(); n != 0 {
			t.Errorf("%d loads are still held", n)
		}
	}
}
