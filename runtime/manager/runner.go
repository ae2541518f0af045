package manager

import (
	"context"
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
)

// A runner is the manager as a [reconcile.Runner].
type runner struct{ *core }

// Start starts a mod, from its parked state if it has one.
func (r runner) Start(ctx context.Context, pkg *runtime.Package) error {
	ctx = r.starting(ctx)
	var m *member
	if err := r.launch(ctx, pkg, func(mod *runtime.Mod) { m = r.join(mod) }); err != nil {
		if m != nil {
			_ = r.leave(m, nil) // it is not in the set, and its failure has dropped all that it held
		}
		return err
	}
	m.timers.Started()
	return r.resumeOrStop(ctx, m, r.parked.take(m, r.paths()))
}

// Reload swaps in a new build, with the old one's state.
func (r runner) Reload(ctx context.Context, mod *runtime.Mod, pkg *runtime.Package) (runtime.Swapped, error) {
	ctx = r.starting(ctx)
	m := r.members[mod.ID()]
	record, fresh := r.record(ctx, m)
	swapped := inner.Of(mod).CarryOver(pkg, len(record.State))
	if record.Version == "" && swapped.Outcome == runtime.Kept {
		swapped = runtime.Swapped{Outcome: runtime.FreshSaveFailed}
	}
	m.wentBack = !fresh && swapped.Outcome == runtime.Kept
	if err := mod.Swap(ctx, pkg); err != nil {
		// It leaves, as it would not have joined. Its state waits for a build that works.
		return runtime.Swapped{}, errors.Join(err, r.leave(m, record))
	}
	m.timers.Started()
	return swapped, r.resumeOrStop(ctx, m, withoutBacklog(record))
}

// Remove takes a mod out, and parks its state.
func (r runner) Remove(ctx context.Context, mod *runtime.Mod) error {
	m := r.members[mod.ID()]
	record, _ := r.record(ctx, m)
	return r.leave(m, record)
}

// Timers counts a mod's timers.
func (r runner) Timers(mod *runtime.Mod) int { return r.members[mod.ID()].timers.Len() }

// restart starts a mod that has failed, from its checkpoint.
func (c *core) restart(ctx context.Context, mod *runtime.Mod) error {
	ctx = c.starting(ctx)
	m := c.members[mod.ID()]
	err := mod.Swap(ctx, mod.Package())
	// The checkpoint still stands, but the next may differ from it in the timers that the start set.
	m.needsCheckpoint, m.checkpoint.empty = false, false
	if err != nil {
		return err
	}
	m.timers.Started()
	return c.resume(ctx, m, m.checkpoint.record)
}

// resumeOrStop is [core.resume] from a record that becomes the mod's checkpoint. A mod that
// cannot take it is not restarted, since that would only fail again, nor started clean,
// since the next save would make the loss permanent. The exception is one that
// another mod made fail.
func (c *core) resumeOrStop(ctx context.Context, m *member, record *savefile.Record) error {
	m.checkpoint, m.saved = checkpoint{record: withoutBacklog(record)}, nil
	err := c.resume(ctx, m, record)
	if fault, blameless := inner.Of(m.mod).Fault(); fault != nil && !blameless {
		c.supervisor.Disable(m.mod)
		c.takeLog(m)
		c.forget(m)
	}
	return err
}
