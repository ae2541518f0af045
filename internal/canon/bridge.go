package canon

import (
	"errors"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Bridge adapts values for a call from one mod to another, whose function has grown
// since the caller was built.
type Bridge struct{ params, result *growth }

// A BridgeMaker makes the bridges between two mods, and does the work for each type once.
// The zero BridgeMaker is ready for use, and after an error it is of no more.
type BridgeMaker struct {
	types  functype.Differ
	grower *grower
}

// Between returns the bridge from the caller's type for a function to the callee's, or nil
// if they are the same. Unless grown, they must be. Neither may pass a resource.
func (m *BridgeMaker) Between(caller, callee *schema.Func, grown bool) (*Bridge, error) {
	if wrong, refused := m.types.Refusal(callee, caller, false, grown); refused {
		if wrong.Adapted {
			wrong.Advice = "an interface needs a later version in order to grow"
		}
		return nil, errors.New(wrong.String())
	}
	if m.types.Funcs(callee, caller) {
		return nil, nil
	}
	if m.grower == nil {
		m.grower = newGrower(&m.types.Comparer)
	}
	return &Bridge{m.grower.ofParams(callee, caller), m.grower.of(callee.Result, caller.Result)}, m.grower.err
}

// Widen returns the tuple of the callee's arguments for that of the caller's, and how many
// bytes its strings and lists have gained. It gives up, with the zero Value, past room.
func (b *Bridge) Widen(args Value, room uint64) (_ Value, gained uint64) {
	from, wide := &Call{mem: args.heap.mem, room: room}, NewValue(b.params.game)
	if b.params.widen(wide.place(), place{c: from, addr: args.addr}, nil); from.err != nil || wide.Err() != nil {
		return Value{}, 0
	}
	return wide, from.lifted
}

// narrow returns the caller's result for the callee's.
func (b *Bridge) narrow(result Value) (Value, error) {
	if b.result == nil {
		return Value{}, nil
	}
	narrow := NewValue(b.result.mod)
	b.result.narrow(narrow.place(), result.place())
	return narrow, narrow.Err()
}
