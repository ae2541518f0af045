package component

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// encodingSection is the custom section in which a world gives the version of
// its format and then its string encoding, a byte each.
const (
	encodingSection = "wit-component-encoding"
	encodingVersion = 4
)

// DecodeWorld reads the contents of a core module's "component-type" custom
// section: a component that holds nothing but the type of a world. It also
// returns how the module encodes its strings.
func DecodeWorld(b []byte) (world *schema.World, encoding Encoding, err error) {
	defer catch(&err)
	d := newDecoder(b)
	t, _ := d.readComponent()
	d.offset = 0
	if len(d.encoding) != 2 || d.encoding[0] != encodingVersion || Encoding(d.encoding[1]) > Latin1UTF16 {
		d.fail(ruleEncoding, "a world needs a %s section of version %d", encodingSection, encodingVersion)
	}
	_, wrapper := d.soleExport(t.signature, sortType)
	name, sig := d.soleExport(wrapper, sortComponent)

	world = &schema.World{}
	name, world.Version, _ = strings.Cut(name, "@")
	var qualified bool
	if world.Package, world.Name, qualified = strings.Cut(name, "/"); !qualified {
		d.fail(ruleName, "world %s has no package in its name", quote(name))
	}
	resources := map[*resource]*schema.Resource{}
	w := newWorldBuilder(newConverter(d.budget, func(r *resource) *schema.Resource {
		if resources[r] == nil {
			resources[r] = &schema.Resource{}
		}
		return resources[r]
	}))
	world.Imports, _ = w.side(inward, &sig.imports)
	world.Exports, _ = w.side(outward, &sig.exports)
	return world, Encoding(d.encoding[1]), nil
}

// soleExport unwraps one of the two component types around a world.
func (d *decoder) soleExport(outer *signature, of sort) (string, *signature) {
	items := outer.exports.items
	if len(items) != 1 || items[0].sort != of || items[0].typ.class != classComponent {
		d.fail(ruleDefinition, "not the type of a world: it must export one component type, which exports one component")
	}
	return outer.exports.names[0], items[0].typ.signature
}

// A worldBuilder turns a component's type into interfaces.
type worldBuilder struct {
	converter
	// owners gives the first interface that lists each resource and named type.
	owners map[schema.TypeDef]*schema.Interface
}

func newWorldBuilder(c converter) *worldBuilder {
	return &worldBuilder{c, map[schema.TypeDef]*schema.Interface{}}
}

// A worldSide gathers the imports or the exports of a world.
type worldSide struct {
	*worldBuilder
	dir        direction
	interfaces []*schema.Interface
	own        *schema.Interface // the one with no name
	ownPlaced  bool
}

// side returns the interfaces of one side. It also returns a value for each
// entity, whose functions are those of the interfaces.
func (w *worldBuilder) side(dir direction, entities *table[entity]) ([]*schema.Interface, *table[value]) {
	s := &worldSide{worldBuilder: w, dir: dir, own: &schema.Interface{}}
	values := s.fill(s.own, entities)
	if !s.ownPlaced && len(s.own.Types)+len(s.own.Funcs) > 0 {
		s.interfaces = append(s.interfaces, s.own)
	}
	return s.interfaces, values
}

func (s *worldSide) fill(iface *schema.Interface, entities *table[entity]) *table[value] {
	values := mapTable(s.budget, entities, func(entity) value { return value{} })
	for i, e := range entities.items {
		name := entities.names[i]
		s.offset = int(e.offset)
		switch e.sort {
		case sortFunc:
			f := s.function(name, e.typ)
			iface.Funcs = append(iface.Funcs, f)
			s.spend(costObject)
			values.items[i].fn = &Func{Type: f, Import: iface}
		case sortType:
			values.items[i].resource = s.list(iface, name, e.typ)
		case sortInstance:
			if iface != s.own {
				name = iface.Name + "#" + name
			}
			s.spend(2*costObject + nameCost(name))
			inner := &schema.Interface{Name: name}
			s.interfaces = append(s.interfaces, inner)
			values.items[i].exports = s.fill(inner, &e.typ.signature.exports)
		case sortModule:
			if s.dir == inward {
				s.refuse(featureModuleImports)
			}
		case sortComponent:
			if s.dir == inward {
				s.refuse(featureComponentImports)
			}
			s.refuse(featureComponentExports)
		}
	}
	return &values
}

// list adds a type to an interface, and returns its resource if it is one.
func (s *worldSide) list(iface *schema.Interface, name string, t *typ) *schema.Resource {
	var def schema.TypeDef
	switch t.class {
	case classResource:
		def.Resource = s.concrete(t.resource)
	case classValue:
		def.Type = s.value(t)
	default:
		return nil
	}
	s.spend(2*costEntry + nameCost(name))
	switch owner := s.owners[def]; {
	case !t.nominal():
	case owner == nil:
		s.owners[def] = iface
		if def.Resource != nil {
			def.Resource.Name = name
		}
	case owner == s.own && iface != s.own && !s.ownPlaced:
		// The world's own types usually come from interfaces, and so go last.
		s.interfaces, s.ownPlaced = slices.Insert(s.interfaces, slices.Index(s.interfaces, iface), s.own), true
	}
	def.Name = name
	iface.Types = append(iface.Types, def)
	return def.Resource
}
