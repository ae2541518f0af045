// Package apifile stores an API as JSON, for a recording and for a mod that others call.
package apifile

import (
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An API is a [schema.World] with numbers for pointers. They count from 1, and
// 0 is none.
type API struct {
	Name      string            `json:"name"`
	Package   string            `json:"package,omitempty"`
	Version   string            `json:"version,omitempty"`
	Resources []string          `json:"resources,omitempty"`
	Types     []storedType      `json:"types,omitempty"` // each after those that it mentions
	Imports   []storedInterface `json:"imports,omitempty"`
	Exports   []storedInterface `json:"exports,omitempty"`
}

type storedType struct {
	Kind     string        `json:"kind"`
	Name     string        `json:"name,omitempty"`
	Elem     int           `json:"elem,omitempty"`
	Resource int           `json:"resource,omitempty"`
	Fields   []storedField `json:"fields,omitempty"`
}

type storedField struct {
	Name     string `json:"name,omitempty"`
	Type     int    `json:"type,omitempty"`
	Resource int    `json:"resource,omitempty"` // only among an interface's types
	Default  string `json:"default,omitempty"`
	Fallback string `json:"fallback,omitempty"`
}

type storedInterface struct {
	Name        string        `json:"name,omitempty"`
	Types       []storedField `json:"types,omitempty"`
	Funcs       []storedFunc  `json:"funcs,omitempty"`
	schema.Meta `json:"meta,omitzero"`
}

type storedFunc struct {
	Name        string        `json:"name"`
	Params      []storedField `json:"params,omitempty"`
	Result      int           `json:"result,omitempty"`
	schema.Meta `json:"meta,omitzero"`
}

func each[T, U any](list []T, f func(T) U) (out []U) {
	for _, item := range list {
		out = append(out, f(item))
	}
	return out
}

type apiWriter struct {
	API
	types     map[*schema.Type]int
	resources map[*schema.Resource]int
}

// Store returns api in its stored form.
func Store(api schema.World) API {
	w := apiWriter{API{Name: api.Name, Package: api.Package, Version: api.Version}, map[*schema.Type]int{}, map[*schema.Resource]int{}}
	w.Imports, w.Exports = each(api.Imports, w.iface), each(api.Exports, w.iface)
	return w.API
}

func (w *apiWriter) iface(i *schema.Interface) storedInterface {
	types := each(i.Types, func(def schema.TypeDef) storedField {
		return storedField{Name: def.Name, Type: w.typ(def.Type), Resource: w.resource(def.Resource)}
	})
	funcs := each(i.Funcs, func(f *schema.Func) storedFunc {
		return storedFunc{f.Name, each(f.Params, w.field), w.typ(f.Result), f.Meta}
	})
	return storedInterface{i.Name, types, funcs, i.Meta}
}

func (w *apiWriter) field(f schema.Field) storedField {
	return storedField{Name: f.Name, Type: w.typ(f.Type), Default: f.Default, Fallback: f.Fallback}
}

func (w *apiWriter) typ(t *schema.Type) int {
	if t != nil && w.types[t] == 0 {
		stored := storedType{t.Kind().String(), t.Name(), w.typ(t.Elem()), w.resource(t.Resource()), each(t.Fields(), w.field)}
		w.Types = append(w.Types, stored)
		w.types[t] = len(w.Types)
	}
	return w.types[t]
}

func (w *apiWriter) resource(r *schema.Resource) int {
	if r != nil && w.resources[r] == 0 {
		w.Resources = append(w.Resources, r.Name)
		w.resources[r] = len(w.Resources)
	}
	return w.resources[r]
}

// An apiReader notes a fault and carries on. It makes every name safe to print,
// which changes none that WIT allows.
type apiReader struct {
	types     []*schema.Type
	depths    map[*schema.Type]int
	resources []*schema.Resource
	bad       bool
}

// maxDepth is more than a component's types may nest, and bounds the recursion.
const maxDepth = 128

// Load checks s, which may have come from anyone, and returns what it stands for.
func (s API) Load() (schema.World, error) {
	r := apiReader{depths: map[*schema.Type]int{}}
	r.resources = each(s.Resources, func(name string) *schema.Resource { return &schema.Resource{Name: text.Safe(name)} })
	for _, stored := range s.Types {
		r.addType(stored)
	}
	api := schema.World{
		Name: text.Safe(s.Name), Package: text.Safe(s.Package), Version: s.Version,
		Imports: each(s.Imports, r.iface), Exports: each(s.Exports, r.iface),
	}
	if r.bad {
		return api, errors.New("the types of its API are not valid")
	}
	return api, nil
}

func lookUp[T any](r *apiReader, list []*T, n int) *T {
	if r.bad = r.bad || n < 0 || n > len(list); r.bad || n == 0 {
		return nil
	}
	return list[n-1]
}

func (r *apiReader) field(f storedField) schema.Field {
	return schema.Field{Name: text.Safe(f.Name), Type: lookUp(r, r.types, f.Type), Default: f.Default, Fallback: f.Fallback}
}

func (r *apiReader) iface(s storedInterface) *schema.Interface {
	types := each(s.Types, func(def storedField) schema.TypeDef {
		r.bad = r.bad || (def.Type == 0) == (def.Resource == 0)
		return schema.TypeDef{Name: text.Safe(def.Name), Type: r.field(def).Type, Resource: lookUp(r, r.resources, def.Resource)}
	})
	funcs := each(s.Funcs, func(f storedFunc) *schema.Func {
		params := each(f.Params, r.field)
		r.bad = r.bad || slices.ContainsFunc(params, untyped)
		return &schema.Func{Name: text.Safe(f.Name), Params: params, Result: lookUp(r, r.types, f.Result), Meta: f.Meta}
	})
	return &schema.Interface{Name: text.Safe(s.Name), Types: types, Funcs: funcs, Meta: s.Meta}
}

func untyped(f schema.Field) bool { return f.Type == nil }

func (r *apiReader) addType(s storedType) {
	t := newType(s.Kind, text.Safe(s.Name), lookUp(r, r.types, s.Elem), lookUp(r, r.resources, s.Resource), each(s.Fields, r.field))
	if r.bad = r.bad || t == nil; r.bad {
		return
	}
	depth := r.depths[t.Elem()]
	for _, f := range t.Fields() {
		depth = max(depth, r.depths[f.Type])
	}
	r.types, r.depths[t], r.bad = append(r.types, t), depth+1, depth >= maxDepth || layout.Of(t).Size() >= layout.MaxSize
}

var primitives = []*schema.Type{
	schema.Bool, schema.S8, schema.U8, schema.S16, schema.U16, schema.S32, schema.U32, schema.S64, schema.U64,
	schema.F32, schema.F64, schema.Char, schema.String,
}

// newType returns nil if the parts do not make a type of that kind.
func newType(kind, name string, elem *schema.Type, resource *schema.Resource, fields []schema.Field) *schema.Type {
	labels := each(fields, func(f schema.Field) string { return f.Name })
	switch typed := len(fields) > 0 && !slices.ContainsFunc(fields, untyped); {
	case kind == "list" && elem != nil:
		return schema.List(elem)
	case kind == "option" && elem != nil:
		return schema.Option(elem)
	case kind == "own" && resource != nil:
		return schema.Own(resource)
	case kind == "borrow" && resource != nil:
		return schema.Borrow(resource)
	case kind == "record" && typed:
		return schema.Record(name, fields...)
	case kind == "tuple" && typed:
		return schema.Tuple(each(fields, func(f schema.Field) *schema.Type { return f.Type })...)
	case kind == "variant" && len(fields) > 0:
		return schema.Variant(name, fields...)
	case kind == "enum" && len(fields) > 0:
		fallbacks := map[string]string{}
		for _, c := range fields {
			fallbacks[c.Name] = c.Fallback
		}
		return schema.Enum(name, labels...).WithFallbacks(fallbacks)
	case kind == "flags" && len(fields) > 0 && len(fields) <= 32:
		return schema.Flags(name, labels...)
	case kind == "result" && len(fields) == 2:
		return schema.Result(fields[0].Type, fields[1].Type)
	}
	if i := slices.IndexFunc(primitives, func(t *schema.Type) bool { return t.Kind().String() == kind }); i >= 0 {
		return primitives[i]
	}
	return nil
}
