package wrap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// worldSection starts the name of each custom section that holds a world.
const worldSection = "component-type"

// maxWorlds bounds those sections, each of which has a budget of its own to decode.
const maxWorlds = 32

// ErrNoWorld is the error for a module that does not say what its world is.
var ErrNoWorld = errors.New("the core module carries no component type, which wit-bindgen's bindings would add")

// World returns the world in a module's "component-type" sections. Each set of
// bindings in the module adds one, and the result is their union.
func World(m *wasm.Module) (*schema.World, error) {
	u, err := readWorlds(m)
	if err != nil {
		return nil, err
	}
	return u.world, nil
}

// A union is several worlds as one. What has the same name in two is the same.
type union struct {
	world     *schema.World
	encodings map[*schema.Func]component.Encoding

	interfaces map[sided]*schema.Interface
	types      map[member]key
	funcs      map[member]*schema.Func
	// same gives the union's own type for each of those in the worlds.
	same     map[key]key
	comparer functype.Comparer
}

// A sided is the name of an interface on one side of the union.
type sided struct {
	side *[]*schema.Interface
	name string
}

func readWorlds(m *wasm.Module) (*union, error) {
	sections := filter(m.Customs, func(c wasm.Custom) bool { return strings.HasPrefix(c.Name, worldSection) })
	switch {
	case len(sections) == 0:
		return nil, ErrNoWorld
	case len(sections) > maxWorlds:
		return nil, &wasm.LimitError{What: worldSection + " sections", Max: maxWorlds}
	}
	u := &union{
		world:      &schema.World{},
		encodings:  map[*schema.Func]component.Encoding{},
		interfaces: map[sided]*schema.Interface{},
		types:      map[member]key{},
		funcs:      map[member]*schema.Func{},
		same:       map[key]key{},
	}
	for _, c := range sections {
		world, encoding, err := component.DecodeWorld(c.Data)
		if err == nil {
			err = u.add(world, encoding)
		}
		if err != nil {
			return nil, fmt.Errorf("in the module's section %s: %w", text.Quote(c.Name), err)
		}
	}
	return u, nil
}

func (u *union) add(w *schema.World, encoding component.Encoding) error {
	// A library's world only imports, so the one that exports gives the name.
	if u.world.Name == "" || len(u.world.Exports) == 0 && len(w.Exports) > 0 {
		u.world.Name, u.world.Package, u.world.Version = w.Name, w.Package, w.Version
	}
	imported := map[string]*schema.Interface{}
	for _, in := range w.Imports {
		imported[in.Name] = in
		if _, err := u.addInterface(&u.world.Imports, in, encoding); err != nil {
			return err
		}
	}
	// In WIT, an exported interface uses the exported copy of one that is on both
	// sides, though the section may point at the imported copy. The world's own
	// functions do mean that one, so they are translated first.
	named, own := split(w.Exports)
	for _, in := range slices.Concat(own, named) {
		into, err := u.addInterface(&u.world.Exports, in, encoding)
		if err != nil {
			return err
		}
		if twin := imported[in.Name]; twin != nil && in.Name != "" {
			for _, d := range twin.Types {
				u.unify(keyOf(d), u.types[member{into, d.Name}])
			}
		}
	}
	// The world's own types may come from any interface.
	u.world.Imports = slices.Concat(split(u.world.Imports))
	u.world.Exports = slices.Concat(split(u.world.Exports))
	return nil
}

// split parts the interfaces with names from the one that holds a world's own items.
func split(all []*schema.Interface) (named, own []*schema.Interface) {
	return filter(all, func(in *schema.Interface) bool { return in.Name != "" }),
		filter(all, func(in *schema.Interface) bool { return in.Name == "" })
}

// addInterface adds to one side what it lacks of in, and returns the union's copy.
func (u *union) addInterface(side *[]*schema.Interface, in *schema.Interface, encoding component.Encoding) (*schema.Interface, error) {
	into := u.interfaces[sided{side, in.Name}]
	if into == nil {
		into = &schema.Interface{Name: in.Name}
		u.interfaces[sided{side, in.Name}] = into
		*side = append(*side, into)
	}
	differs := func(name string) error {
		return fmt.Errorf("%s differs from the one in an earlier section; generate all of the module's bindings from the same WIT",
			text.Quote(exportName(in, name)))
	}
	for _, d := range in.Types {
		k := u.translate(keyOf(d))
		switch have, ok := u.types[member{into, d.Name}]; {
		case !ok:
			u.types[member{into, d.Name}] = k
			into.Types = append(into.Types, schema.TypeDef{Name: d.Name, Type: k.value, Resource: k.resource})
		case !u.comparer.Types(have.value, k.value):
			return nil, differs(d.Name)
		default:
			u.unify(keyOf(d), have)
		}
	}
	for _, f := range in.Funcs {
		fn := &schema.Func{Name: f.Name, Params: u.fields(f.Params), Result: u.value(f.Result)}
		switch have := u.funcs[member{into, f.Name}]; {
		case have == nil:
			u.funcs[member{into, f.Name}], u.encodings[fn] = fn, encoding
			into.Funcs = append(into.Funcs, fn)
		case !u.comparer.Funcs(have, fn) || u.encodings[have] != encoding:
			return nil, differs(f.Name)
		}
	}
	return into, nil
}

// unify makes k translate to the union's type to, if they are the same sort of thing.
func (u *union) unify(k, to key) {
	if !k.primitive() && to != (key{}) && (k.value == nil) == (to.value == nil) {
		u.same[k] = to
	}
}

// translate returns k in terms of the union's own types.
func (u *union) translate(k key) key {
	out, ok := u.same[k]
	if !ok {
		if out = k; k.value != nil {
			out.value = u.rebuild(k.value)
		}
		u.same[k] = out
	}
	return out
}

func (u *union) value(t *schema.Type) *schema.Type { return u.translate(key{value: t}).value }

func (u *union) fields(fields []schema.Field) []schema.Field {
	fields = slices.Clone(fields)
	for n, f := range fields {
		fields[n].Type = u.value(f.Type)
	}
	return fields
}

func (u *union) rebuild(t *schema.Type) *schema.Type {
	switch fields := u.fields(t.Fields()); t.Kind() {
	case schema.KindList:
		return schema.List(u.value(t.Elem()))
	case schema.KindOption:
		return schema.Option(u.value(t.Elem()))
	case schema.KindResult:
		return schema.Result(fields[0].Type, fields[1].Type)
	case schema.KindRecord:
		return schema.Record(t.Name(), fields...)
	case schema.KindVariant:
		return schema.Variant(t.Name(), fields...)
	case schema.KindTuple:
		return (&schema.Func{Params: fields}).ParamsType()
	case schema.KindOwn:
		return schema.Own(u.translate(key{resource: t.Resource()}).resource)
	case schema.KindBorrow:
		return schema.Borrow(u.translate(key{resource: t.Resource()}).resource)
	}
	return t
}
