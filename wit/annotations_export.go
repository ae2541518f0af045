package wit

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// This file checks @start and @event, which say when the game calls an export, and the exports that pfx calls.

// marked returns d's annotation of that name.
func (d *Decl) marked(name string) (schema.Annotation, bool) {
	text, ok := schema.Meta{Annotations: d.Annotations()}.Annotation(name)
	return schema.Annotation{Name: name, Text: text}, ok
}

func misplaced(d *Decl, a schema.Annotation) {
	fail(d.find(a), "`@%s` belongs on %s. If it is only prose, put it in backquotes", a.Name, homes[a.Name])
}

var homes = map[string]string{
	"start": "an exported function", "event": "an exported function or interface",
	"default": "a record's field or a parameter", "fallback": "a case of an enum or a variant",
}

// notExported refuses both annotations on d.
func (c *annotationChecker) notExported(d *Decl) {
	for _, name := range annotation.ExportNames {
		if a, ok := d.marked(name); ok {
			misplaced(d, a)
		}
	}
}

// importedOnly refuses both annotations in an interface, or only warns if they may
// be there for another world.
func (c *annotationChecker) importedOnly(in *Interface) {
	exports := func(w *World) bool {
		return slices.ContainsFunc(w.Exports, func(item *WorldItem) bool { return item.Interface == in })
	}
	for _, d := range in.callDecls() {
		for _, name := range annotation.ExportNames {
			switch a, ok := d.marked(name); {
			case !ok:
			case in.Package.Worlds == nil || slices.ContainsFunc(in.Package.Worlds, exports):
				c.Warnings = append(c.Warnings, errorf(d.find(a), "`@%s` does nothing in world `%s`, which only imports this interface", name, c.source.Name))
			default:
				fail(d.find(a), "`@%s` belongs on an export, but world `%s` only imports this interface", name, c.source.Name)
			}
		}
	}
}

func (c *annotationChecker) exportedInterface(item *WorldItem) {
	in := item.Interface
	for _, d := range []*Decl{&item.Decl, &in.Decl} {
		if a, ok := d.marked("start"); ok {
			misplaced(d, a)
		}
	}
	_, ofEvents := c.Interface(in, Export).Annotation("event")
	for _, t := range in.Types {
		if c.notExported(&t.Decl); ofEvents && t.Kind == Resource {
			fail(t.Pos, "an interface that is marked `@event` cannot have a resource; mark only the functions that are events")
		}
	}
	for _, f := range in.Funcs {
		c.export(f)
	}
}

// export checks an exported function.
func (c *annotationChecker) export(f *Func) {
	lowered := c.Func(f, Export)
	_, event := lowered.Annotation("event")
	if a, ok := f.marked("start"); ok {
		switch at := f.find(a); {
		case event:
			fail(at, "`%s` is an event, so it cannot be marked `@start`", f.Name)
		case f.Resource != nil:
			fail(at, "`@start` does not belong on a resource's function")
		case len(f.Params) > 0 || f.Result != nil:
			fail(at, "a function that is marked `@start` must have no parameters and no result, but this is `%s`", lowered)
		case c.start != nil:
			fail(at, "only one export may be marked `@start`, and `%s` is too, at %s", c.start.Name, c.start.Pos)
		}
		c.start = f
	}
	if event {
		checkEvent(f, lowered)
	}
}

// callers has the interface through which a mod asks pfx to call each of these exports.
var callers = map[*schema.Func]string{builtin.OnTimer: "timers", builtin.OnSetting: "settings"}

// handler checks the type of an export of the world's own, if pfx calls one of that name.
func (c *annotationChecker) handler(f *Func) {
	i := slices.IndexFunc(builtin.All, func(h *schema.Func) bool { return h.Name == f.Name })
	if i < 0 || new(functype.Comparer).Funcs(builtin.All[i], c.Func(f, Export)) {
		return
	}
	want := builtin.All[i]
	isCaller := func(item *WorldItem) bool {
		return item.Interface != nil && item.Interface.Package.Builtin() && item.Interface.Name == callers[want]
	}
	switch {
	case want == builtin.Save || want == builtin.Restore:
		c.Warnings = append(c.Warnings, errorf(f.Pos, "a mod's state cannot be kept, since pfx needs `%s` for that; give this export another name", want))
	case slices.ContainsFunc(c.source.Imports, isCaller):
		fail(f.Pos, "pfx calls `%s` in a world that imports `%s/%s`; give this export that type, or another name", want, builtinPackage, callers[want])
	}
}

func checkEvent(f *Func, lowered *schema.Func) {
	at := f.Pos // where it is an event by its interface
	if a, ok := f.marked("event"); ok {
		at = f.find(a)
	}
	switch result := lowered.Result; {
	case f.Resource != nil:
		fail(at, "`@event` does not belong on a resource's function")
	case functype.Mentions(lowered, layout.Handles):
		fail(at, "the event `%s` carries a resource, which cannot go to many mods; pass a number that stands for it", f.Name)
	case result == nil:
	case len(f.Params) == 0:
		fail(at, "the event `%s` has no parameter to filter, so it must have no result", f.Name)
	case result.Kind() != schema.KindOption || !sameType(result.Elem(), lowered.Params[0].Type):
		fail(at, "the event `%s` must have no result, or else `option<%s>` to filter its first parameter, but it has `%s`",
			f.Name, lowered.Params[0].Type, result)
	}
}

// sameType tells two records apart by name, where a component does not.
func sameType(a, b *schema.Type) bool {
	return a.Name() == b.Name() && new(functype.Comparer).Types(a, b)
}
