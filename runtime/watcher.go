package runtime

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// A watcher is told all that happens to a mod, always while the mod is busy.
type watcher interface {
	// Cross is an [canon.Hook] that stands between the mod and the game's own hook.
	Cross(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error)
	// Starting comes just before an instance's start functions.
	Starting()
	// Settled follows the start and a call that fails, and may follow any other.
	Settled(fuelUsed uint64, why *ModError)
	// Marked comes before a call that may be undone. If it is, Restored is given the same s.
	Marked(s *modState)
	// Restored follows [probe.Rewind], and comes first for a mod that was watched
	// with its state.
	Restored(s *modState)
}

// Watch adds a watcher. If withState is set and the mod has started, w is first
// told its state.
func (p probe) Watch(w watcher, withState bool) error {
	return p.changeWatchers(func(started bool) error {
		if withState && started {
			var s modState
			if err := p.capture(&s); err != nil {
				return err
			}
			w.Restored(&s)
		}
		p.watchers = append(p.watchers, w)
		return nil
	})
}

// Unwatch takes a watcher away.
func (p probe) Unwatch(w watcher) error {
	return p.changeWatchers(func(bool) error {
		p.watchers = slices.DeleteFunc(p.watchers, func(other watcher) bool { return other == w })
		return nil
	})
}

func (p probe) changeWatchers(change func(started bool) error) error {
	switch m := p.Mod; {
	case m.claim():
		defer m.release()
		defer func() { m.inst.SetHook(m.hooks()) }()
	case m.state.CompareAndSwap(stopped, busy):
		defer m.state.Store(stopped)
	case m.inst == nil && m.err.Load() == nil: // the game is making its state for the mod
		return change(false)
	default:
		return m.cannot("watched", ErrBusy)
	}
	return change(true)
}

// setWatchers replaces those of a busy mod that has an instance.
func (m *Mod) setWatchers(watchers []watcher) {
	if len(m.watchers)+len(watchers) > 0 {
		m.watchers = watchers
		m.inst.SetHook(m.hooks())
	}
}

// catchUpWatchers tells them what came of a call that they were not shown.
func (m *Mod) catchUpWatchers(why *ModError) {
	var s modState
	if len(m.watchers) == 0 || (probe{m}).capture(&s) != nil {
		return
	}
	if why != nil {
		s.Stop, s.Reason = why, why.what
	}
	for _, w := range m.watchers {
		w.Restored(&s)
	}
}

// hooks returns the game's hook, with the watchers between it and the mod.
func (m *Mod) hooks() canon.Hook {
	hook := m.hook
	for _, w := range m.watchers {
		hook = chain(hook, w.Cross)
	}
	return hook
}

func chain(nearGame, nearMod canon.Hook) canon.Hook {
	if nearGame == nil {
		return nearMod
	}
	return func(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error) {
		first, second := nearGame, nearMod
		if x.Import {
			first, second = second, first
		}
		return first(x, args, func(args canon.Value) (canon.Value, error) { return second(x, args, next) })
	}
}

// rawHook returns h in the terms of package canon.
func rawHook(h abi.Hook) canon.Hook {
	if h == nil {
		return nil
	}
	return func(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error) {
		result, err := h(abi.Crossing(x), abi.Value(args), func(args abi.Value) (abi.Value, error) {
			result, err := next(canon.Value(args))
			return abi.Value(result), err
		})
		return canon.Value(result), err
	}
}
