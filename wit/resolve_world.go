package wit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/spell"
)

// maxCopied bounds the items and types that `include` and `use` add to all worlds
// together, which can grow with the square of the text.
const maxCopied = 1 << 20

func (r *resolver) spend(n int, at Pos) {
	if r.copied += n; r.copied > maxCopied {
		fail(at, "the worlds are too large: together they take in more than %d items", maxCopied)
	}
}

// An itemList is one side of a world that is being put together.
type itemList struct {
	items  []*WorldItem
	byName map[string]*WorldItem
}

func (l *itemList) add(item *WorldItem) {
	if l.byName == nil {
		l.byName = map[string]*WorldItem{}
	}
	l.items = append(l.items, item)
	l.byName[item.Name] = item
}

func funcWorldItem(f *Func) *WorldItem {
	item := &WorldItem{Decl: f.Decl, Func: f, since: f.Gate.Since}
	item.Name = f.ComponentName()
	return item
}

func (r *resolver) resolveWorld(in *file, it *item) *World {
	w := &World{Decl: it.Decl, Package: in.Package}
	s := r.newScope(in, &it.Decl, true)
	s.world = w

	var sides [2]itemList
	for _, t := range s.resolveTypes(it.body) {
		sides[Import].add(&WorldItem{Decl: t.Decl, Type: t})
	}
	names := [2]nameSet{Import: s.names, Export: {}}
	for _, member := range it.body {
		switch member.kind {
		case typeItem:
			for _, f := range s.resolveResourceFuncs(member.typ) {
				sides[Import].add(funcWorldItem(f))
			}
		case funcItem, interfaceItem, pathItem:
			item, kept := s.resolveExtern(member)
			if names[member.side].add(member.side.String(), item.ident()); kept {
				sides[member.side].add(item)
			}
		}
	}
	for _, member := range it.body {
		if member.kind == includeItem {
			s.include(member, &sides)
		}
	}
	w.Imports, w.Exports = r.elaborate(w, sides)
	for _, side := range []Side{Import, Export} {
		distinct := nameSet{}
		for _, item := range w.Items(side) {
			distinct.add(side.String(), item.ident())
		}
	}
	return w
}

// resolveExtern resolves an import or an export, and reports whether it is kept.
func (s *scope) resolveExtern(it *item) (*WorldItem, bool) {
	if it.kind == funcItem {
		return funcWorldItem(it.fn), s.resolveFunc(it.fn)
	}
	item := &WorldItem{Decl: it.Decl, since: it.Gate.Since}
	kept := s.keeps(it.Gate, it.Pos)
	if it.kind == interfaceItem {
		item.Interface = s.resolveInterface(s.file, it, s.live)
		item.Interface.Name, item.Interface.ExternalID = "", ""
		return item, kept
	}
	p := s.file.expand(it.path)
	item.Name = cmp.Or(it.Name, cmp.Or(p.pkg, s.file.PackageName).Qualify(p.name))
	if sym := s.resolvePath(p, interfaceItem, kept); kept {
		item.Interface = sym.iface
	}
	return item, kept
}

// resolvePath returns what an import, export or include names. One that is left out
// may name what this version of another package lacks.
func (s *scope) resolvePath(p path, want itemKind, kept bool) *symbol {
	if p.foreign() && !kept {
		return nil
	}
	sym := s.lookup(s.file, p, want)
	if kept {
		s.require(sym, p)
	}
	return sym
}

// include adds the items of another world to sides.
func (s *scope) include(it *item, sides *[2]itemList) {
	kept := s.keeps(it.Gate, it.path.start)
	sym := s.resolvePath(s.file.expand(it.path), worldItem, kept)
	if !kept {
		return
	}
	from := sym.world
	s.world.includeLines = append(s.world.includeLines, &Decl{Docs: it.Docs, notes: it.notes, Pos: it.path.start})
	s.world.Includes = append(s.world.Includes, from)
	c := &copier{resolver: s.resolver, at: it.path.start, to: s.world, renames: checkRenames(it, from), types: map[*Type]*Type{}}
	foreign := from.Package != s.world.Package
	for _, side := range []Side{Import, Export} {
		for _, original := range from.Items(side) {
			item := c.item(original)
			if item.since = later(item.since, from.Gate.Since); foreign {
				item.since = ""
			}
			item.since = later(item.since, it.Gate.Since)
			switch first := sides[side].byName[item.Name]; {
			case first == nil:
				if sides[side].add(item); item.named() {
					mergeGates(item, item, foreign, c.at)
				}
			case item.named():
				mergeGates(first, item, foreign, c.at)
				first.keepAnnotations(&item.Decl)
			default:
				fail(c.at, "world `%s` also has an %s named `%s`; rename it: `include %s with { %[3]s as other-name }`",
					from.Name, side, item.Name, it.path)
			}
		}
	}
}

// named reports whether the item is an interface under its own, full name. Only
// such an item means the same in every world.
func (w *WorldItem) named() bool {
	return w.Interface != nil && w.Interface.Name != "" && !w.implements()
}

func checkRenames(it *item, from *World) map[string]string {
	if it.names == nil {
		return nil
	}
	plain := map[string]bool{}
	for _, item := range slices.Concat(from.Imports, from.Exports) {
		if !item.named() {
			plain[item.Name] = true
		}
	}
	renames := map[string]string{}
	for _, name := range slices.Backward(it.names) { // so that the first wins
		if !plain[name.from.name] {
			hint := cmp.Or(spell.DidYouMean(name.from.name, slices.Collect(maps.Keys(plain))), "; an interface that goes by its full name cannot be renamed")
			fail(it.path.start, "world `%s` has no import or export named `%s`%s", from.Name, name.from.name, hint)
		}
		renames[name.from.name] = name.to.name
	}
	return renames
}

// mergeGates joins an included interface to the item that already stands for it.
func mergeGates(into, from *WorldItem, foreign bool, at Pos) {
	if compareVersions(from.since, into.since) < 0 {
		into.since = from.since
	}
	switch {
	case foreign && from.Gate.Since != "": // another package's versions mean nothing here
		into.Gate = Gate{}
	case into.Gate == Gate{}:
		into.Gate = from.Gate
	case from.Gate != Gate{} && from.Gate != into.Gate:
		fail(at, "this brings in `%s` with other gates than it has at %s", from.Name, into.Pos)
	}
}
