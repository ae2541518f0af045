package plan

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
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
	// export is its number in that build, or [canon.NoExport] until it is first called.
	export int
	// bridge is set if the export's type has grown since the caller was built.
	bridge *canon.Bridge
}

// aim returns the target for a function of one build, and makes it the latest.
func (r *route) aim(build *terms, iface *schema.Interface, fn *schema.Func, bridges *canon.BridgeMaker) (*target, error) {
	bridge, err := bridges.Between(r.fn, fn, functype.Older(versionOf(r.iface), versionOf(iface.Name)))
	if err != nil {
		return nil, err
	}
	t := &target{build, iface.Qualify(fn.Name), canon.NoExport, bridge}
	r.latest.Store(t)
	return t, nil
}

func versionOf(iface string) string {
	_, version, _ := strings.Cut(iface, "@")
	return version
}

// call is the import. Its error stops the caller, and its context makes the caller
// pay for a call that the dependency runs on a full budget.
func (r *route) call(caller *runtime.Mod, c *canon.Call) error {
	ctx, args, err := c.BeginRelay()
	if err != nil {
		return err
	}
	callee := inner.Of(caller).Peer(r.id)
	if callee == nil {
		return fmt.Errorf("its dependency `%s` is not in its set", r.id)
	}
	if err := absent(callee); err != nil {
		return inner.AbsentError{Err: err}
	}
	t := r.targetIn(callee)
	if t == nil {
		return fmt.Errorf("its dependency `%s` was swapped for a build that does not export that function, with that type", r.id)
	}
	if args, err = r.arguments(t, caller, inner.Of(callee).Room(), args); err != nil {
		return err
	}
	err = c.Relay(ctx, callee, t.export, args, t.bridge)
	if errors.Is(err, runtime.ErrBusy) && !callee.Stopped() {
		return inner.AbsentError{Err: err} // the game called this mod from within that one
	}
	return err
}

// arguments returns the caller's as the target takes them, if it has room. The caller pays
// for the bytes that they gain, as it has for its own.
func (r *route) arguments(t *target, caller *runtime.Mod, room int64, args canon.Value) (canon.Value, error) {
	if t.bridge != nil {
		var gained uint64
		if args, gained = t.bridge.Widen(args, uint64(room)); args.Type() == nil {
			return args, r.tooLarge(room)
		}
		if err := caller.Charge(gained); err != nil {
			return args, err
		}
	}
	if args.Weight() > room {
		return args, r.tooLarge(room)
	}
	return args, nil
}

func (r *route) tooLarge(room int64) error {
	return fmt.Errorf("the arguments are too large for its dependency `%s`, which takes %d bytes at once, counting %d for each string or list",
		r.id, room, canon.PieceBytes)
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

// targetIn finds the export in the build that callee is running, or returns nil.
func (r *route) targetIn(callee *runtime.Mod) *target {
	t, build := r.latest.Load(), termsOf(callee.Package())
	if t.build != build {
		t = r.aimAgain(build)
	}
	if t == nil || t.export != canon.NoExport {
		return t
	}
	export, ok := inner.Of(callee).Export(t.name)
	if !ok {
		return nil
	}
	t = &target{build, t.name, export, t.bridge}
	r.latest.Store(t)
	return t
}

func (r *route) aimAgain(build *terms) *target {
	i := schema.FindInterface(build.offers, r.iface)
	if i == nil {
		return nil
	}
	fn := i.Func(r.fn.Name)
	if fn == nil || !new(scale).allows(fn) {
		return nil
	}
	t, _ := r.aim(build, i, fn, new(canon.BridgeMaker))
	return t
}
