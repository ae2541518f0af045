package component

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A mismatch says how one type fails to be a subtype of another.
type mismatch struct {
	path []string // innermost first
	what string
}

func differ(format string, args ...any) *mismatch {
	return &mismatch{what: fmt.Sprintf(format, args...)}
}

// in adds a step to the path of m, unless m is nil.
func (m *mismatch) in(what, name string) *mismatch {
	if m != nil {
		m.path = append(m.path, what+" "+quote(name))
	}
	return m
}

func (m *mismatch) String() string {
	const keep = 3
	path := slices.Clone(m.path)
	if len(path) > 2*keep {
		path = slices.Replace(path, keep, len(path)-keep, "…")
	}
	if len(path) == 0 {
		return m.what
	}
	slices.Reverse(path)
	return "in " + strings.Join(path, ", ") + ": " + m.what
}

// match checks that have supplies everything in want. The resources in open are
// introduced by want, and s learns which of have's each of them is. Unless it
// is nil, renames learns the same of the aliases that want introduces.
func (d *decoder) match(what string, have, want *table[entity], open []*resource, s *substitution, renames map[*typ]*typ) *mismatch {
	if len(open) > 0 || renames != nil {
		d.spend(costObject + costEntry*len(open))
		unknown := make(map[*resource]bool, len(open))
		for _, r := range open {
			unknown[r] = true
		}
		d.pairTypes(have, want, func(have, want *typ) {
			if unknown[want.resource] {
				delete(unknown, want.resource)
				s.resources[want.resource] = have.resource
			}
			// Other types may be mere subtypes, which cannot stand in for want.
			if renames != nil && (want.class == classValue || want.class == classResource) {
				d.spend(costEntry)
				renames[want] = have
			}
		})
	}
	for name, wanted := range want.all() {
		got, ok := have.get(d.budget, name)
		if !ok {
			return differ("%s %s is missing", what, quote(name))
		}
		if m := d.subentity(got, s.entity(wanted)); m != nil {
			return m.in(what, name)
		}
	}
	return nil
}

// pairTypes calls f, in the order of want, with the types of one class that have
// and want hold under the same path of names.
func (d *decoder) pairTypes(have, want *table[entity], f func(have, want *typ)) {
	for name, wanted := range want.all() {
		got, ok := have.get(d.budget, name)
		switch {
		case !ok || got.sort != wanted.sort || got.typ.class != wanted.typ.class:
		case wanted.sort == sortType:
			f(got.typ, wanted.typ)
		case wanted.sort == sortInstance:
			d.pairTypes(&got.typ.signature.exports, &wanted.typ.signature.exports, f)
		}
	}
}

func (d *decoder) subentity(have, want entity) *mismatch {
	if have.sort != want.sort {
		return differ("expected sort %s, found %s", want.sort, have.sort)
	}
	return d.subtype(have.typ, want.typ)
}

// subtype returns nil if have may be used where want is expected.
func (d *decoder) subtype(have, want *typ) *mismatch {
	d.spend(1)
	switch {
	case have == want:
		return nil
	case have == nil || want == nil || have.class != want.class || have.kind != want.kind:
		return differ("expected %s, found %s", want.describe(), have.describe())
	case have.resource != want.resource:
		return differ("the resource types are not the same")
	case have.class == classResource, have.class == classValue && len(have.fields) == 0, d.subtypes[[2]*typ{have, want}]:
		return nil
	}
	d.spend(costEntry)
	d.subtypes[[2]*typ{have, want}] = true // or else decoding ends
	switch have.class {
	case classModule:
		return d.subModule(have.module, want.module)
	case classInstance, classComponent:
		return d.subSignature(have.signature, want.signature)
	case classFunc:
		if m := d.sameFields("parameter", have.params(), want.params()); m != nil {
			return m
		}
		m := d.subtype(have.result(), want.result())
		if m != nil {
			m.path = append(m.path, "the result")
		}
		return m
	}
	return d.sameFields(partName(have.kind), have.fields, want.fields)
}

// partName says what the parts of a value type are called.
func partName(kind schema.Kind) string {
	switch kind {
	case schema.KindVariant, schema.KindEnum, schema.KindResult:
		return "case"
	case schema.KindFlags:
		return "flag"
	}
	return "field"
}

func (d *decoder) sameFields(what string, have, want []field) *mismatch {
	if len(have) != len(want) {
		return differ("the number of %ss is %d, not %d", what, len(have), len(want))
	}
	for i, w := range want {
		d.spend(nameCost(w.name))
		if have[i].name != w.name {
			return differ("expected %s %s, found %s", what, quote(w.name), quote(have[i].name))
		}
		m := d.subtype(have[i].typ, w.typ)
		switch {
		case m != nil && w.name != "":
			return m.in(what, w.name)
		case m != nil:
			return m
		}
	}
	return nil
}

// subSignature checks that have imports no more and exports no less than want.
// Nothing is known of the resources that want is given or that have makes, so
// each gets a fresh one, which is equal to no other.
func (d *decoder) subSignature(have, want *signature) *mismatch {
	inHave, inWant := newSubstitution(d.budget), newSubstitution(d.budget)
	inHave.freshen(have.made, resource{})
	inWant.freshen(want.given, resource{})
	supplied := inWant.table(&want.imports)
	if m := d.match("import", &supplied, &have.imports, have.given, inHave, nil); m != nil {
		return m
	}
	exports := have.exports
	if len(inHave.resources) > 0 {
		exports = inHave.table(&have.exports)
	}
	return d.match("export", &exports, &want.exports, want.made, inWant, nil)
}
