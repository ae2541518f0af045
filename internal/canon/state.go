package canon

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/engine"
)

// A State is all of an [Instance] but its fuel, between calls. It is the same on
// every platform, and fits any instance of the same component.
type State struct {
	engine.State
	// Tables has the handles of each of the mod's components, and then those that the
	// game holds.
	Tables []TableState
	// Serial is the instance's [Config.Serial].
	Serial uint64
}

// A TableState is a table of handles. Slot i is handle i+1.
type TableState struct {
	Slots []Slot
	// Free is the gap that is to be filled first, or 0 if there is none.
	Free uint32
}

// A Slot is a handle, or a gap in a table.
type Slot struct {
	// Resource numbers the handle's type from 1, or is 0 for a gap.
	Resource uint32
	// Rep is what the handle stands for. In a gap it is the next gap, or 0.
	Rep uint64
	// Serial is set if the game holds the handle.
	Serial uint64
}

// number gives r its [Slot.Resource], unless it has one.
func (p *Program) number(r *resource) {
	if r.number == 0 {
		p.numbered = append(p.numbered, r)
		r.number = uint32(len(p.numbered))
	}
}

// table returns the table for element i of [State.Tables].
func (in *Instance) table(i int) *table {
	if i == len(in.components) {
		return &in.held
	}
	return &in.components[i].handles
}

// Capture copies the instance to s, whose storage it reuses.
func (in *Instance) Capture(s *State) error {
	if err := in.box.Capture(&s.State); err != nil {
		return err
	}
	n := len(in.components) + 1
	s.Tables, s.Serial = slices.Grow(s.Tables[:0], n)[:n], in.Serial
	for i := range s.Tables {
		s.Tables[i].capture(in.table(i))
	}
	return nil
}

func (s *TableState) capture(t *table) {
	s.Slots, s.Free = s.Slots[:0], 0
	for _, e := range t.entries {
		var slot Slot
		if e.res != nil {
			slot = Slot{e.res.number, e.rep, e.serial}
		}
		s.Slots = append(s.Slots, slot)
	}
	for _, gap := range t.free {
		s.Slots[gap-1].Rep, s.Free = uint64(s.Free), gap
	}
}

// CheckState returns an error unless s fits an instance of p that has those limits.
func (p *Program) CheckState(s *State, limits engine.Limits, maxHandles int) error {
	if err := p.code.CheckState(&s.State, limits); err != nil {
		return err
	}
	if want := len(p.plan.Instances) + 1; len(s.Tables) != want {
		return fmt.Errorf("the state has %d tables of handles, but the mod has %d", len(s.Tables), want)
	}
	if s.Serial > math.MaxInt64 {
		return errors.New("the state has numbered more handles than a mod could make")
	}
	total := 0
	for i := range s.Tables {
		handles, err := p.checkTable(&s.Tables[i], s.Serial)
		if err != nil {
			return err
		}
		// A table grows only when it has no gap.
		if total += handles; max(total, len(s.Tables[i].Slots)) > maxHandles {
			return fmt.Errorf("the state has more handles than the limit of %d", maxHandles)
		}
	}
	return nil
}

func (p *Program) checkTable(t *TableState, serial uint64) (handles int, err error) {
	gaps := 0
	for i, slot := range t.Slots {
		switch {
		case slot.Resource == 0:
			gaps++
		case uint64(slot.Resource) > uint64(len(p.numbered)) || slot.Serial > serial ||
			p.numbered[slot.Resource-1].instance >= 0 && slot.Rep > math.MaxUint32:
			return 0, fmt.Errorf("handle %d is not one that the mod could have", i+1)
		}
	}
	// A chain that ends after as many steps as there are gaps has met each of them once.
	next, steps := uint64(t.Free), 0
	for ; steps < gaps && next-1 < uint64(len(t.Slots)) && t.Slots[next-1].Resource == 0; steps++ {
		next = t.Slots[next-1].Rep
	}
	if next != 0 || steps != gaps {
		return 0, errors.New("the list of free handles does not match their table")
	}
	return len(t.Slots) - gaps, nil
}

// Restore puts the instance, started or not, in the state s, which has passed
// [Program.CheckState]. It calls neither the mod nor the game, and may replace the
// [Instance.Sandbox]. An error leaves the instance as it was.
func (in *Instance) Restore(s *State) error {
	box, err := in.box.Restore(&s.State)
	if err != nil {
		return err
	}
	if box != in.box {
		in.box = box
		clear(in.exports)
		clear(in.imports)
		clear(in.drivers)
	}
	in.Serial, in.handles = s.Serial, 0
	for i := range s.Tables {
		t := in.table(i)
		t.restore(&s.Tables[i], in.prog.numbered)
		in.handles += len(t.entries) - len(t.free)
	}
	in.started = true
	in.openShortcuts()
	return nil
}

func (t *table) restore(s *TableState, resources []*resource) {
	t.entries, t.free = t.entries[:0], t.free[:0]
	for _, slot := range s.Slots {
		var e entry
		if slot.Resource != 0 {
			e = entry{res: resources[slot.Resource-1], rep: slot.Rep, serial: slot.Serial}
		}
		t.entries = append(t.entries, e)
	}
	for gap := s.Free; gap != 0; gap = uint32(s.Slots[gap-1].Rep) {
		t.free = append(t.free, gap)
	}
	slices.Reverse(t.free)
}

// Gained returns a function that drops the game's resources which the instance has got since
// s, to be called once it is back in that state. ok is false if it has given up any that it had.
func (in *Instance) Gained(s *State) (drop func(), ok bool) {
	gained := slices.Clone(in.inTransit)
	for i, before := range s.Tables {
		now := in.table(i).entries
		for n := range max(len(now), len(before.Slots)) {
			var has, had Slot
			if n < len(now) && now[n].res != nil && now[n].res.instance < 0 && now[n].scope == nil {
				has = Slot{Resource: now[n].res.number, Rep: now[n].rep}
			}
			if n < len(before.Slots) && before.Slots[n].Resource != 0 && in.prog.numbered[before.Slots[n].Resource-1].instance < 0 {
				had = Slot{Resource: before.Slots[n].Resource, Rep: before.Slots[n].Rep}
			}
			switch {
			case has == had:
			case had != Slot{}:
				return nil, false
			default:
				gained = append(gained, now[n])
			}
		}
	}
	return func() {
		in.inTransit = nil
		for _, e := range gained {
			if e.res != nil && e.res.instance < 0 && e.scope == nil {
				_ = in.dropGames(e) // the call that got it is undone, so there is none to fail
			}
		}
	}, true
}

// Forget empties the tables of handles, so that [Instance.Close] drops nothing.
func (in *Instance) Forget() { in.components, in.held = nil, table{} }
