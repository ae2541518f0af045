package wit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/spell"
)

// A symbol is an interface or a world at the top level of a package.
type symbol struct {
	*item
	index int
	file  *file
	iface *Interface
	world *World
}

// A file is the scope of a block's top-level `use`s.
type file struct {
	*unit
	uses map[string]path
}

// declare names the package's interfaces and worlds, and returns them, each after
// those that it mentions.
func (u *unit) declare() []*symbol {
	clear(u.symbols) // a cycle of packages comes back here once before it is caught
	var symbols []*symbol
	files := make([]*file, len(u.blocks))
	for i, b := range u.blocks {
		files[i] = &file{u, map[string]path{}}
		inFile := map[string]*item{}
		for _, it := range b.items {
			first := inFile[it.Name]
			if sym := u.symbols[it.Name]; sym != nil && it.kind != useItem {
				first = sym.item
			}
			if first != nil {
				failClash("name", it.ident(), first.ident())
			}
			if inFile[it.Name] = it; it.kind == useItem {
				files[i].uses[it.Name] = it.path
				continue
			}
			u.symbols[it.Name] = &symbol{item: it, file: files[i]}
			symbols = append(symbols, u.symbols[it.Name])
		}
	}
	for i, b := range u.blocks {
		for _, it := range b.items {
			if it.kind == useItem && !it.path.foreign() {
				files[i].find(it.path)
			}
		}
	}

	// With interfaces first, the order of worlds depends only on their includes.
	slices.SortStableFunc(symbols, func(a, b *symbol) int { return cmp.Compare(a.kind, b.kind) })
	for i, sym := range symbols {
		sym.index = i
	}
	edges := make([][]edge, len(symbols))
	for i, sym := range symbols {
		sym.eachPath(func(p path, want itemKind) {
			if p = sym.file.expand(p); !p.foreign() {
				to := sym.file.find(p)
				to.mustBe(want, p)
				if to.file == sym.file {
					p.pos = to.Pos
				}
				edges[i] = append(edges[i], edge{to.index, p.pos})
			}
		})
	}
	order, cycle := dependencyOrder(edges)
	if cycle != nil {
		fail(cycle.pos, "`%s` depends on itself", symbols[cycle.to].Name)
	}
	sorted := make([]*symbol, len(order))
	for i, index := range order {
		sorted[i] = symbols[index]
	}
	return sorted
}

// expand replaces a name that a top-level `use` gave with the path that it stands for.
func (f *file) expand(p path) path {
	if used, ok := f.uses[p.name]; ok && !p.foreign() {
		p.name, p.pkg = used.name, used.pkg
	}
	return p
}

// find returns the interface or world that an expanded, bare path names.
func (f *file) find(p path) *symbol {
	sym := f.symbols[p.name]
	if sym == nil {
		choices := slices.AppendSeq(slices.Collect(maps.Keys(f.symbols)), maps.Keys(f.uses))
		fail(p.pos, "unknown interface or world `%s`%s", p.name, spell.DidYouMean(p.name, choices))
	}
	return sym
}

var symbolKinds = map[itemKind]string{interfaceItem: "an interface", worldItem: "a world"}

func (s *symbol) mustBe(want itemKind, at path) {
	if s.kind != want {
		fail(at.pos, "`%s` is %s, not %s", at, symbolKinds[s.kind], symbolKinds[want])
	}
}
