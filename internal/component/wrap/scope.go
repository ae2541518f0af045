package wrap

import (
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// The sections of a component.
const (
	sectionModule       = 1
	sectionCoreInstance = 2
	sectionComponent    = 4
	sectionInstance     = 5
	sectionAlias        = 6
	sectionType         = 7
	sectionCanon        = 8
	sectionImport       = 10
	sectionExport       = 11
)

// A sort names an index space, by its encoding.
type sort string

const (
	sortCoreModule   sort = "\x00\x11"
	sortCoreInstance sort = "\x00\x12"
	sortFunc         sort = "\x01"
	sortType         sort = "\x03"
	sortComponent    sort = "\x04"
	sortInstance     sort = "\x05"
)

func coreSort(kind wasm.ExternKind) sort { return sort([]byte{0, byte(kind)}) }

// A def is the encoding of a definition, or of a part of one.
type def []byte

func (d def) raw(b ...byte) def      { return append(d, b...) }
func (d def) u32(v uint32) def       { return wasm.AppendU32(d, v) }
func (d def) count(n int) def        { return d.u32(uint32(n)) }
func (d def) name(s string) def      { return wasm.AppendName(d, s) }
func (d def) sort(s sort) def        { return append(d, s...) }
func (d def) vec(elements []def) def { return wasm.AppendVec(d, elements, appendDef) }

func appendDef(b []byte, d def) []byte { return append(b, d...) }

// externName starts an import or an export.
func externName(name string) def { return def{0}.name(name) }

// The bounds of an imported or exported type.
func equalTo(index uint32) def { return def{}.sort(sortType).raw(0).u32(index) }
func anyResource() def         { return def{}.sort(sortType).raw(1) }

// A key identifies a value type or a resource.
type key struct {
	value    *schema.Type
	resource *schema.Resource
}

func keyOf(d schema.TypeDef) key { return key{d.Type, d.Resource} }

func (k key) primitive() bool { return k.value != nil && k.value.Kind() <= schema.KindString }

// nominal reports whether an import or export may mention k only by a name.
func (k key) nominal() bool {
	if k.value == nil {
		return true
	}
	kind := k.value.Kind()
	return kind == schema.KindRecord || kind == schema.KindVariant || kind == schema.KindEnum || kind == schema.KindFlags
}

// A scope is a component or an instance type that is being written.
type scope struct {
	entries []entry
	sizes   map[sort]uint32
	// types gives the index to use for each type that the scope has.
	types map[key]uint32
	// foreign brings in a type that is defined elsewhere, if k is one.
	foreign func(k key) (uint32, bool)
}

type entry struct {
	section byte
	def     def
}

func newScope(foreign func(key) (uint32, bool)) *scope {
	return &scope{sizes: map[sort]uint32{}, types: map[key]uint32{}, foreign: foreign}
}

// add appends a definition, and returns its index.
func (s *scope) add(section byte, of sort, d def) uint32 {
	s.entries = append(s.entries, entry{section, d})
	s.sizes[of]++
	return s.sizes[of] - 1
}

func (s *scope) aliasExport(of sort, instance uint32, name string) uint32 {
	return s.add(sectionAlias, of, def{}.sort(of).raw(0).u32(instance).name(name))
}

// export exports a definition from a component, under the given type if there is one.
func (s *scope) export(name string, of sort, index uint32, as def) uint32 {
	d := externName(name).sort(of).u32(index)
	if as == nil {
		return s.add(sectionExport, of, d.raw(0))
	}
	return s.add(sectionExport, of, d.raw(1).raw(as...))
}

// component returns the scope as a component.
func (s *scope) component() []byte {
	out := []byte(wasm.ComponentHeader)
	for rest := s.entries; len(rest) > 0; {
		section := rest[0].section
		if section == sectionModule || section == sectionComponent {
			out, rest = wasm.AppendSection(out, section, rest[0].def), rest[1:]
			continue
		}
		var run []def
		for ; len(rest) > 0 && rest[0].section == section; rest = rest[1:] {
			run = append(run, rest[0].def)
		}
		out = wasm.AppendSection(out, section, def{}.vec(run))
	}
	return out
}

// instanceType returns the scope as the type of an instance.
func (s *scope) instanceType() def {
	declarators := [...]byte{sectionType: 1, sectionAlias: 2, sectionExport: 4}
	d := def{0x42}.count(len(s.entries))
	for _, e := range s.entries {
		d = d.raw(declarators[e.section]).raw(e.def...)
	}
	return d
}
