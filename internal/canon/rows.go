package canon

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Tables are the rows that the game has published for one mod, by import.
type Tables map[*schema.Func]*Rows

// Rows are the answers to one @table import, as a mod would have them in its memory.
type Rows struct {
	fn      *schema.Func
	size    uint32 // of a row
	checked bool   // whether a call has checks to pass
	sieve   sieve  // nil if its rows cannot be copied
	bytes   []byte
	len     int
	// staging is the heap that new rows are written to, so that the old stay whole until all is well.
	staging Call

	// copies has the rows once more for each engine, where its shortcuts can read them.
	mu     sync.Mutex
	copies []*engine.Rows
}

// Init makes r an empty table for the import f of i, whose result Go has as row.
func (r *Rows) Init(i *schema.Interface, f *schema.Func, row reflect.Type) {
	if functype.ResultInMemory(f) {
		r.sieve = sieveFor(f.Result, row)
	}
	r.fn, r.size, r.checked = f, rowSize(f), annotation.Checked(i.Meta) || annotation.Checked(f.Meta)
	r.staging.Flat = r.staging.scratch[:1]
}

// Func returns the import that r answers.
func (r *Rows) Func() *schema.Func { return r.fn }

// Len returns the number of rows.
func (r *Rows) Len() int { return r.len }

// rowSize returns the size of f's result in memory, or else that of its core value.
func rowSize(f *schema.Func) uint32 {
	if functype.ResultInMemory(f) {
		return layout.Of(f.Result).Size()
	}
	return max(layout.Of(f.Result).Size(), 4)
}

// lastRow returns the greatest value of f's parameter.
func lastRow(f *schema.Func) uint64 {
	t := f.Params[0].Type
	last := uint64(math.MaxUint64) >> (64 - 8*layout.Of(t).Size())
	switch t.Kind() {
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return last >> 1
	}
	return last
}

// SetRows replaces the rows from first on, and with whole drops any after them. lower puts a
// row in memory at addr, or else in its core value. An error leaves r as it was.
func SetRows[T any](r *Rows, first int, rows []T, whole bool, lower func(c *Call, addr uint32, row T)) error {
	if first < 0 || first > r.len {
		return fmt.Errorf("the table for `%s` has %d rows, so none can be put at %d", r.fn.Name, r.len, first)
	}
	if (uint64(first)+uint64(len(rows)))*uint64(r.size) >= layout.MaxSize {
		return fmt.Errorf("the table for `%s` would take 256 MiB or more", r.fn.Name)
	}
	c, size := &r.staging, int(r.size)
	c.mem = slices.Grow(c.mem[:0], len(rows)*size)[:len(rows)*size]
	if bad := encodeRows(r, rows, lower); c.err != nil {
		err := fmt.Errorf("row %d of the table for `%s`: %w", first+bad, r.fn.Name, c.err)
		c.err = nil
		return err
	}
	if whole {
		r.bytes, c.mem = c.mem, r.bytes
	} else {
		n := copy(r.bytes[first*size:], c.mem)
		r.bytes = append(r.bytes, c.mem[n:]...)
	}
	r.len = len(r.bytes) / size

	r.mu.Lock()
	defer r.mu.Unlock()
	r.copies = slices.DeleteFunc(r.copies, func(to *engine.Rows) bool {
		return !to.Write(r.bytes, first*size, (first+len(rows))*size, r.len)
	})
	return nil
}

// encodeRows fills r.staging, and returns the index of the row that cannot cross, if any.
func encodeRows[T any](r *Rows, rows []T, lower func(c *Call, addr uint32, row T)) int {
	c, size := &r.staging, int(r.size)
	if floats, packed := layout.Of(r.fn.Result).Packed(); packed && !functype.ResultInMemory(r.fn) && worthCopying[T](len(rows), r.size) {
		copyNumbers(c.mem, bytesOf(rows), r.size, floats != 0)
		return 0
	}
	const block = 256 // few enough to stay in the cache
	for start, end := 0, 0; start < len(rows); start = end {
		if end = min(start+block, len(rows)&^7); end <= start {
			end = len(rows)
		} else if r.sieve != nil && r.sieve.copy(c.mem[start*size:], bytesOf(rows[start:end])) {
			continue
		}
		if bad := lowerRows(r, start, rows[start:end], lower); c.err != nil {
			return bad
		}
	}
	return 0
}

// lowerRows is [encodeRows] for those from first on, one by one.
func lowerRows[T any](r *Rows, first int, rows []T, lower func(c *Call, addr uint32, row T)) int {
	c, size, inMemory := &r.staging, r.size, functype.ResultInMemory(r.fn)
	clear(c.mem[first*int(size):][:len(rows)*int(size)])
	for i, row := range rows {
		addr := uint32(first+i) * size
		switch lower(c, addr, row); {
		case c.err != nil:
			return first + i
		case inMemory:
		case size == wordSize:
			c.Store64(addr, c.Flat[0])
		default:
			c.Store32(addr, c.Flat[0])
		}
	}
	return 0
}

// attach has an instance's nth table shortcut read r, and reports whether it could.
func (r *Rows) attach(in *Instance, n int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.copies, func(rows *engine.Rows) bool { return rows.Serves(in.box) })
	if i < 0 {
		rows := in.box.NewRows(layout.MaxSize)
		if rows == nil || !rows.Write(r.bytes, 0, len(r.bytes), r.len) {
			return false
		}
		i, r.copies = len(r.copies), append(r.copies, rows)
	}
	return in.box.AttachRows(n, r.copies[i])
}

// SetTables changes the instance's [Config.Tables], between calls.
func (in *Instance) SetTables(t Tables) {
	in.Tables = t
	in.openShortcuts()
}

// Row answers a call to a @table import from the mod's rows, and reports whether it
// could. The arguments have been lifted and checked.
func (c *Call) Row() bool {
	r := c.mods().in.Tables[c.fn.fn]
	if r == nil || c.err != nil {
		return false
	}
	n := c.Flat[0] & (math.MaxUint64 >> (64 - 8*layout.Of(c.fn.fn.Params[0].Type).Size()))
	if n > lastRow(r.fn) || n >= uint64(r.len) {
		return false
	}
	switch row := r.bytes[uint32(n)*r.size:][:r.size]; {
	case functype.ResultInMemory(r.fn):
		if at := uint32(c.Flat[1]); c.region("a pointer", at, uint64(r.size), layout.Of(r.fn.Result).Align()) {
			c.write(at, row)
		}
	case r.size == wordSize:
		c.Flat[0] = binary.LittleEndian.Uint64(row)
	default:
		c.Flat[0] = uint64(binary.LittleEndian.Uint32(row))
	}
	return true
}

// clearResult zeroes the room for a table's result. A row is copied whole, and its padding
// must be the same when it comes by way of a hook, an adapter or a recording.
func (c *Call) clearResult(stack []uint64) {
	if !functype.ResultInMemory(c.fn.fn) {
		return
	}
	c.resume(nil)
	if addr, size := uint32(stack[1]), layout.Of(c.fn.fn.Result).Size(); uint64(addr)+uint64(size) <= c.memorySize() {
		c.clear(addr, size)
	}
}
