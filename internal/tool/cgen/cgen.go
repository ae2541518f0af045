// Package cgen says what wit-bindgen's C header declares for a world, so that a game can
// document its API with no wit-bindgen installed. The tests of package reference hold it
// to the real header.
package cgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/wit"
)

// Outline returns the declarations in a world's header.
func Outline(model *wit.Model, world *wit.World) (outline.Outline, error) {
	lowered, err := world.Lower()
	if err != nil {
		return nil, err
	}
	o, h := outline.Outline{}, &header{model: model, world: world, lowered: lowered, firstIn: map[shape]firstUse{}}
	forgotten := false
	for _, h.Part = range outline.Parts(world) {
		if h.Side == wit.Export && h.Interface != nil && !forgotten {
			h.forgetImports()
			forgotten = true
		}
		for _, t := range h.Types {
			h.note(t.Parts())
		}
		for _, f := range h.Funcs {
			h.note(outline.Signature(f))
		}
		for _, t := range h.Types {
			o.Set(&t.Decl, h.Side, h.declaration(t))
		}
		for _, f := range h.Funcs {
			o.Set(&f.Decl, h.Side, h.prototype(f))
		}
	}
	o.Set(&world.Decl, wit.Export, fmt.Sprintf("#include %q", snake(world.Name)+".h"))
	return o, nil
}

// A header is being written, and has come to one part.
type header struct {
	outline.Part
	model   *wit.Model
	world   *wit.World
	lowered *wit.Lowered
	firstIn map[shape]firstUse
}

// declaration returns the typedef of a named type, and its constants.
func (h *header) declaration(t *wit.Type) string {
	if outline.Unaliased(t).Kind == wit.Resource {
		return h.resource(t)
	}
	name := h.typ(t)
	var fields []string
	field := func(t *wit.Type, name string) {
		if t != nil {
			fields = append(fields, h.typ(t)+" "+name+";")
		}
	}
	union := func(tag string) {
		if fields != nil {
			fields = []string{"union " + strings.ReplaceAll(braces(fields), "\n", "\n  ") + " val;"}
		}
		fields = slices.Insert(fields, 0, tag)
	}
	var constants strings.Builder
	for n, f := range t.Fields {
		value := fmt.Sprint(n)
		switch t.Kind {
		case wit.Tuple:
			field(f.Type, "f"+value)
			continue
		case wit.Flags:
			value = "(1 << " + value + ")"
		}
		if field(f.Type, ident(f.Name)); t.Kind != wit.Record {
			fmt.Fprintf(&constants, "\n#define %s %s", strings.ToUpper(h.prefix(t.Interface, h.Side)+"_"+snake(t.Name)+"_"+snake(f.Name)), value)
		}
	}
	switch size := layout.Of(h.lowered.Type(t, h.Side)); t.Kind {
	case wit.Enum, wit.Flags:
		return fmt.Sprintf("typedef uint%d_t %s;%s", 8*size.Size(), name, &constants)
	case wit.Alias:
		return "typedef " + h.typ(t.Elem) + " " + name + ";"
	case wit.Own, wit.Borrow:
		return "typedef " + h.anonymous(t) + " " + name + ";"
	case wit.Variant:
		union(fmt.Sprintf("uint%d_t tag;", 8*size.TagSize()))
	case wit.List:
		field(t.Elem, "*ptr")
		fields = append(fields, "size_t len;")
	case wit.Option:
		fields = []string{"bool is_some;"}
		field(t.Elem, "val")
	case wit.Result:
		field(t.Ok, "ok")
		field(t.Err, "err")
		union("bool is_err;")
	}
	return "typedef struct " + name + " " + braces(fields) + " " + name + ";" + constants.String()
}

func braces(lines []string) string { return "{\n  " + strings.Join(lines, "\n  ") + "\n}" }

// resource returns the functions that go with a resource, which name its handles' types.
func (h *header) resource(t *wit.Type) string {
	prefix, name := h.prefix(t.Interface, h.Side), snake(t.Name)
	own, borrow, whole := prefix+"_own_"+name+"_t", prefix+"_borrow_"+name+"_t", prefix+"_"+name
	switch {
	case t.Kind == wit.Alias:
		return "// Its handles are " + own + " and " + borrow + ", where they are used."
	case h.Side == wit.Import:
		return fmt.Sprintf("%[3]s %[4]s_borrow_%[5]s(%[2]s handle);\nvoid %[1]s_drop_own(%[2]s handle);\nvoid %[1]s_drop_borrow(%[3]s handle);", whole, own, borrow, prefix, name)
	}
	return fmt.Sprintf(`// The mod defines the struct and the destructor.
typedef struct %[1]s_t %[1]s_t;
void %[1]s_destructor(%[1]s_t *rep);
typedef %[1]s_t* %[3]s;
%[2]s %[1]s_new(%[1]s_t *rep);
%[1]s_t* %[1]s_rep(%[2]s handle);
void %[1]s_drop_own(%[2]s handle);`, whole, own, borrow)
}

// prototype returns a function's. An option comes in as a pointer that may be null. An option
// or a result goes out as a bool, with its payloads through pointers.
func (h *header) prototype(f *wit.Func) string {
	var params []string
	for _, p := range f.Params {
		switch {
		case p.Type.Kind == wit.Option:
			params = append(params, h.typ(p.Type.Elem)+" *maybe_"+ident(p.Name))
		case isScalar(p.Type):
			params = append(params, h.typ(p.Type)+" "+ident(p.Name))
		default:
			params = append(params, h.typ(p.Type)+" *"+ident(p.Name))
		}
	}
	out := func(t *wit.Type, name string) {
		if t != nil {
			params = append(params, h.typ(t)+" *"+name)
		}
	}
	result := "void"
	if f.Result != nil {
		switch base := outline.Unaliased(f.Result); {
		case isScalar(base):
			result = h.typ(f.Result)
		case base.Kind == wit.Option, base.Kind == wit.Result:
			result = "bool"
			out(base.Elem, "ret")
			out(base.Ok, "ret")
			out(base.Err, "err")
		default:
			out(f.Result, "ret")
		}
	}
	if params == nil {
		params = []string{"void"}
	}
	prefix := h.prefix(h.Interface, h.Side)
	if h.Interface == nil && h.Side == wit.Export {
		prefix = "exports_" + prefix
	}
	return fmt.Sprintf("%s %s_%s(%s);", result, prefix, snake(f.ComponentName()), strings.Join(params, ", "))
}

func isScalar(t *wit.Type) bool {
	kind := outline.Unaliased(t).Kind
	return kind < wit.String || slices.Contains([]wit.Kind{wit.Enum, wit.Flags, wit.Own, wit.Borrow}, kind)
}

// A shape is an anonymous type with a result in it, and no named type. All the interfaces of a
// package share one struct for it, which is named for the first to use it.
type shape struct {
	pkg  *wit.Package
	name string
}

type firstUse struct {
	prefix string
	users  []*wit.Interface
}

func (h *header) shapeOf(t *wit.Type) shape {
	if h.Interface == nil || h.Interface.Name == "" {
		return shape{append(h.world.Includes, h.world)[0].Package, typeName(t)}
	}
	return shape{h.Interface.Package, typeName(t)}
}

// note records the current part's use of the shapes in some types.
func (h *header) note(types []*wit.Type) {
	for _, t := range types {
		if t.Name != "" {
			continue
		}
		if h.note(t.Parts()); isShape(t) {
			use, ok := h.firstIn[h.shapeOf(t)]
			if !ok {
				use.prefix = h.prefix(h.Interface, h.Side)
			}
			h.firstIn[h.shapeOf(t)] = firstUse{use.prefix, append(use.users, h.Interface)}
		}
	}
}

// forgetImports lets the exported interfaces name shapes afresh, but for those of the imports that they use.
func (h *header) forgetImports() {
	needed := map[*wit.Interface]bool{}
	for _, item := range h.world.Exports {
		if item.Interface != nil {
			for _, in := range item.Interface.Uses {
				needed[in] = h.lowered.Interface(in, wit.Export) == nil
			}
		}
	}
	maps.DeleteFunc(h.firstIn, func(_ shape, use firstUse) bool {
		return !slices.ContainsFunc(use.users, func(in *wit.Interface) bool { return needed[in] })
	})
}
