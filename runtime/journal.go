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
	// undos put back what the host keeps for the mod, last first.
	undos []func()
}

// join makes a claimed mod's call part of the journal's. A mod that cannot be snapshotted
// cannot be put back.
func (m *Mod) join(j *journal) {
	if m.journal, m.slowLeave = j, true; j.entryOf(m) != nil {
		return
	}
	before := m.Package().host.spares.get()
	if (probe{m}).capture(before) != nil {
		m.Package().host.spares.put(before)
		return
	}
	j.entries = append(j.entries, journalEntry{mod: m, before: before})
	for _, w := range m.watchers {
		w.Marked(before)
	}
}

func (j *journal) entryOf(m *Mod) *journalEntry {
	if i := slices.IndexFunc(j.entries, func(e journalEntry) bool { return e.mod == m }); i >= 0 {
		return &j.entries[i]
	}
	return nil
}

// Undoable reports whether a busy mod may be put back as it was, if its call fails.
func (p probe) Undoable() bool { return p.journal != nil && p.journal.entryOf(p.Mod) != nil }

// OnUndo has f called if that happens to a mod that is [probe.Undoable].
func (p probe) OnUndo(f func()) {
	e := p.journal.entryOf(p.Mod)
	e.undos = append(e.undos, f)
}

// size returns about how many bytes the copies took, to price them.
func (j *journal) size() (bytes int64) {
	for _, e := range j.entries {
		for _, memory := range e.before.Instance.Memories {
			bytes += int64(len(memory.Data)) + int64(memory.Pages)<<12 // a sixteenth of each page, for finding the zeros
		}
	}
	return bytes
}

// close ends the call, and undoes it if it was to leave no trace.
func (j *journal) close() {
	for _, e := range j.entries {
		if j.traceless && e.mod.claim() {
			e.mod.journal = j // so that the game's drop functions raise no events
			e.mod.noteCall()
			e.mod.putBack(e.before, false)
			e.mod.journal = nil
			e.mod.release()
		}
		e.mod.Package().host.spares.put(e.before)
	}
}

// forgiven puts back a busy mod that has failed, and reports whether its journal allowed that.
func (m *Mod) forgiven(why *ModError) bool {
	if m.journal == nil || !m.journal.forgives(why) {
		return false
	}
	e := m.journal.entryOf(m)
	if e == nil || !m.putBack(e.before, true) {
		return false
	}
	for _, undo := range slices.Backward(e.undos) {
		undo()
	}
	e.undos = nil
	return true
}

// putBack returns a busy mod to an earlier state, in a new instance if its last call failed,
// and drops the game's resources that it has got since. It reports false, having done
// nothing, if the mod has given any up, since the game cannot be asked to return them.
func (m *Mod) putBack(s *modState, failed bool) bool {
	old := m.inst
	dropGained, ok := old.Gained(&s.Instance)
	if m.closing.Load() || !ok || failed && m.instantiate() != nil {
		return false
	}
	err := m.inst.Restore(&s.Instance)
	if err == nil {
		m.box = nil // so that they charge nothing
		dropGained()
	}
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

// spareStates keeps the storage of a few states for the next journal. A [sync.Pool] would
// lose it between two checkpoints, and fresh pages cost several times what the copy does.
type spareStates struct {
	mu     sync.Mutex
	states []*modState
}

const maxSpareStates = 4

func (p *spareStates) get() *modState {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := len(p.states)
	if n == 0 {
		return new(modState)
	}
	s := p.states[n-1]
	p.states = slices.Delete(p.states, n-1, n)
	return s
}

func (p *spareStates) put(s *modState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.states) < maxSpareStates {
		p.states = append(p.states, s)
	}
}
