package reconcile

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/watch"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// This file is for a set that the game changes too, as it may under package live.

// An adoption is a mod that the game has started, or tried to, and the terms that it gave.
type adoption struct {
	chosen     plan.Mod // with its features, providers and pin, if the game chose them
	extensions []runtime.Extension
	// foreign is the mod if it came from outside the mods folders, and so stays whatever they hold.
	foreign *plan.Mod
	// picked is the copy that the game took, and passedOver the others of its id.
	picked     place
	passedOver []place
}

// apply gives a later build the game's choices. An installed mod has the store's.
func (a adoption) apply(e packages.Entry) packages.Entry {
	if a.chosen.Form == "" || a.chosen.Form == string(packages.Installed) {
		return e
	}
	if e.Pin = cmp.Or(a.chosen.Pin, e.Pin); e.Form != packages.Installed {
		e.Features, e.Providers = a.chosen.Features, a.chosen.Providers
	}
	return e
}

// TakeOver begins with a set that the game has started from the one mods folder. A mod
// that is there and not in the set is taken to be off, unless the game tried it and it
// failed. It is for the game's goroutine, before anything else.
func (r *Reconciler) TakeOver() {
	usual := r.usualExtensions()
	r.config.Extensions, r.config.Lock = func(string) []runtime.Extension { return usual }, plan.LockIn(usual)
	r.config.Exempt = func(e packages.Entry) bool {
		a, adopted := r.catalog.adopted[e.Manifest.ID]
		return adopted && plan.LockIn(a.extensions) == nil
	}

	_ = r.catalog.refresh(everything, 0) // the next refresh says why a folder cannot be listed
	for id := range names(r.catalog.found) {
		switch extensions, failed := r.lastAttempt(id); {
		case inner.Of(r.mods).Find(id) != nil:
		case failed && extensions != nil:
			r.catalog.adopted[id] = adoption{chosen: plan.Requested(extensions), extensions: plan.WithoutAdmission(extensions)}
		case !failed && len(r.catalog.copies[id]) > 0:
			r.catalog.removed[id] = true
		}
	}
	// The game has told the player of these.
	for _, refusal := range r.catalog.found.Refused {
		r.complaints[complaintOf(plan.Refusal{Refusal: refusal})] = true
	}
	r.noticeOutsiders()
}

// usualExtensions returns those that the game loaded the mods folder with, for a mod that is new.
func (r *Reconciler) usualExtensions() []runtime.Extension {
	// The host may have loaded mods for other sets since, so this one's are asked first.
	set := inner.Of(r.mods)
	for i := range set.Len() {
		if pkg := set.At(i).Package(); r.inFolder(pkg) {
			return plan.WithoutAdmission(r.extensionsOf(pkg))
		}
	}
	extensions, _ := r.lastAttempt("")
	return extensions
}

// inFolder reports whether a package was loaded from one of the mods folders.
func (r *Reconciler) inFolder(pkg *runtime.Package) bool {
	return pkg.Folder() != "" && slices.ContainsFunc(r.config.Dirs, func(dir string) bool {
		inside, _ := watch.Beneath(dir, pkg.Folder())
		return slices.Equal(inside, []string{pkg.Manifest().ID})
	})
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
	told := r.told
	for i := range set.Len() {
		if m := set.At(i); r.slots[m.ID()] == nil || r.slots[m.ID()].mod != m {
			pkg := m.Package()
			r.slots[m.ID()] = &slot{pkg: pkg, mod: m, told: r.tell(func() { r.adopt(pkg) })}
			r.open[pkg] = true
		}
	}
	if r.told != told {
		r.keepOrder()
	}
	r.noteInUse(nil)
}

// keepOrder has later plans keep the set's order, if it is the game's own. The caller holds mu.
func (r *Reconciler) keepOrder() {
	var mods []plan.Mod
	var order []string
	set := inner.Of(r.mods)
	for i := range set.Len() {
		pkg := set.At(i).Package()
		m := plan.FactsOf(pkg).Mod
		m.Manifest = pkg.Manifest()
		mods, order = append(mods, m), append(order, m.ID())
	}
	r.tell(func() {
		if r.wishes.Order = order; slices.Equal(order, plan.Order(mods)) {
			r.wishes.Order = nil // so a new mod takes the place that a new start would give it
		}
	})
}

// tell queues a change for the planner, and returns its number. The caller holds mu.
func (r *Reconciler) tell(change func()) int {
	r.inbox = append(r.inbox, change)
	r.told++
	return r.told
}

func (r *Reconciler) adopt(pkg *runtime.Package) {
	c, id := r.catalog, pkg.Manifest().ID
	a := adoption{chosen: plan.FactsOf(pkg).Mod, extensions: plan.WithoutAdmission(r.extensionsOf(pkg))}
	as := plan.Mod{Form: a.chosen.Form, Path: a.chosen.Path, Stamp: c.newStamp(), Extensions: a.extensions}
	// The game may have given an embedded mod a folder there, for its data.
	inFolder := r.inFolder(pkg) && (as.Form != string(packages.Embedded) || len(c.copies[id]) > 0)
	if inFolder {
		if as.Form == "" || as.Form == string(packages.Embedded) {
			as.Form = string(packages.Folder)
		}
		// The game may have spelt the folder otherwise.
		as.Path = filepath.Join(r.config.Dirs[0], filepath.Base(cmp.Or(as.Path, id)))
		a.picked = place{id, as.Path, packages.Form(as.Form)}
		for _, e := range c.copies[id] {
			if placeOf(e) != a.picked {
				a.passedOver = append(a.passedOver, placeOf(e))
			} else if bytes.Equal(e.Manifest.Bytes(), pkg.Manifest().Bytes()) {
				as.Stamp = c.stamps[a.picked]
			}
		}
	}
	if m := r.planner.Adopt(pkg, as); !inFolder {
		a.foreign = &m
	}
	c.adopted[id] = a
	delete(c.removed, id)
}
