package reconcile

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// input returns what the next plan is to be made from, and tells p what was found.
func (r *Reconciler) input(p *Plan) plan.Input {
	c := r.catalog
	in := plan.Input{Off: map[string]bool{}, Running: r.pinned, Stopped: r.stopped()}
	for _, f := range r.config.Modules {
		in.Order = append(in.Order, f.ID)
	}
	in.Order = append(in.Order, r.wishes.Order...)
	in.Keep = func(m plan.Mod) bool {
		_, leaving := c.leaving[m.ID()]
		return leaving || c.modules[m.ID()] != nil
	}
	wanted := func(m runtime.Manifest) bool {
		off := c.removed[m.ID] || r.wishes.Off != nil && r.wishes.Off(m)
		if off {
			in.Off[m.ID] = true
		}
		return !off
	}

	for _, m := range slices.Concat(r.modules(&in), r.entries(&in), r.foreign()) {
		if p.Found = append(p.Found, m); wanted(m.Manifest) {
			in.Mods = append(in.Mods, m)
		}
	}
	found := map[string]bool{}
	for _, m := range p.Found {
		found[m.ID()] = true
	}
	in.Refused = slices.DeleteFunc(in.Refused, func(refusal *runtime.Refusal) bool {
		id := plan.IDOf(refusal)
		return in.Off[id] || !found[id] && !wanted(runtime.Manifest{ID: id})
	})
	for id := range c.removed {
		in.Off[id] = true
	}
	p.Off, p.Order = in.Off, in.Order
	return in
}

// stopped returns the ids of the mods that have been tried, and are not running.
func (r *Reconciler) stopped() map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := map[string]bool{}
	for id, m := range r.tried {
		ids[id] = m == nil || m.Stopped()
	}
	return ids
}

// modules returns the gameplay modules that could be read, and adds the refusals of the rest.
func (r *Reconciler) modules(in *plan.Input) (mods []plan.Mod) {
	for _, id := range slices.Sorted(maps.Keys(r.catalog.modules)) {
		m := r.catalog.modules[id]
		if m.refusal != nil {
			in.Refused = append(in.Refused, m.refusal)
			continue
		}
		mod := plan.Mod{
			Manifest: m.source.Manifest(), Stamp: m.stamp, Features: []string{},
			Extensions: append(slices.Clip(r.extensions(id)), coremodule.Adapter{}),
			Read:       func(runtime.Limits) (*runtime.Source, error) { return m.source, nil },
		}
		if i := slices.IndexFunc(r.config.Modules, func(f File) bool { return f.ID == id }); i >= 0 {
			mod.Path = r.config.Modules[i].Path
		} else if running, ok := r.planner.Last(id); ok {
			mod.Form, mod.Path = running.Form, running.Path // it is a new build of that
		}
		if l := r.config.Lock; l != nil {
			if _, named := l.Get(id); named {
				mod = mod.Under(*l)
			}
		}
		mods = append(mods, mod)
	}
	return mods
}

// entries returns one mod for each id that was found, and adds the refusals of the rest.
func (r *Reconciler) entries(in *plan.Input) (mods []plan.Mod) {
	c := r.catalog
	free, locked := packages.Found{Refused: slices.Clone(c.found.Refused)}, packages.Found{}
	own := map[string]bool{}
	isOwn := func(e packages.Entry) bool { return r.config.Own != nil && r.config.Own(e) }
	for _, e := range r.config.Entries {
		own[e.Manifest.ID] = own[e.Manifest.ID] || isOwn(e)
	}
	for _, e := range c.found.Entries {
		id := e.Manifest.ID
		m, a, isFree := c.modules[id], c.adopted[id], r.config.Lock == nil || r.config.Exempt(e)
		switch {
		case m != nil && m.offered, slices.Contains(a.passedOver, placeOf(e)) && c.stamps[a.picked] != 0:
		case m != nil || a.foreign != nil || isFree && own[id] && !isOwn(e):
			refusal := packages.RefusedDuplicate.Because("has the same id as one of the game's own")
			refusal.ID, refusal.Folder = id, e.Path
			free.Refused = append(free.Refused, refusal)
		case isFree:
			free.Entries = append(free.Entries, a.apply(e))
		default:
			locked.Entries = append(locked.Entries, e)
		}
	}
	entries, copies := free.Distinct(r.limits)
	in.Refused = slices.Concat(in.Refused, free.Refused, copies)
	for _, e := range entries {
		mods = append(mods, r.planned(e))
	}
	if r.config.Lock == nil {
		return mods
	}

	elsewhere, taken := names(free), names(packages.Found{Entries: entries})
	locked = inner.Of(&locked).Locked(locked, *r.config.Lock, r.limits)
	for _, e := range locked.Entries {
		if !taken[e.Manifest.ID] {
			mods = append(mods, r.planned(e).Under(*r.config.Lock))
		}
	}
	for _, refusal := range locked.Refused {
		id := refusal.ID
		if refusal.Kind != packages.RefusedMissing || !elsewhere[id] && c.modules[id] == nil && c.adopted[id].foreign == nil {
			in.Refused = append(in.Refused, refusal)
		}
	}
	return mods
}

// foreign returns the mods that the game started from elsewhere, unless it has offered new builds.
func (r *Reconciler) foreign() (mods []plan.Mod) {
	for id, a := range r.catalog.adopted {
		if a.foreign != nil && r.catalog.modules[id] == nil {
			mods = append(mods, *a.foreign)
		}
	}
	return mods
}

// extensions returns those to load a mod with: the same as before, if the game has loaded it.
func (r *Reconciler) extensions(id string) []runtime.Extension {
	if a, adopted := r.catalog.adopted[id]; adopted {
		return a.extensions
	}
	return r.config.Extensions(id)
}

func (r *Reconciler) planned(e packages.Entry) plan.Mod {
	return plan.Mod{
		Manifest: e.Manifest, Needs: e.Needs, Form: string(e.Form), Path: e.Path, Features: e.Features, Providers: e.Providers, Pin: e.Pin,
		Read: r.catalog.reader(e), Stamp: r.catalog.stamps[placeOf(e)], Extensions: r.extensions(e.Manifest.ID),
	}
}
