package reconcile

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// inMemory is the form of a mod in a [memory]. Its Path is its name there.
const inMemory packages.Form = "memory"

// A memory is a mods folder that is not on disk. Its map is replaced and never changed,
// since package owner reads it on any goroutine.
type memory struct {
	mods atomic.Pointer[map[string]held]
}

// A held is one folder or zip in memory: an entry, or why it is not one.
type held struct {
	entry   packages.Entry
	refusal *runtime.Refusal
}

func (m *memory) all() map[string]held {
	if mods := m.mods.Load(); mods != nil {
		return *mods
	}
	return nil
}

func (m *memory) has(name string) bool {
	_, ok := m.all()[name]
	return ok
}

func (m *memory) addTo(found *packages.Found) {
	mods := m.all()
	for _, name := range slices.Sorted(maps.Keys(mods)) {
		if h := mods[name]; h.refusal != nil {
			found.Refused = append(found.Refused, h.refusal)
		} else {
			found.Entries = append(found.Entries, h.entry)
		}
	}
}

// Hold makes some files the folder or the zip of that name in memory, or with none, takes
// that away. unreadable is the [*runtime.Refusal] of a zip that could not be opened.
func (e Edit) Hold(name string, files fs.FS, unreadable error) {
	c := e.r.catalog
	before, mods := c.memory.all(), map[string]held{}
	maps.Copy(mods, before)
	delete(mods, name)
	if files != nil || unreadable != nil {
		mods[name] = c.openHeld(name, files, unreadable)
	}

	stale := map[*runtime.Refusal]bool{}
	for _, h := range before {
		stale[h.refusal] = true
	}
	found := packages.Found{
		Entries: slices.DeleteFunc(slices.Clone(c.found.Entries), func(e packages.Entry) bool { return e.Form == inMemory }),
		Refused: slices.DeleteFunc(slices.Clone(c.found.Refused), func(r *runtime.Refusal) bool { return stale[r] }),
	}
	e.OnFailure(c.checkpoint())
	c.memory.mods.Store(&mods)
	c.memory.addTo(&found)
	c.setFound(found)
	if h, ok := mods[name]; ok && h.refusal == nil {
		c.stamps[placeOf(h.entry)] = c.newStamp()
		e.answer(h.entry.Manifest.ID)
	} else if ok {
		e.answer(plan.IDOf(h.refusal))
	}
}

func (c *catalog) openHeld(name string, files fs.FS, err error) (h held) {
	if err == nil {
		h.entry, err = packages.FromFS(files, c.limits)
	}
	if id := h.entry.Manifest.ID; err == nil && !modfolder.IsArchive(name) && id != name {
		err = runtime.RefusedLayout.Because("has the id `%s`, but a mod's folder must have its id for a name", id)
	}
	if r, refused := errors.AsType[*runtime.Refusal](err); refused {
		r.Folder = name
		return held{refusal: r}
	}
	h.entry.Form, h.entry.Path = inMemory, name
	return h
}

// Replace gives one of [Config.Entries] a new build, which has the same id, form and path.
func (e Edit) Replace(entry packages.Entry) {
	c := e.r.catalog
	replaced := func(entries []packages.Entry) []packages.Entry {
		entries = slices.Clone(entries)
		if i := slices.IndexFunc(entries, func(old packages.Entry) bool { return placeOf(old) == placeOf(entry) }); i >= 0 {
			entries[i] = entry
		}
		return entries
	}
	e.OnFailure(c.checkpoint())
	c.config.Entries = replaced(c.config.Entries)
	c.setFound(packages.Found{Entries: replaced(c.found.Entries), Refused: c.found.Refused})
	c.stamps[placeOf(entry)] = c.newStamp()
	e.answer(entry.Manifest.ID)
}

// answer has a mod's refusal reported even if it has been before, for whoever waits to hear of an edit.
func (e Edit) answer(id string) { e.Commit(func() { e.r.forgetComplaints(id) }) }

// checkpoint returns what takes back the changes that [Edit.Hold] and [Edit.Replace] make.
func (c *catalog) checkpoint() (restore func()) {
	entries, found, stamps, mods := c.config.Entries, c.found, maps.Clone(c.stamps), c.memory.mods.Load()
	return func() {
		c.config.Entries, c.stamps = entries, stamps
		c.memory.mods.Store(mods)
		c.setFound(found)
	}
}

// reader returns what reads the whole of a mod.
func (c *catalog) reader(e packages.Entry) func(runtime.Limits) (*runtime.Source, error) {
	if e.Form != inMemory {
		return e.Read
	}
	return func(limits runtime.Limits) (*runtime.Source, error) {
		s, err := e.Read(limits)
		if err != nil {
			return nil, err
		}
		inner.Of(s).Memory = &inner.Memory{Name: e.Path, Zipped: modfolder.IsArchive(e.Path), Has: c.memory.has}
		if s.Folder = ""; c.config.Data != "" {
			s.Folder = filepath.Join(c.config.Data, e.Manifest.ID)
		}
		return s, nil
	}
}
