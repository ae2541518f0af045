package reconcile

import (
	"bytes"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/watch"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// This file is for a set that the game changes too, as it may under package live.

// An adoption is a mod that the game started.
type adoption struct {
	chosen plan.Mod // with its features, providers and pin, if the game chose them
	// foreign is whether it came from outside the mods folders, and so stays whatever they hold.
	foreign bool
}

// apply gives a later build the game's choices.
func (a adoption) apply(e packages.Entry) packages.Entry {
	if a.chosen.Form == string(e.Form) && e.Form != packages.Installed {
		e.Features, e.Providers, e.Pin = a.chosen.Features, a.chosen.Providers, a.chosen.Pin
	}
	return e
}

// TakeOver begins with a set that the game has started. A mod that is in the folders and
// not in the set is taken to be off, unless failed says that the game tried it. It is for
// the game's goroutine, before anything else.
func (r *Reconciler) TakeOver(failed func(id string) bool) {
	_ = r.catalog.refresh(everything, 0) // the next refresh says why a folder cannot be listed
	set := inner.Of(r.mods)
	for _, e := range r.catalog.found.Entries {
		if id := e.Manifest.ID; set.Find(id) == nil && !failed(id) {
			r.catalog.removed[id] = true
		}
	}
	// The game has told the player of these.
	for _, refusal := range r.catalog.found.Refused {
		r.complaints[subjectOf(refusal)] = complaint{text: refusal.Reason}
	}
	r.noticeOutsiders()

	var mods []plan.Mod
	var order []string
	for i := range set.Len() {
		pkg := set.At(i).Package()
		m := plan.FactsOf(pkg).Mod
		m.Manifest = pkg.Manifest()
		mods, order = append(mods, m), append(order, m.ID())
	}
	if !slices.Equal(order, plan.Order(mods)) {
		r.wishes.Order = order
	}
}

// noticeOutsiders tells the planner of the mods that the game has added or removed.
func (r *Reconciler) noticeOutsiders() {
	set := inner.Of(r.mods)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	for id, s := range r.slots {
		if s.mod != nil && set.Find(id) != s.mod {
			delete(r.open, s.pkg) // the game may start it again
			*s = slot{told: r.tell(func() { r.catalog.removed[id] = true })}
		}
	}
	for i := range set.Len() {
		if m := set.At(i); r.slots[m.ID()] == nil || r.slots[m.ID()].mod != m {
			pkg := m.Package()
			r.slots[m.ID()] = &slot{pkg: pkg, mod: m, told: r.tell(func() { r.adopt(pkg) })}
			r.open[pkg] = true
		}
	}
	r.noteInUse(nil)
}

// tell queues a change for the planner, and returns its number. The caller holds mu.
func (r *Reconciler) tell(change func()) int {
	r.inbox = append(r.inbox, change)
	r.told++
	return r.told
}

func (r *Reconciler) adopt(pkg *runtime.Package) {
	c, id := r.catalog, pkg.Manifest().ID
	inFolder := pkg.Folder() != "" && slices.ContainsFunc(r.config.Dirs, func(dir string) bool {
		inside, _ := watch.Beneath(dir, pkg.Folder())
		return slices.Equal(inside, []string{id})
	})
	chosen := plan.FactsOf(pkg).Mod
	as := plan.Mod{Form: chosen.Form, Path: chosen.Path, Stamp: c.newStamp(), Extensions: r.extensionsOf(pkg)}
	for _, e := range c.found.Entries {
		if inFolder && e.Manifest.ID == id && (chosen.Form == "" || chosen.Form == string(e.Form)) {
			if as.Form, as.Path = string(e.Form), e.Path; bytes.Equal(e.Manifest.Bytes(), pkg.Manifest().Bytes()) {
				as.Stamp = c.stamps[placeOf(e)]
			}
		}
	}
	c.adopted[id] = adoption{chosen, !inFolder}
	delete(c.removed, id)
	r.planner.Adopt(pkg, as)
}
