package manager

import (
	"context"
	"hash/fnv"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
	"github.com/pfx-mod/pfx/runtime/internal/timers"
)

// A member is what the manager keeps beside a mod that has started.
type member struct {
	mod *runtime.Mod
	// spent is the mod's fuel in all as of the last tick, and fuel a running average for one.
	spent uint64
	fuel  float64
	// fault is its [Row.Fault].
	fault string
	// wentBack is whether its latest reload went on from its checkpoint, for want of a save.
	wentBack bool
	// turn is the tick, out of each checkpointTicks, at which it has a checkpoint.
	turn   uint64
	timers timers.Table

	listener *events.Listener
	settings settings.List
	owner    *owner.Mod
	// registered is whether [Config.Forget] has yet to be called for this instance.
	registered bool

	// checkpoint is what a restart goes on from.
	checkpoint checkpoint
	// needsCheckpoint is set from a start until the checkpoint that follows it, and overdue
	// from the mod's turn for one until it has been taken.
	needsCheckpoint, overdue bool
	// saved is what the game last saved of it, at the tick savedAt, if that is later than the
	// checkpoint. Peers that did not save lack it, so it goes only into later saves.
	saved   *savefile.Record
	savedAt uint64
}

// join makes a member of a mod that is about to start.
func (c *core) join(mod *runtime.Mod) *member {
	hash := fnv.New32a()
	hash.Write([]byte(mod.ID()))
	m := &member{mod: mod, listener: c.bus.Add(mod), turn: uint64(hash.Sum32()) % checkpointTicks}
	c.members[mod.ID()] = m
	c.reset(m)
	inner.Of(mod).BeforeStart(func() { c.reset(m) })
	return m
}

// reset readies a member for a new instance of its mod, which may have a new package.
func (c *core) reset(m *member) {
	c.takeLog(m)
	c.forget(m)
	m.registered, m.needsCheckpoint, m.timers = true, true, timers.Table{}
	m.listener.Muted = false
	m.listener.Refresh()
	if planned := c.applied.Load().byID[m.mod.ID()]; planned != nil && planned.pkg == m.mod.Package() {
		m.settings, m.owner = planned.settings, planned.owner
		m.listener.SetRank(planned.rank)
	}
}

// forget has the game forget what a mod registered, unless it has.
func (c *core) forget(m *member) {
	if m.registered && c.config.Forget != nil {
		c.config.Forget(m.mod.ID())
	}
	m.registered = false
}

// leave takes a member out of the set, if it is there, and keeps a record of it if there is one.
func (c *core) leave(m *member, record *savefile.Record) error {
	id := m.mod.ID()
	err := c.evict(id)
	c.takeLog(m)
	c.forget(m)
	m.listener.Remove()
	delete(c.members, id)
	c.supervisor.SetRecord(id, nil)
	c.parked.add(m, record)
	return err
}

// runs reports whether the mod is neither stopped nor held.
func (m *member) runs() bool { return !m.mod.Stopped() && inner.Of(m.mod).HeldFor() == "" }

// tick refills the mod's fuel, and notes what it used.
func (m *member) tick() {
	m.mod.Tick()
	if spent := inner.Of(m.mod).Spent(); spent != m.spent || m.fuel != 0 {
		const weight = 1.0 / 16
		if m.fuel += (float64(spent-m.spent) - m.fuel) * weight; m.fuel < weight/2 {
			m.fuel = 0
		}
		m.spent = spent
	}
}

// starting returns the context for a start: ctx with the values of the one that [Open] was
// given. It does not end, since a start that is cut short would lose the mod's state.
func (c *core) starting(ctx context.Context) context.Context {
	return startContext{context.WithoutCancel(ctx), c.opened}
}

type startContext struct {
	context.Context
	opened context.Context
}

func (s startContext) Value(key any) any {
	if value := s.opened.Value(key); value != nil {
		return value
	}
	return s.Context.Value(key)
}
