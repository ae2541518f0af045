package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"

	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

//go:generate go run ./stamp

// ErrNotCached is the error for a graph that is not in the cache, under [Cache.Only].
var ErrNotCached = errors.New("not in the compile cache")

// A Cache keeps metered and compiled graphs on disk. It is off if it has no path.
type Cache struct {
	diskcache.Dir
	// Only refuses what is not there already.
	Only bool
}

// CacheError returns why the program could not be kept in the cache, or nil.
func (p *Program) CacheError() error { return p.cacheErr }

// A cacheEntry is what the cache holds for a graph. On disk it is a gob, and the machine
// code of each group follows it, since gob would copy those megabytes twice.
type cacheEntry struct {
	// Plan has a skeleton for each group's binary, except under the interpreter, which
	// has no machine code.
	Plan      *meter.Plan
	CodeSizes []int
}

// compileCached compiles through the disk cache. Unless that is [Cache.Only], nothing
// that goes wrong with it is a reason to fail.
func (e *Engine) compileCached(ctx context.Context, j job) (*compiled, error) {
	key, unusable := e.cacheKey(j)
	if unusable != nil {
		if e.cache.Only {
			return nil, fmt.Errorf("%w: %w", ErrNotCached, unusable)
		}
		c, err := e.compile(ctx, j, nil)
		if err == nil {
			c.cacheErr = unusable
		}
		return c, err
	}
	c, err := e.readEntry(ctx, key, j)
	if err == nil || e.cache.Only {
		return c, err
	}
	var store *codeStore
	if !e.interpreter {
		store = &codeStore{}
	}
	if c, err = e.compile(ctx, j, store); err == nil {
		c.cacheErr = e.writeEntry(key, c.plan, store)
	}
	return c, err
}

// cacheKey covers all that the code depends on, so an entry for another CPU or from
// another version of pfx or wazero is not found.
func (e *Engine) cacheKey(j job) (key diskcache.Key, err error) {
	compiler := "interpreter"
	if !e.interpreter {
		if compiler, err = compilerIdentity(); err != nil {
			return key, err
		}
	}
	return sha256.Sum256(fmt.Appendf(nil, "%s %s/%s %s %s %#v",
		sourceStamp, runtime.GOOS, runtime.GOARCH, compiler, j.key(), e.meterOptions(j.options))), nil
}

// readEntry loads an entry, and never runs the compiler.
func (e *Engine) readEntry(ctx context.Context, key diskcache.Key, j job) (*compiled, error) {
	done, err := claimAddresses(j.codeBytes()*heapPerReadByte, true)
	if err != nil {
		return nil, err
	}
	defer done()
	data, found := e.cache.Get(key)
	rest := bytes.NewBuffer(data) // gob reads no further than it must from an io.ByteReader
	var entry cacheEntry
	if !found || gob.NewDecoder(rest).Decode(&entry) != nil || entry.Plan == nil {
		return nil, ErrNotCached
	}
	var store *codeStore
	if e.interpreter {
		done, err := claimAddresses(j.heapToInterpret(entry.Plan), false)
		if err != nil {
			return nil, err
		}
		defer done()
	} else {
		store = &codeStore{replay: true}
		for _, size := range entry.CodeSizes {
			store.modules = append(store.modules, rest.Next(max(size, 0)))
		}
	}
	c, err := e.compilePlan(ctx, entry.Plan, j, store)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotCached, err)
	}
	return c, nil
}

// writeEntry stores a plan that has just been compiled, and the code that store has taken.
func (e *Engine) writeEntry(key diskcache.Key, plan *meter.Plan, store *codeStore) error {
	entry, parts := cacheEntry{Plan: plan}, [][]byte{nil}
	if store != nil {
		code := store.take()
		if len(code) != len(plan.Groups) {
			return errNoCodeStore
		}
		for i, g := range plan.Groups {
			g.Binary = skeleton(g.Binary, i)
			entry.CodeSizes = append(entry.CodeSizes, len(code[i]))
		}
		parts = append(parts, code...)
	}
	var head bytes.Buffer
	if err := gob.NewEncoder(&head).Encode(entry); err != nil {
		return err
	}
	parts[0] = head.Bytes()
	return e.cache.Put(key, parts...)
}

const codeSection = 10

// skeleton returns a valid module with a trap for the body of each function. Given its
// machine code, wazero needs no bodies, but would still decode, validate and hash them.
// The group's number goes in too: wazero takes modules with equal bytes to have equal code.
func skeleton(module []byte, group int) []byte {
	body := wasm.AppendBytes(nil, []byte{0, byte(wasm.OpUnreachable), byte(wasm.OpEnd)}) // no locals
	out := []byte(wasm.ModuleHeader)
	for r := wasm.NewReader(module[len(out):]); r.Len() > 0; {
		id, section := r.Byte(), r.Bytes()
		if id == codeSection {
			n := wasm.NewReader(section).U32()
			section = append(wasm.AppendU32(nil, n), bytes.Repeat(body, int(n))...)
		}
		out = wasm.AppendSection(out, id, section)
	}
	return wasm.AppendCustom(out, wasm.Custom{Name: "group", Data: wasm.AppendU32(nil, uint32(group))})
}
