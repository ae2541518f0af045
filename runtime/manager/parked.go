package manager

import (
	"cmp"
	"slices"

	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/savefile"
)

// parked holds the records of the mods that are not in the set, in the order that they came.
type parked struct {
	// shared are part of a snapshot, and local are not.
	shared, local []*savefile.Record
	bytes         []byte // of shared, once a snapshot has asked for them
	// saved has what a saved game is to have in place of a record: see [member.asSaved].
	saved map[*savefile.Record]*savefile.Record
}

// add keeps the record of a mod that is leaving, if there is one.
func (p *parked) add(m *member, r *savefile.Record) {
	switch {
	case r == nil:
		return
	case m.mod.Package().Manifest().Local:
		p.local = append(p.local, r)
	default:
		p.shared, p.bytes = append(slices.Clip(p.shared), r), nil
	}
	if p.saved == nil {
		p.saved = map[*savefile.Record]*savefile.Record{}
	}
	p.saved[r] = m.asSaved(r)
}

// take removes and returns the latest record that belongs to a mod, or nil. A local mod's is
// among the shared ones only if it came from a saved game, and so is the older.
func (p *parked) take(m *member, paths owner.Paths) *savefile.Record {
	for _, list := range []*[]*savefile.Record{&p.local, &p.shared} {
		for i, r := range slices.Backward(*list) {
			if r.ID == m.mod.ID() && m.owner.Owns(r.Mark, paths) {
				*list, p.bytes = slices.Delete(slices.Clone(*list), i, i+1), nil
				delete(p.saved, r)
				return r
			}
		}
	}
	return nil
}

// asSaved returns the records for a saved game.
func (p *parked) asSaved() []*savefile.Record {
	records := slices.Concat(p.shared, p.local)
	for i, r := range records {
		records[i] = cmp.Or(p.saved[r], r)
	}
	return records
}
