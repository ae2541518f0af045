package plan

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A route carries calls from one of a package's imports to a dependency's export.
// It names the dependency by id, and so serves every set that the package runs in.
type route struct {
	id, iface string
	fn        *schema.Func
	latest    atomic.Pointer[target]
}

// A target is the export in one build of the dependency.
type target struct {
	build *terms
	name  string
}

func newRoute(to *terms, iface *schema.Interface, fn *schema.Func) *route {
	r := &route{id: to.id, iface: iface.Name, fn: fn}
	r.latest.Store(&target{to, iface.Qualify(fn.Name)})
	return r
}

// call is the import. Its error stops the caller, and its context makes the caller
// pay for a call that the dependency runs on a full budget.
func (r *route) call(ctx context.Context, caller *runtime.Mod, args []abi.Value) (abi.Value, error) {
	callee := inner.Of(caller).Peer(r.id)
	if callee == nil {
		return abi.Value{}, fmt.Errorf("its dependency `%s` is not in its set", r.id)
	}
	if err := absent(callee); err != nil {
		return abi.Value{}, inner.AbsentError{Err: err}
	}
	t := r.targetIn(termsOf(callee.Package()))
	if t == nil {
		return abi.Value{}, fmt.Errorf("its dependency `%s` was swapped for a build that does not export that function, with that type", r.id)
	}
	if room := inner.Of(callee).Room(); weigh(args) > room {
		return abi.Value{}, fmt.Errorf("the arguments are too large for its dependency `%s`, which takes %d bytes at once, counting %d for each string or list",
			r.id, room, canon.PieceBytes)
	}
	result, err := callee.Call(ctx, t.name, args...)
	if errors.Is(err, runtime.ErrBusy) && !callee.Stopped() {
		err = inner.AbsentError{Err: err} // the game called this mod from within that one
	}
	return result, err
}

func weigh(args []abi.Value) (weight int64) {
	for _, v := range args {
		weight += canon.Value(v).Weight()
	}
	return weight
}

// absent says why a dependency cannot be called, if it has stopped or is held. That is
// rare, since its callers are held too, but it can come about in the course of a call.
func absent(m *runtime.Mod) error {
	if m.Stopped() {
		return fmt.Errorf("its dependency `%s` has stopped", m.ID())
	}
	if id := inner.Of(m).HeldFor(); id != "" {
		return fmt.Errorf("its dependency `%s` is waiting for `%s`, which has stopped", m.ID(), id)
	}
	return nil
}

// targetIn finds the export in the build that is running, or returns nil.
func (r *route) targetIn(build *terms) *target {
	if t := r.latest.Load(); t.build == build {
		return t
	}
	i := schema.FindInterface(build.offers, r.iface)
	if i == nil || i.Func(r.fn.Name) == nil || !new(functype.Comparer).Funcs(r.fn, i.Func(r.fn.Name)) {
		return nil
	}
	t := &target{build, i.Qualify(r.fn.Name)}
	r.latest.Store(t)
	return t
}
