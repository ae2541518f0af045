package component

// A direction is a set of the two ways across a component's boundary.
type direction uint8

const (
	inward direction = 1 << iota
	outward
)

func (dir direction) String() string {
	if dir == inward {
		return "import"
	}
	return "export"
}

// checkVisible checks that an import or export mentions only types that have
// names outside the scope, and records the names that it gives. An export may
// use the names of imports, but not the other way round.
func (d *decoder) checkVisible(s *scope, dir direction, name string, e entity) {
	d.spend(1)
	var hidden *typ
	switch e.sort {
	case sortInstance:
		for _, export := range e.typ.signature.exports.items {
			d.checkVisible(s, dir, name, export)
		}
	case sortFunc:
		hidden = d.hiddenPart(s, dir, e.typ)
	case sortType:
		if hidden = d.hiddenPart(s, dir, e.typ); dir == inward && s.visible[e.bound] == outward {
			hidden = e.bound
		}
		d.spend(costEntry)
		s.visible[e.typ] |= dir | outward
	}
	if hidden != nil {
		where := "imported or exported"
		if dir == inward {
			where = "imported"
		}
		d.fail(ruleVisibility, "%s %s mentions a type (%s) that has not been %s", dir, quote(name), hidden.describe(), where)
	}
}

// hiddenPart returns a type inside t that lacks the name it needs, or nil.
func (d *decoder) hiddenPart(s *scope, dir direction, t *typ) *typ {
	if t.class == classInstance {
		return d.hiddenExport(s, dir, t.signature)
	}
	d.spend(len(t.fields))
	for _, f := range t.fields {
		switch {
		case f.typ == nil:
		case !f.typ.nominal():
			if hidden := d.hiddenPart(s, dir, f.typ); hidden != nil {
				return hidden
			}
		case s.visible[f.typ]&dir == 0:
			return f.typ
		}
	}
	return nil
}

// hiddenExport is hiddenPart for an instance type, whose names hold only inside it.
func (d *decoder) hiddenExport(s *scope, dir direction, sig *signature) *typ {
	var lent []*typ
	for _, e := range sig.exports.items {
		d.spend(1)
		if hidden := d.hiddenPart(s, dir, e.typ); hidden != nil {
			return hidden
		}
		if e.sort == sortType && s.visible[e.typ]&dir == 0 {
			d.spend(costEntry)
			s.visible[e.typ] |= dir
			lent = append(lent, e.typ)
		}
	}
	for _, t := range lent {
		s.visible[t] &^= dir
	}
	return nil
}

// eachResource calls f for the resources in t, passing over the types in seen
// and adding to them.
func (d *decoder) eachResource(t *typ, seen map[*typ]bool, f func(*resource)) {
	d.spend(1)
	if t == nil || !t.resources || seen[t] {
		return
	}
	d.spend(costEntry)
	seen[t] = true
	if t.resource != nil {
		f(t.resource)
	}
	for _, part := range t.fields {
		d.eachResource(part.typ, seen, f)
	}
	if sig := t.signature; sig != nil {
		for _, e := range sig.imports.items {
			d.eachResource(e.typ, seen, f)
		}
		for _, e := range sig.exports.items {
			d.eachResource(e.typ, seen, f)
		}
	}
}

// checkNoLocalResources checks that an import does not depend on a resource
// that exists only once the scope has been instantiated.
func (d *decoder) checkNoLocalResources(s *scope, name string, e entity) {
	d.eachResource(e.typ, s.importable, func(r *resource) {
		if r.scope == s && r.from != imported {
			d.fail(ruleVisibility, "import %s mentions a resource that its own component defines", quote(name))
		}
	})
}

// checkNoFreeResources checks a type that an outer alias takes into another
// component. It may have only the resources that it introduces itself.
func (d *decoder) checkNoFreeResources(t *typ) {
	d.eachResource(t, d.selfContained, func(r *resource) {
		if !r.scope.closed {
			d.fail(ruleVisibility, "an outer alias cannot take a type that mentions a resource out of its component")
		}
	})
}

// madeResources returns the resources that the exports of s introduce, and
// checks that they mention no others of its own.
func (d *decoder) madeResources(s *scope) []*resource {
	var made []*resource
	exported := map[*resource]bool{}
	local := func(r *resource) bool { return r.scope == s && r.from != imported && !exported[r] }
	var collect func(exports []entity)
	collect = func(exports []entity) {
		d.spend(len(exports))
		for _, e := range exports {
			switch {
			case e.sort == sortInstance && e.typ.resources:
				collect(e.typ.signature.exports.items)
			case e.isResource() && local(e.typ.resource):
				d.spend(costEntry)
				exported[e.typ.resource] = true
				made = append(made, e.typ.resource)
			}
		}
	}
	collect(s.exports.entities.items)
	if s.kind == componentScope {
		seen := map[*typ]bool{}
		for name, e := range s.exports.entities.all() {
			d.eachResource(e.typ, seen, func(r *resource) {
				if local(r) {
					d.fail(ruleVisibility, "export %s mentions a resource that its component does not export", quote(name))
				}
			})
		}
	}
	return made
}
