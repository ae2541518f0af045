package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tetratelabs/wazero"

	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

//go:generate go run ./stamp

// ErrNotCached is the error for a graph that is not in the cache, under [Cache.Only].
var ErrNotCached = errors.New("not in the compile cache")

// A Cache keeps metered and compiled graphs on disk.
type Cache struct {
	diskcache.Dir
	// Only refuses what is not there already.
	Only bool
}

// A cacheEntry is a plan, and the files that wazero's own cache wrote for it.
// Their names tell wazero's version and the CPU's features.
type cacheEntry struct {
	Plan  *meter.Plan
	Files map[string][]byte
}

// CompileCached is [Engine.Compile] through a cache. source is the bytes that
// the graph was decoded from.
//
// A cache that cannot be written is no reason to fail: see [Program.CacheError].
func (e *Engine) CompileCached(ctx context.Context, c Cache, source []byte, g *wasm.Graph, entries []wasm.Extern, o Options) (*Program, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s/%s %x %v %v %#v",
		sourceStamp, runtime.GOOS, runtime.GOARCH, sha256.Sum256(source), entries, e.interpreter, e.meterOptions(o)))
	var entry cacheEntry
	data, found := c.Get(key)
	if found = found && gob.NewDecoder(bytes.NewReader(data)).Decode(&entry) == nil; !found {
		if c.Only {
			return nil, ErrNotCached
		}
		plan, err := meter.Rewrite(ctx, g, entries, e.meterOptions(o))
		if err != nil {
			return nil, err
		}
		entry = cacheEntry{Plan: plan}
	}

	// wazero trusts its files, and checks only a part of each. So it gets a private
	// folder, with copies that have passed the cache's own checksum.
	dir, cache, err := stageFiles(entry.Files)
	defer os.RemoveAll(dir)
	if err != nil {
		if c.Only {
			return nil, fmt.Errorf("%w: %w", ErrNotCached, err)
		}
		p, compileErr := e.compilePlan(ctx, entry.Plan, o, nil)
		if compileErr != nil {
			return nil, compileErr
		}
		p.cacheErr = err
		return p.ready(), nil
	}
	p, err := e.compilePlan(ctx, entry.Plan, o, cache)
	if err != nil {
		return nil, err
	}
	added, err := entry.collect(dir)
	switch {
	case added && c.Only: // it was filled by another version of wazero, or for another CPU
		p.Close()
		return nil, ErrNotCached
	case err == nil && (added || !found):
		var out bytes.Buffer
		if err = gob.NewEncoder(&out).Encode(entry); err == nil {
			err = c.Put(key, out.Bytes())
		}
	}
	p.cacheErr = err
	return p.ready(), nil
}

// CacheError returns why the program could not be kept in the cache, or nil.
func (p *Program) CacheError() error { return p.cacheErr }

// stageFiles makes a temporary folder that holds files, and a cache of wazero's on it.
func stageFiles(files map[string][]byte) (dir string, cache wazero.CompilationCache, err error) {
	if dir, err = os.MkdirTemp("", "pfx-"); err != nil {
		return "", nil, err
	}
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return dir, nil, err
		}
	}
	cache, err = wazero.NewCompilationCacheWithDir(dir)
	return dir, cache, err
}

// collect adds the files that wazero has written in dir, and reports whether there are any.
func (c *cacheEntry) collect(dir string) (added bool, err error) {
	fsys := os.DirFS(dir)
	err = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || c.Files[name] != nil {
			return err
		}
		if c.Files == nil {
			c.Files = map[string][]byte{}
		}
		added = true
		c.Files[name], err = fs.ReadFile(fsys, name)
		return err
	})
	return added, err
}
