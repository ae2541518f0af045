package snapshot

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// A Mismatch lists, by id, how the game's mods differ from a snapshot's.
type Mismatch struct {
	Added   []string // are not in the snapshot
	Removed []string // are only in the snapshot
	Changed []string // have another fingerprint
}

func (m *Mismatch) Error() string {
	const most = 20
	var parts []string
	add := func(what string, ids []string) {
		if len(ids) > most {
			parts = append(parts, fmt.Sprintf("%s %s, with %d more", what, text.List(ids[:most]), len(ids)-most))
		} else if len(ids) > 0 {
			parts = append(parts, what+" "+text.List(ids))
		}
	}
	add("added", m.Added)
	add("removed", m.Removed)
	add("changed", m.Changed)
	return "the mods are not those of the snapshot: " + strings.Join(parts, "; ")
}

// match returns a [*Mismatch] unless the set's shared mods are the very ones of the snapshot.
func (s *Snapshot) match(mods runtime.Mods) error {
	var added, changed, removed []string
	count := 0
	for i, m := range shared(mods) {
		if e := s.find(m.ID(), i); e == nil {
			added = append(added, m.ID())
		} else if e.Fingerprint != m.Package().Fingerprint() {
			changed = append(changed, m.ID())
		}
		count++
	}
	if added == nil && changed == nil && count == len(s.file.Mods) {
		return nil
	}
	for i := range s.file.Mods {
		if id := s.file.Mods[i].ID; inner.Of(mods).Find(id) == nil {
			removed = append(removed, id)
		}
	}
	return &Mismatch{Added: added, Removed: removed, Changed: changed}
}
