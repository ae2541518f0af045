package manager

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
)

// checkpointTicks is how often each mod's state is taken, for a restart to go on from.
const checkpointTicks = 600

// longCheckpointTicks is how often a checkpoint may have StartFuel. The rest are brief: they have
// an ordinary call's budget, since the game has not asked for them and they hold up a frame.
const longCheckpointTicks = 6 * checkpointTicks

// A checkpoint is a record with no waiting events, and its bytes once a snapshot has asked for them.
type checkpoint struct {
	record *savefile.Record
	bytes  []byte
	empty  bool // whether it has no state and no timers, so that another like it can be skipped
}

// encoded returns the record's bytes, which are made only once.
func (c *checkpoint) encoded() []byte {
	if c.bytes == nil && c.record != nil {
		c.bytes = c.record.Append(nil)
	}
	return c.bytes
}

// stateless reports whether a checkpoint would have nothing of the mod's.
func (m *member) stateless() bool { return m.timers.Len() == 0 && !inner.Of(m.mod).Saves() }

func (c *core) checkpoint(ctx context.Context, m *member, brief bool) {
	if r, fresh := c.freshRecord(ctx, m, m.timers.Append, brief); fresh {
		m.checkpoint = checkpoint{record: r, empty: m.stateless()}
	}
	m.needsCheckpoint = false
}

// checkpointOverdue takes a checkpoint of each mod whose turn has come, unless ctx has ended.
func (c *core) checkpointOverdue(ctx context.Context) {
	for _, m := range c.inOrder() {
		if !m.overdue || ctx.Err() != nil {
			continue
		}
		if m.overdue = false; m.runs() && (!m.checkpoint.empty || !m.stateless()) {
			call, start := inner.Of(m.mod).Budgets()
			c.checkpoint(ctx, m, start > call && c.supervisor.Ticks%longCheckpointTicks >= checkpointTicks)
		}
	}
}

// checkpointStarted takes a checkpoint of each mod that has just started, and of the mods
// that it calls, with which it may have registered.
func (c *core) checkpointStarted(ctx context.Context) {
	for _, m := range slices.Backward(c.inOrder()) {
		if !m.needsCheckpoint {
			continue
		}
		c.checkpoint(ctx, m, false)
		for _, id := range inner.Of(m.mod.Package()).Calls {
			// A local mod calls only local ones, so peers take the same checkpoints.
			if other := c.members[id]; other != nil {
				other.needsCheckpoint = true
			}
		}
	}
}
