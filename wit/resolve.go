package wit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
)

// A resolver turns syntax into a model.
//
// It resolves the items whose feature is off too, so that their names are checked
// and a mention of one can be explained, and then leaves them out of their owners.
type resolver struct {
	opts     Options
	units    map[PackageName]*unit
	packages []*Package // resolved so far
	scopes   map[*Interface]*scope
	copied   int // see spend
}

// A unit is a package on its way from syntax to model.
type unit struct {
	*Package
	blocks   []*block
	symbols  map[string]*symbol
	resolved bool
	entered  bool // by a dependency that is still being resolved
}

func newResolver(opts Options) *resolver {
	return &resolver{opts: opts, units: map[PackageName]*unit{}, scopes: map[*Interface]*scope{}}
}

// newUnit joins the blocks of one package.
func newUnit(blocks ...*block) *unit {
	u := &unit{Package: &Package{}, blocks: blocks, symbols: map[string]*symbol{}}
	var docsPos Pos
	for _, b := range blocks {
		switch {
		case b.name == PackageName{}:
			continue
		case u.Name == "":
			u.PackageName, u.Pos = b.name, b.pos
		case u.PackageName != b.name:
			fail(b.pos, "this file is in package `%s`, but %s says `%s`; a folder holds one package, and others go in `deps/`",
				b.name, u.Pos, u.PackageName)
		}
		if b.docsPos != (Pos{}) {
			if docsPos != (Pos{}) {
				fail(b.docsPos, "only one file may have a comment before `package`, and %s has one too", docsPos)
			}
			u.Docs, docsPos = b.docs, b.docsPos
		}
	}
	if u.Name == "" {
		fail(blocks[0].pos, "this package has no name; start a file with a line such as `package my-game:play@0.1.0;`")
	}
	return u
}

func (r *resolver) add(u *unit) {
	if first := r.units[u.PackageName]; first != nil {
		fail(u.Pos, "duplicate package `%s`; the other is at %s", u.PackageName, first.Pos)
	}
	r.units[u.PackageName] = u
}

// resolveAll resolves every package, in an order that depends only on their contents.
func (r *resolver) resolveAll() {
	for _, u := range slices.SortedFunc(maps.Values(r.units), func(a, b *unit) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name),
			compareVersions(a.Version, b.Version), strings.Compare(a.Version, b.Version))
	}) {
		r.resolvePackage(u)
	}
}

func (r *resolver) resolvePackage(u *unit) {
	if u.resolved {
		return
	}
	symbols := u.declare()
	for _, b := range u.blocks {
		for _, it := range b.items {
			it.eachPath(func(p path, _ itemKind) {
				if p.foreign() {
					r.resolveDependency(u, p)
				}
			})
			if it.kind == useItem && it.path.foreign() {
				r.require(r.lookup(nil, it.path, interfaceItem), it.path)
			}
		}
	}
	for _, sym := range symbols {
		if sym.kind == interfaceItem {
			sym.iface = r.resolveInterface(sym.file, sym.item, true)
			if r.enabled(sym.Gate) {
				u.Interfaces = append(u.Interfaces, sym.iface)
			}
		} else {
			sym.world = r.resolveWorld(sym.file, sym.item)
			if r.enabled(sym.Gate) {
				u.Worlds = append(u.Worlds, sym.world)
			}
		}
	}
	u.resolved = true
	r.packages = append(r.packages, u.Package)
}

func (r *resolver) resolveDependency(of *unit, p path) {
	dep := r.dependency(p)
	switch {
	case dep == of:
		fail(p.start, "package `%s` cannot depend on itself; write just `%s`", p.pkg, p.name)
	case dep.entered:
		fail(p.start, "package `%s` depends on itself, by way of `%s`", p.pkg, of.PackageName)
	}
	dep.entered = true
	r.resolvePackage(dep)
	dep.entered = false
}

// dependency returns the package that a foreign path leads into.
func (r *resolver) dependency(p path) *unit {
	if r.units[p.pkg] == nil && p.pkg.Unversioned() == builtinPackage {
		if own := builtinUnit(); r.units[own.PackageName] == nil {
			r.add(own)
		}
	}
	if u := r.units[p.pkg]; u != nil {
		return u
	}
	var all, versions []string
	for name := range r.units {
		if all = append(all, name.String()); name.Unversioned() == p.pkg.Unversioned() {
			versions = append(versions, name.Qualify(p.name))
		}
	}
	hint := cmp.Or(spell.DidYouMean(p.pkg.String(), all), "; put its WIT in `deps/`, and load the folder that holds `deps/`")
	if slices.Sort(versions); versions != nil {
		hint = "; did you mean " + oneOf(versions) + "?"
	}
	panic(errorf(p.start, "unknown package `%s`%s", p.pkg, hint))
}

// lookup returns the interface or world that an expanded path names.
func (r *resolver) lookup(in *file, p path, want itemKind) *symbol {
	if !p.foreign() {
		return in.find(p) // declare has checked its kind
	}
	symbols := r.units[p.pkg].symbols
	sym := symbols[p.name]
	if sym == nil {
		fail(p.pos, "package `%s` does not have %s named `%s`%s", p.pkg, symbolKinds[want], p.name, spell.DidYouMean(p.name, slices.Collect(maps.Keys(symbols))))
	}
	sym.mustBe(want, p)
	return sym
}

// require refuses a mention of an interface or world whose feature is off.
func (r *resolver) require(sym *symbol, at path) { r.requireEnabled(&sym.Decl, at.pos) }

func (r *resolver) requireEnabled(d *Decl, at Pos) {
	if !r.enabled(d.Gate) {
		fail(at, "this needs `%s`, which is `@unstable`; gate this too, or turn on the feature `%s`", d.Name, d.Gate.Feature)
	}
}

func (r *resolver) enabled(g Gate) bool {
	return g.Feature == "" || r.opts.AllFeatures || slices.Contains(r.opts.Features, g.Feature)
}

// admit checks the gate of an item in pkg, and reports whether the item is on.
func (r *resolver) admit(pkg *Package, g Gate, at Pos) bool {
	switch {
	case g.Since == "":
	case pkg.Version == "":
		fail(at, "`@since` needs a package with a version, such as `%s@%s`", pkg.PackageName, g.Since)
	case compareVersions(g.Since, pkg.Version) > 0:
		fail(at, "this is `@since` %s, but package `%s` is only at %s", g.Since, pkg.Unversioned(), pkg.Version)
	}
	return r.enabled(g)
}
