package runtime

import (
	"slices"
	"sync"
)

// A journal holds the states of mods as they were before a call, so that the call can be
// undone. The mods that it reaches through their imports join it.
type journal struct {
	// forgives says whether a mod that fails is to be put back as it was, and not stopped.
	forgives func(*ModError) bool
	// traceless is whether the call is to be undone even if it succeeds.
	traceless bool
	entries   []journalEntry
}

type journalEntry struct {
	mod    *Mod
	before *modState
}

var spareStates = sync.Pool{New: func() any { return new(modState) }}

// join makes a claimed mod's call part of the journal's. A mod that cannot be snapshotted
// cannot be put back.
func (m *Mod) join(j *journal) {
	if m.journal, m.slowLeave = j, true; j.stateOf(m) != nil {
		return
	}
	before := spareStates.Get().(*modState)
	if (probe{m}).capture(before) == nil {
		j.entries = append(j.entries, journalEntry{m, before})
		for _, w := range m.watchers {
			w.Marked(before)
		}
	}
}

func (j *journal) stateOf(m *Mod) *modState {
	if i := slices.IndexFunc(j.entries, func(e journalEntry) bool { return e.mod == m }); i >= 0 {
		return j.entries[i].before
	}
	return nil
}

// size returns about how many bytes it took to keep.
func (j *journal) size() (bytes int64) {
	for _, e := range j.entries {
		for _, memory := range e.before.Instance.Memories {
			bytes += int64(len(memory.Data)) + int64(memory.Pages)<<12 // finding the zeros is quicker than copying
		}
	}
	return bytes
}

// close ends the call, and undoes it if it was to leave no trace.
func (j *journal) close() {
	for _, e := range j.entries {
		if j.traceless && e.mod.claim() {
			e.mod.putBack(e.before, false)
			e.mod.release()
		}
		spareStates.Put(e.before)
	}
}

// forgiven puts back a busy mod that has failed, and reports whether its journal allowed that.
func (m *Mod) forgiven(why *ModError) bool {
	if m.journal == nil || !m.journal.forgives(why) {
		return false
	}
	before := m.journal.stateOf(m)
	return before != nil && m.putBack(before, true)
}

// putBack returns a busy mod to an earlier state, in a new instance if its last call failed.
// It reports false, having done nothing, if the mod has gained or dropped any of the game's
// resources since, which the game would not know to undo.
func (m *Mod) putBack(s *modState, failed bool) bool {
	old := m.inst
	if m.closing.Load() || !old.HoldsAsIn(&s.Instance) || failed && m.instantiate() != nil {
		return false
	}
	err := m.inst.Restore(&s.Instance)
	if failed {
		if err != nil {
			m.inst, old = old, m.inst
		}
		old.Forget()
		_ = old.Close() // it has nothing to drop
	}
	if m.box = m.inst.Sandbox(); err != nil {
		return false
	}
	probe{m}.finishRestore(s)
	return true
}
