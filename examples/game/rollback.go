package main

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// A moment is a match as it stood before a tick. pfx rewinds the mods, and the
// game all that is its own.
type moment struct {
	mods  snapshot.Snapshot
	arena arena
	seats []seat
}

func (m *match) save(to *moment) error {
	to.arena, to.seats = *m.arena, to.seats[:0]
	to.arena.cars = slices.Clone(m.arena.cars)
	for _, s := range m.seats {
		to.seats = append(to.seats, *s)
		s.log = slices.Clone(s.log)
	}
	return to.mods.TakeSet(m.mods)
}

func (m *match) rewind(to *moment) error {
	*m.arena = to.arena
	m.arena.cars = slices.Clone(to.arena.cars)
	for i, s := range m.seats {
		*s = to.seats[i]
	}
	return to.mods.RestoreSet(m.mods)
}

// playWithRollback does what rollback netcode would if every input came depth ticks
// late: after each tick, it goes back that far and plays up to the present again.
func (m *match) playWithRollback(ctx context.Context, ticks, depth uint) error {
	ring := make([]moment, min(depth, ticks))
	before := func(tick uint) *moment { return &ring[tick%uint(len(ring))] }
	play := func(from, to uint) error {
		for tick := from; tick < to; tick++ {
			if err := m.save(before(tick)); err != nil {
				return err
			}
			m.tick(ctx)
		}
		return nil
	}
	for tick := range ticks {
		back := tick + 1 - min(depth, tick+1)
		if err := play(tick, tick+1); err != nil {
			return err
		}
		if err := m.rewind(before(back)); err != nil {
			return err
		}
		if err := play(back, tick+1); err != nil {
			return err
		}
	}
	return nil
}
