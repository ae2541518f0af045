// Package component reads, validates and links WebAssembly components.
//
// One pass over the binary checks every definition and records what
// instantiating it would do. [Decode] then plays that record, entering nested
// components as often as they are instantiated, to get a flat [Plan].
//
// The input is a stranger's, so all the work is counted against [MaxWork].
// Every error is a [*wasm.Error] with a byte offset. Use [errors.As] to find a
// [*wasm.FeatureError] or a [*wasm.LimitError] in it.
package component

import (
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Validate checks that b is a valid component, with valid core modules, that
// uses no feature that is off. It instantiates nothing, so [Decode] may still
// refuse b for what it imports or for how many instances it makes.
func Validate(b []byte) (err error) {
	defer catch(&err)
	newDecoder(b).readComponent()
	return nil
}

// Decode validates a component and works out its nesting. It refuses one that
// imports a core module or a component, and ignores those among its exports.
// The result shares memory with b.
func Decode(b []byte) (plan *Plan, err error) {
	defer catch(&err)
	d := newDecoder(b)
	t, body := d.readComponent()
	return link(d.budget, body, t.signature), nil
}

// A decoder reads and validates in one pass.
type decoder struct {
	*budget
	r       *wasm.Reader
	scopes  []*scope // outermost first
	modules int
	// encoding is the outermost component's encodingSection, if it has one.
	encoding []byte

	// What is known of types, so that nothing is worked out twice.
	subtypes      map[[2]*typ]bool
	selfContained map[*typ]bool
	shapes        map[*typ]*shape
	layouts       converter
}

func newDecoder(b []byte) *decoder {
	d := &decoder{
		budget:        &budget{},
		r:             wasm.NewReader(b),
		subtypes:      map[[2]*typ]bool{},
		selfContained: map[*typ]bool{},
		shapes:        map[*typ]*shape{},
	}
	anyResource := &schema.Resource{}
	d.layouts = newConverter(d.budget, func(*resource) *schema.Resource { return anyResource })
	return d
}

// The sections of a component.
const (
	sectionCustom = iota
	sectionModule
	sectionCoreInstance
	sectionCoreType
	sectionComponent
	sectionInstance
	sectionAlias
	sectionType
	sectionCanon
	sectionStart
	sectionImport
	sectionExport
	sectionValue
)

// readComponent reads all that is left of the input or of the current section.
func (d *decoder) readComponent() (*typ, *body) {
	d.readHeader()
	s := d.open(componentScope)
	for d.r.Len() > 0 {
		d.offset = d.r.Offset()
		d.spend(1)
		id := d.byte()
		if id > sectionValue {
			d.unknown("section id", id)
		}
		d.r.Sized("a section", func() { d.readSection(id) })
		checked(d, id)
	}
	return d.close(), &s.body
}

func (d *decoder) readHeader() {
	d.offset = d.r.Offset()
	switch header := checked(d, d.r.Take(len(wasm.ComponentHeader))); {
	case string(header) == wasm.ComponentHeader:
	case wasm.IsModule(header):
		d.fail(ruleEncoding, "this is a core module, not a component")
	case wasm.IsComponent(header):
		d.fail(ruleEncoding, "unknown version of the binary format of components")
	default:
		d.fail(ruleEncoding, "not a WebAssembly component")
	}
}

func (d *decoder) readSection(id byte) {
	switch id {
	case sectionCustom:
		if name, data := d.name(), d.r.Take(d.r.Len()); name == encodingSection && len(d.scopes) == 1 {
			d.encoding = data
		}
	case sectionModule:
		d.readModule()
	case sectionCoreInstance:
		d.each(d.readCoreInstance)
	case sectionCoreType:
		d.each(d.readCoreTypeDefinition)
	case sectionComponent:
		t, body := d.readComponent()
		d.define(entity{sort: sortComponent, typ: t}, d.emit(defineComponent{body}))
	case sectionInstance:
		d.each(d.readInstance)
	case sectionAlias:
		d.each(d.readAlias)
	case sectionType:
		d.each(d.readTypeDefinition)
	case sectionCanon:
		d.each(d.readCanon)
	case sectionStart:
		d.refuse(featureStart)
	case sectionImport:
		d.each(d.readImport)
	case sectionExport:
		d.each(d.readExport)
	case sectionValue:
		d.refuse(featureValues)
	}
}
