package live

import (
	"context"
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
)

// A runner changes the set of a [Modules], and gives it the events.
type runner[M runtime.Member] struct {
	*Modules[M]
	start func(context.Context, *runtime.Package) (M, error)
}

func (r *runner[M]) Start(ctx context.Context, pkg *runtime.Package) error {
	mod, err := r.start(ctx, r.Bind(pkg))
	if err != nil {
		return err
	}
	return r.Add(mod)
}

func (r *runner[M]) Reload(ctx context.Context, m *runtime.Mod, pkg *runtime.Package) (runtime.Swapped, error) {
	r.noticeFailure(m) // a supervisor will not get to see it
	return m.Reload(ctx, pkg)
}

func (r *runner[M]) Remove(_ context.Context, m *runtime.Mod) error {
	r.noticeFailure(m)
	return r.Set.Remove(m.ID())
}

func (*runner[M]) Timers(*runtime.Mod) int { return 0 }

func (r *runner[M]) Report(c reconcile.Change) {
	e := Event{ID: c.ID, Kind: Kind(c.Kind), Swapped: c.Swapped, Released: Released(c.Released), Err: c.Err}
	if refusal, ok := errors.AsType[*runtime.Refusal](c.Err); ok && errors.Is(refusal, reconcile.ErrMissing) {
		e.Kind, e.path = Missing, refusal.Folder
	}
	if m := inner.Of(r.Set).Find(c.ID); c.Kind == reconcile.Failed && m != nil {
		if fault, _ := inner.Of(m).Fault(); fault != nil && errors.Is(c.Err, fault) {
			r.noticeFailures()
			return
		}
	}
	r.emit(e)
}

// noticeFailures gives an event for each module that has failed, unless a supervisor will.
func (m *Modules[M]) noticeFailures() {
	set := inner.Of(m.Set)
	if set.Supervised.Load() || set.Changes() == m.seen {
		return
	}
	m.seen = set.Changes()
	for i := range set.Len() {
		m.noticeFailure(set.At(i))
	}
}

func (m *Modules[M]) noticeFailure(mod *runtime.Mod) {
	if fault, _ := inner.Of(mod).Fault(); fault != nil && inner.Of(mod).MarkReported(fault) {
		m.emit(Event{ID: mod.ID(), Kind: Failed, Err: fault})
	}
}

func (m *Modules[M]) emit(e Event) {
	e.Tick, e.noun = m.tick, m.noun
	m.events = append(m.events[max(len(m.events)+1-maxEvents, 0):], e)
}
