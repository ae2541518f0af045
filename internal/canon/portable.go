package canon

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Ref is a [Handle] as plain data, to be stored or sent along with a snapshot.
type Ref struct {
	ID uint64 `json:"id"`
	// Index is 0 for one of the game's resources.
	Index uint32 `json:"index,omitempty"`
}

// Ref returns h without the mod that it belongs to.
func (h Handle) Ref() Ref { return Ref{h.id, h.index} }

// In returns the handle that r stands for in a mod. Like any other, it is checked
// when it is used.
func (r Ref) In(mod Callee) Handle {
	if r.Index == 0 {
		return HandleOf(r.ID)
	}
	return Handle{r.ID, r.Index, mod}
}

// Pack returns a memory that holds v at address 0, in the canonical ABI's layout with
// UTF-8 strings, and the handles that it refers to, counted from 1.
func (v Value) Pack() (memory []byte, handles []Handle) {
	if v.typ == nil {
		return nil, nil
	}
	packed := NewValue(v.typ)
	packed.Set(v)
	return packed.heap.mem, packed.heap.handles
}

// Unpack checks and copies what [Value.Pack] returned for a value of type t.
func Unpack(t *schema.Type, memory []byte, handles []Handle) (Value, error) {
	switch {
	case t == nil:
		return Value{}, nil
	case uint64(layout.Of(t).Size()) > uint64(len(memory)):
		return Value{}, fmt.Errorf("%d bytes are too few for the value", len(memory))
	}
	from := &Call{mem: memory, handles: handles, foreign: true}
	v := from.liftValue(t, place{c: from})
	return v, from.err
}

// takeForeign counts a string or list in a heap that came from outside. They could
// overlap, and so unpack to far more than the heap holds.
func (c *Call) takeForeign(size uint64) bool {
	if c.lifted += size; c.lifted > uint64(len(c.mem)) {
		c.fail(errors.New("the value's strings and lists overlap"))
	}
	return c.err == nil
}

// API returns what the program was linked against, less the exports that [Terms] skipped.
func (p *Program) API() schema.World { return p.api }
