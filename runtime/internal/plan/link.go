package plan

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// link defines each interface that the mod imports from a dependency. The rest
// are for the host to supply or refuse.
func (t *terms) link(c *runtime.Candidate) error {
	var linked []*schema.Interface
	var scale scale
	for _, wanted := range c.World.Imports {
		if t.reserved(wanted.Name) || schema.FindInterface(c.API.Imports, wanted.Name) != nil {
			continue
		}
		if len(linked) == maxShared {
			return runtime.RefusedTooLarge.Because("imports too many interfaces from other mods: the limit is %d", maxShared)
		}
		i, err := t.linkInterface(c, wanted, &scale)
		if err != nil {
			return err
		}
		linked = append(linked, i)
	}
	if t.height > inner.MaxNesting {
		// The call that went too deep would stop a mod far down the chain.
		return runtime.RefusedTooLarge.Because("calls through a chain of %d dependencies, but the limit is %d", t.height, inner.MaxNesting)
	}
	c.API.Imports = append(c.API.Imports, linked...)
	return nil
}

func (t *terms) linkInterface(c *runtime.Candidate, wanted *schema.Interface, scale *scale) (*schema.Interface, error) {
	linked := &schema.Interface{Name: wanted.Name}
	hasResources := slices.ContainsFunc(wanted.Funcs, passesResources) ||
		slices.ContainsFunc(wanted.Types, func(def schema.TypeDef) bool { return def.Resource != nil })
	if len(wanted.Funcs) == 0 && !hasResources {
		return linked, nil // WIT imports an interface whose types another uses
	}
	from, offered, err := t.exporter(c.API, wanted.Name)
	switch {
	case err != nil:
		return nil, err
	case t.local && !from.local:
		return nil, runtime.RefusedImport.Because("is local, so it cannot call %s in `%s`, which peers share", text.Quote(wanted.Name), from.id)
	case hasResources:
		return nil, runtime.RefusedImport.Because("imports %s from `%s`, but that interface has resources, and only plain values pass between mods; use a number for a handle",
			text.Quote(wanted.Name), from.id)
	}

	bridges := new(canon.BridgeMaker)
	for _, f := range wanted.Funcs {
		name, theirs := text.Quote(wanted.Qualify(f.Name)), offered.Func(f.Name)
		switch {
		case theirs == nil:
			return nil, runtime.RefusedImport.Because("imports %s, which version %s of `%s` does not export", name, from.version, from.id)
		case !scale.allows(f) || !scale.allows(theirs):
			return nil, runtime.RefusedTooLarge.Because("imports %s, whose types are too intricate to pass between mods: %s", name, scaleRule)
		}
		r := &route{id: from.id, iface: wanted.Name, fn: f}
		if _, err := r.aim(from, offered, theirs, bridges); err != nil {
			return nil, runtime.RefusedType.Because("imports %s with the wrong type, which differs in version %s of `%s`: %v", name, from.version, from.id, err)
		}
		linked.Funcs = append(linked.Funcs, f)
		c.Linker.Func(f, r.call)
	}
	if !slices.Contains(inner.Of(c).Calls, from.id) {
		inner.Of(c).Calls = append(inner.Of(c).Calls, from.id)
	}
	inner.Of(c).Sync = fmt.Appendf(inner.Of(c).Sync, "%s from %s\n", wanted.Name, from.id)
	t.height = max(t.height, from.height+1)
	return linked, nil
}

// exporter returns the one dependency that exports an interface.
func (t *terms) exporter(api runtime.API, name string) (from *terms, offered *schema.Interface, _ error) {
	var hint string
	for _, d := range t.dependencies {
		i := schema.FindInterface(d.offers, name)
		switch near := slices.IndexFunc(d.offers, func(i *schema.Interface) bool { return unversioned(i.Name) == unversioned(name) }); {
		case i != nil && from != nil:
			return nil, nil, runtime.RefusedImport.Because("imports %s, which both `%s` and `%s` export; it must depend on only one of them",
				text.Quote(name), from.id, d.id)
		case i != nil:
			from, offered = d, i
		case near >= 0:
			hint = fmt.Sprintf("; `%s` has %s", d.id, text.Quote(d.offers[near].Name))
		}
	}
	if from != nil {
		return from, offered, nil
	}
	if len(t.absent) > 0 && hint == "" {
		hint = fmt.Sprintf("; it cannot import from %s, which it calls optional and is going without", text.List(t.absent))
	}
	if t.declares {
		hint = ", nor any of its dependencies" + hint
	}
	r := runtime.RefusedImport.Because("imports %s, which the game's `%s` API does not offer%s", text.Quote(name), api.Name, hint)
	r.Err = unoffered(name)
	return nil, nil, r
}
