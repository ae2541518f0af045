// Package owner decides whose a thing is that a mod left behind: a grant, a data
// folder, saved state or settings. Any mod can claim an id, so the id is not enough.
//
// Whatever is kept for a mod is kept with the mod's [Mark]. A later mod of that id
// owns it if it has the same bytes, or is an update that the player asked for:
//
//	the mark is of       and the mod is
//	an installed mod     in its lineage: see [installed.History]
//	a folder             in that folder
//	a zip                in that zip, or in the next release's, which has replaced it
//	a mod in memory      likewise, under that name in memory
//	a mod with no path   also one with no path, as the game's own mods are
//
// So a mod that the player put in by hand and an installed one never take over from
// each other, nor do mods in different mods folders, unless their bytes are the same.
package owner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
)

// A Mark names the mod that something is kept for. It is comparable, and is stored as JSON.
type Mark struct {
	Fingerprint runtime.Fingerprint `json:"fingerprint"`
	// Origin is "embedded", or a form, a colon and where the mod came from: "folder:"
	// or "zip:" and a path, "memory:" and a name, or "installed:" and the first
	// fingerprint of its lineage.
	Origin string `json:"origin"`
}

// The forms that an origin starts with.
const (
	embedded = "embedded"
	inFolder = "folder"
	inZip    = "zip"
	inMemory = "memory"
	inStore  = "installed"
)

// A Mod is a mod as an owner. It is immutable.
type Mod struct {
	id          string
	fingerprint runtime.Fingerprint
	form        string
	dir, name   string                              // the absolute path of its mods folder, and its folder's or zip's name there
	rival       func() (since time.Time, ever bool) // [installedSince] for that folder, worked out once
	memory      *inner.Memory

	// Of an installed mod:
	lineage []runtime.Fingerprint
	first   bool      // whether it is the first that the store had under its id
	since   time.Time // when that one was installed, or zero if it is not known
}

// Of returns a mod as an owner. For an installed one, it reads a small file.
func Of(s *runtime.Source) *Mod {
	m := &Mod{id: s.Manifest().ID, fingerprint: s.Fingerprint(), form: embedded}
	if m.memory = inner.Of(s).Memory; m.memory != nil {
		m.form = inMemory
	} else if dir, ok := installed.From(s); ok {
		h, recorded := installed.HistoryIn(dir, m.id)
		m.form, m.lineage, m.first, m.since = inStore, []runtime.Fingerprint{m.fingerprint}, !recorded, h.Since
		if i := h.Find(m.fingerprint); i >= 0 {
			m.lineage, m.first = h.Lineages[i], i == 0
		}
	} else if path := cmp.Or(inner.Of(s).Archive, s.Folder); path != "" {
		if m.form = inFolder; inner.Of(s).Archive != "" {
			m.form = inZip
		}
		path = disk.Abs(path)
		m.dir, m.name = filepath.Dir(path), filepath.Base(path)
		m.rival = sync.OnceValues(func() (time.Time, bool) { return installedSince(m.dir, m.id) })
	}
	return m
}

// Mark returns what to keep with something of the mod's.
func (m *Mod) Mark(paths Paths) Mark {
	switch m.form {
	case embedded:
		return Mark{m.fingerprint, embedded}
	case inMemory:
		return Mark{m.fingerprint, inMemory + ":" + m.memory.Name}
	case inStore:
		return Mark{m.fingerprint, inStore + ":" + m.lineage[0].String()}
	}
	return Mark{m.fingerprint, m.form + ":" + paths.spell(m.dir) + "/" + m.name}
}

// Owns reports whether something is the mod's that was kept under its id with a mark.
// After a yes, keep the mod's own mark in place of that one, so that it follows the mod.
func (m *Mod) Owns(kept Mark, paths Paths) bool {
	form, place, _ := strings.Cut(kept.Origin, ":")
	switch {
	case kept.Fingerprint == m.fingerprint || slices.Contains(m.lineage, kept.Fingerprint):
		return true
	case form != m.form:
		return false
	case form == inStore: // another machine may have had updates that this one skipped
		return slices.ContainsFunc(m.lineage, func(f runtime.Fingerprint) bool { return f.String() == place })
	case form == embedded:
		return true
	case form == inMemory:
		return place == m.memory.Name || m.memory.Zipped && modfolder.IsArchive(place) && m.follows(place, m.memory.Name) && !m.memory.Has(place)
	}
	slash := strings.LastIndexByte(place, '/')
	if slash < 0 || !paths.leadsTo(place[:slash], m.dir) {
		return false
	}
	name := place[slash+1:]
	return name == m.name || form == inZip && m.follows(name, m.name) && disk.Missing(filepath.Join(m.dir, name))
}

// follows reports whether two zips are both named as releases of the mod.
func (m *Mod) follows(old, next string) bool { return isRelease(old, m.id) && isRelease(next, m.id) }

// Inherits reports whether something is the mod's that was kept under its id with no
// mark, by an earlier pfx or by hand, and was last written at that time. If the id had
// been installed by then, it belongs to the first mod that was. Otherwise it belongs to
// a mod that is not installed, and the first to mark it keeps it.
func (m *Mod) Inherits(written time.Time) bool {
	switch {
	case m.form == embedded:
		return true
	case m.form == inMemory:
		return false
	case m.form == inStore:
		return m.first && !written.Before(m.since)
	case m.form == inZip && !disk.Missing(filepath.Join(m.dir, m.id, "mod.toml")):
		return false // it lies beside a folder of its id
	}
	since, ever := m.rival()
	return !ever || written.Before(since)
}

// installedSince returns when the store in dir first had a mod of that id, if it ever did.
func installedSince(dir, id string) (since time.Time, ever bool) {
	h, recorded := installed.HistoryIn(dir, id)
	return h.Since, recorded || installed.Has(dir, id)
}
