package component

import "slices"

// A substitution replaces resources and aliases throughout types. It visits a
// type once however often it occurs, and keeps those that do not change.
type substitution struct {
	*budget
	resources map[*resource]*resource
	types     map[*typ]*typ
	renames   bool // whether it replaces more than resources
}

func newSubstitution(b *budget) *substitution {
	b.spend(costObject)
	return &substitution{budget: b, resources: map[*resource]*resource{}, types: map[*typ]*typ{}}
}

// freshen maps each of old to a new resource like the model, and returns those.
func (s *substitution) freshen(old []*resource, model resource) []*resource {
	s.spend(costEntry * len(old))
	fresh := make([]*resource, len(old))
	for i, r := range old {
		fresh[i] = new(model)
		s.resources[r] = fresh[i]
	}
	return fresh
}

func (s *substitution) entity(e entity) entity {
	e.typ, e.bound = s.typ(e.typ), s.typ(e.bound)
	return e
}

func (s *substitution) table(t *table[entity]) table[entity] {
	return mapTable(s.budget, t, s.entity)
}

func (s *substitution) typ(t *typ) *typ {
	if t == nil || !s.renames && (!t.resources || len(s.resources) == 0) {
		return t
	}
	s.spend(1)
	result, ok := s.types[t]
	if !ok {
		s.spend(costObject)
		result = s.rebuild(t)
		s.types[t] = result
	}
	return result
}

func (s *substitution) rebuild(t *typ) *typ {
	if t.origin != nil {
		if origin := s.typ(t.origin); origin != t.origin {
			return origin.alias(t.name)
		}
		return t
	}
	next, changed := *t, false
	switch t.class {
	case classResource:
		next.resource, changed = s.resources[t.resource]
	case classValue, classFunc:
		s.spend(len(t.fields))
		next.fields = make([]field, len(t.fields))
		for i, f := range t.fields {
			next.fields[i] = field{f.name, s.typ(f.typ)}
			changed = changed || next.fields[i].typ != f.typ
		}
	case classInstance, classComponent:
		old, sig := t.signature, *t.signature
		sig.imports, sig.exports = s.table(&old.imports), s.table(&old.exports)
		changed = !slices.Equal(sig.imports.items, old.imports.items) || !slices.Equal(sig.exports.items, old.exports.items)
		next.signature = &sig
	}
	if !changed {
		return t
	}
	return new(next)
}
