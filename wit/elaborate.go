package wit

import (
	"cmp"
	"slices"
)

// An elaborator adds to a world the interfaces that its items use, and puts every
// item after those that it needs.
type elaborator struct {
	*resolver
	world  *World
	stated [2]itemList
	done   [2]itemList
	// needed holds the interfaces that an export uses and the world does not
	// export, and all that those use in turn.
	needed map[*Interface]bool
}

func (r *resolver) elaborate(w *World, stated [2]itemList) (imports, exports []*WorldItem) {
	e := &elaborator{resolver: r, world: w, stated: stated, needed: map[*Interface]bool{}}
	for _, item := range sortImports(stated[Import].items) {
		switch {
		case item.Interface != nil:
			e.addImport(item, item.Gate)
			continue
		case item.Type != nil && item.Type.isUsed():
			e.addImport(e.itemFor(item.Type.Elem.Interface, Import, item), item.Gate)
		}
		e.done[Import].add(item)
	}
	for _, item := range stated[Export].items {
		if item.Func != nil {
			e.done[Export].add(item)
		}
	}
	for _, item := range stated[Export].items {
		if item.Interface != nil {
			e.addExport(item, item.Gate)
		}
	}
	return sortImports(e.done[Import].items), e.done[Export].items
}

func sortImports(items []*WorldItem) []*WorldItem {
	rank := func(item *WorldItem) int {
		switch {
		case item.Interface != nil:
			return 0
		case item.Type != nil && item.Type.isUsed():
			return 1
		case item.Type != nil:
			return 2
		case item.Func.Kind == Freestanding:
			return 3
		}
		return 4
	}
	slices.SortStableFunc(items, func(a, b *WorldItem) int { return cmp.Compare(rank(a), rank(b)) })
	return items
}

// itemFor returns the item for an interface that user needs. If the world states it
// further on, its annotations and its version are brought forward with it.
func (e *elaborator) itemFor(iface *Interface, side Side, user *WorldItem) *WorldItem {
	e.spend(1, e.world.Pos)
	id := iface.ID()
	if item := e.done[side].byName[id]; item != nil {
		return item
	}
	item := &WorldItem{Decl: Decl{Name: id, Pos: user.Pos}, Interface: iface}
	if stated := e.stated[side].byName[id]; stated != nil {
		item.Pos, item.since, item.notes = stated.Pos, stated.since, stated.notes
		if stated.Docs != "" {
			item.notes = append([]string{stated.Docs}, stated.notes...)
		}
	}
	return item
}

// addImport imports an interface after those that it uses. As in the other WIT
// tools, each takes the gate of the first item that needs it.
func (e *elaborator) addImport(item *WorldItem, gate Gate) {
	if e.done[Import].byName[item.Name] != nil {
		return
	}
	for _, used := range item.Interface.Uses {
		e.addImport(e.itemFor(used, Import, item), gate)
	}
	item.Gate = gate
	e.done[Import].add(item)
}

func (e *elaborator) addExport(item *WorldItem, gate Gate) {
	if e.done[Export].byName[item.Name] != nil {
		return
	}
	for _, used := range item.Interface.Uses {
		if e.stated[Export].byName[used.ID()] != nil {
			e.addExport(e.itemFor(used, Export, item), gate)
		} else {
			e.importForExport(used, item, gate)
		}
	}
	item.Gate = gate
	e.done[Export].add(item)
}

// importForExport imports an interface that an export needs. An import cannot use
// an export, so nothing beneath it may be exported: the export would see two
// copies of the same types.
func (e *elaborator) importForExport(iface *Interface, export *WorldItem, gate Gate) {
	item := e.itemFor(iface, Import, export)
	if e.needed[iface] {
		return
	}
	e.needed[iface] = true
	for _, used := range iface.Uses {
		if e.stated[Export].byName[used.ID()] != nil {
			fail(e.world.Pos, "export `%s` needs the import `%s`, which uses `%s`, which world `%s` exports; export `%[2]s` too",
				export.Name, iface.ID(), used.ID(), e.world.Name)
		}
		e.importForExport(used, export, gate)
	}
	if e.done[Import].byName[item.Name] == nil {
		item.Gate = gate
		e.done[Import].add(item)
	}
}
