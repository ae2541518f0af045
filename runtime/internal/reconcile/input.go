package reconcile

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/coremodule"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// input returns what the next plan is to be made from, and tells p what was found.
func (r *Reconciler) input(p *Plan) plan.Input {
	c := r.catalog
	in := plan.Input{Off: map[string]bool{}, Running: r.pinned}
	for _, f := range r.config.Modules {
		in.Order = append(in.Order, f.ID)
	}
	in.Order = append(in.Order, r.wishes.Order...)
	in.Keep = func(m plan.Mod) bool {
		_, leaving := c.leaving[m.ID()]
		return leaving || c.modules[m.ID()] != nil || c.adopted[m.ID()].foreign
	}
	wanted := func(m runtime.Manifest) bool {
		off := c.removed[m.ID] || r.wishes.Off != nil && r.wishes.Off(m)
		if off {
			in.Off[m.ID] = true
		}
		return !off
	}

	for _, m := range slices.Concat(r.modules(&in), r.entries(&in)) {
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
			Extensions: append(slices.Clip(r.config.Extensions(id)), coremodule.Adapter{}),
			Read:       func(runtime.Limits) (*runtime.Source, error) { return m.source, nil },
		}
		if i := slices.IndexFunc(r.config.Modules, func(f File) bool { return f.ID == id }); i >= 0 {
			mod.Path = r.config.Modules[i].Path
		} else if running, ok := r.planner.Last(id); ok {
			mod.Form, mod.Path = running.Form, running.Path // it is a new build of that
		}
		mods = append(mods, mod)
	}
	return mods
}

// entries returns one mod for each id that was found, and adds the refusals of the rest.
func (r *Reconciler) entries(in *plan.Input) (mods []plan.Mod) {
	c := r.catalog
	free, locked := packages.Found{Refused: slices.Clone(c.found.Refused)}, packages.Found{}
	for _, e := range c.found.Entries {
		id := e.Manifest.ID
		switch m := c.modules[id]; {
		case m != nil && m.offered:
		case m != nil || c.adopted[id].foreign:
			refusal := packages.RefusedDuplicate.Because("has the same id as one of the game's own")
			refusal.ID, refusal.Folder = id, e.Path
			free.Refused = append(free.Refused, refusal)
		case r.config.Lock == nil || r.config.Exempt(e):
			free.Entries = append(free.Entries, c.adopted[id].apply(e))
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

	elsewhere := names(free)
	locked = locked.Locked(*r.config.Lock, r.limits)
	for _, e := range locked.Entries {
		if !slices.ContainsFunc(entries, func(other packages.Entry) bool { return other.Manifest.ID == e.Manifest.ID }) {
			mods = append(mods, r.planned(e).Under(*r.config.Lock))
		}
	}
	for _, refusal := range locked.Refused {
		if refusal.Kind != packages.RefusedMissing || !elsewhere[refusal.ID] && c.modules[refusal.ID] == nil {
			in.Refused = append(in.Refused, refusal)
		}
	}
	return mods
}

func (r *Reconciler) planned(e packages.Entry) plan.Mod {
	return plan.Mod{
		Manifest: e.Manifest, Needs: e.Needs, Form: string(e.Form), Path: e.Path, Features: e.Features, Providers: e.Providers, Pin: e.Pin,
		Read: e.Read, Stamp: r.catalog.stamps[placeOf(e)], Extensions: r.config.Extensions(e.Manifest.ID),
	}
}
