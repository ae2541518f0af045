// Package rustgen writes the Rust that goes with wit-bindgen's macro: a mod's bindings,
// which wrap the macro's, and the stubs that a new mod starts from.
package rustgen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/wit"
)

// A writer writes one file, in terms of what wit-bindgen's macro generates.
type writer struct {
	strings.Builder
	model    *wit.Model
	world    *wit.World
	lowered  *wit.Lowered
	handlers *handler.Set

	// root is the path of the bindings, if paths are written in full. If not, modules
	// gives the name by which the file knows each module that it mentions.
	root    string
	modules map[string]string
	// structs gives the mod's type for each resource that it exports.
	structs map[*wit.Type]string
	taken   map[string]bool
	known   map[*wit.Type]contents
	// parts counts what is in the zero value that is being written.
	parts int
}

func newWriter(model *wit.Model, world *wit.World) (*writer, error) {
	handlers, err := handler.Of(world)
	if err != nil {
		return nil, err
	}
	lowered, err := handlers.World.Lower()
	return &writer{
		model: model, world: handlers.World, lowered: lowered, handlers: handlers,
		modules: map[string]string{}, structs: map[*wit.Type]string{}, known: map[*wit.Type]contents{},
		taken: map[string]bool{"Mod": true, "bindings": true, "console": true, "wit_bindgen": true, "std": true, "core": true},
	}, err
}

// ownFuncs returns the world's own exported functions.
func (w *writer) ownFuncs() (funcs []*wit.Func) {
	for _, item := range w.world.Exports {
		if item.Func != nil {
			funcs = append(funcs, item.Func)
		}
	}
	return funcs
}

// required returns the functions that a mod must write, but for those of resources.
func (w *writer) required(funcs []*wit.Func) []*wit.Func {
	return slices.DeleteFunc(slices.Clone(funcs), func(f *wit.Func) bool { return f.Resource != nil || w.handlers.For(f) != nil })
}

func resourcesOf(in *wit.Interface) []*wit.Type {
	return slices.DeleteFunc(slices.Clone(in.Types), func(t *wit.Type) bool { return t.Kind != wit.Resource })
}

// signature returns a freestanding function's, with the given name.
func (w *writer) signature(name string, f *wit.Func) string {
	params := make([]string, len(f.Params))
	for n, p := range f.Params {
		params[n] = rustName(p.Name) + ": " + w.typ(p.Type, wit.Export)
	}
	text := "fn " + rustName(name) + "(" + strings.Join(params, ", ") + ")"
	if f.Result != nil {
		text += " -> " + w.typ(f.Result, wit.Export)
	}
	return text
}

// comment returns text with a marker, which may be indented, before each line.
func comment(marker, text string) string {
	var s strings.Builder
	for line := range strings.Lines(text) {
		s.WriteString(strings.TrimRight(marker+" "+line, " \n") + "\n")
	}
	return s.String()
}

var rustPrimitives = map[wit.Kind]struct{ name, zero string }{
	wit.Bool: {"bool", "false"}, wit.Char: {"char", `'\0'`}, wit.String: {"String", "String::new()"},
	wit.F32: {"f32", "0.0"}, wit.F64: {"f64", "0.0"},
	wit.S8: {"i8", "0"}, wit.S16: {"i16", "0"}, wit.S32: {"i32", "0"}, wit.S64: {"i64", "0"},
	wit.U8: {"u8", "0"}, wit.U16: {"u16", "0"}, wit.U32: {"u32", "0"}, wit.U64: {"u64", "0"},
}

// resolve follows aliases, and returns the side whose copy of the type is meant.
func (w *writer) resolve(t *wit.Type, side wit.Side) (*wit.Type, wit.Side) {
	for side = w.lowered.Side(t, side); t.Kind == wit.Alias; side = w.lowered.Side(t, side) {
		t = t.Elem
	}
	return t, side
}

// typ returns the Rust for a type in an export's signature.
func (w *writer) typ(t *wit.Type, side wit.Side) string {
	if t == nil {
		return "()"
	}
	switch t, side = w.resolve(t, side); t.Kind {
	case wit.List:
		return "Vec<" + w.typ(t.Elem, side) + ">"
	case wit.Option:
		return "Option<" + w.typ(t.Elem, side) + ">"
	case wit.Result:
		return "Result<" + w.typ(t.Ok, side) + ", " + w.typ(t.Err, side) + ">"
	case wit.Tuple:
		return rustTuple(t, func(part *wit.Type) string { return w.typ(part, side) })
	case wit.Own:
		return w.typ(t.Elem, side)
	case wit.Borrow:
		if _, owner := w.resolve(t.Elem, side); owner == wit.Export {
			return strings.TrimSuffix(w.typ(t.Elem, side), "_") + "Borrow<'_>"
		}
		return "&" + w.typ(t.Elem, side)
	case wit.Record, wit.Variant, wit.Enum, wit.Flags, wit.Resource:
		return w.module(t.Interface, side) + "::" + rustType(t.Name)
	}
	return rustPrimitives[t.Kind].name
}

// maxZeroParts is the size of the largest zero value that is worth writing out.
const maxZeroParts = 64

// zero returns an expression for a type's simplest value.
func (w *writer) zero(t *wit.Type, side wit.Side) string {
	if w.parts++; t == nil || w.parts > maxZeroParts {
		return "()"
	}
	switch t, side = w.resolve(t, side); t.Kind {
	case wit.List:
		return "Vec::new()"
	case wit.Option:
		return "None"
	case wit.Result:
		return "Ok(" + w.zero(t.Ok, side) + ")"
	case wit.Tuple:
		return rustTuple(t, func(part *wit.Type) string { return w.zero(part, side) })
	case wit.Flags:
		return w.typ(t, side) + "::empty()"
	case wit.Record:
		fields := make([]string, len(t.Fields))
		for n, f := range t.Fields {
			fields[n] = rustName(f.Name) + ": " + w.zero(f.Type, side)
		}
		return w.typ(t, side) + " { " + strings.Join(fields, ", ") + " }"
	case wit.Variant, wit.Enum:
		first := w.typ(t, side) + "::" + camel(t.Fields[0].Name)
		if payload := t.Fields[0].Type; payload != nil {
			first += "(" + w.zero(payload, side) + ")"
		}
		return first
	case wit.Own:
		if r, owner := w.resolve(t.Elem, side); owner == wit.Export {
			return w.typ(r, owner) + "::new(" + w.structs[r] + ")"
		}
		w.parts += maxZeroParts // only the game can make one of its resources
	}
	return rustPrimitives[t.Kind].zero
}

func rustTuple(t *wit.Type, write func(*wit.Type) string) string {
	var parts []string
	for _, part := range t.Parts() {
		parts = append(parts, write(part))
	}
	if len(parts) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// module returns the file's name for the module of an interface, or of the world.
func (w *writer) module(in *wit.Interface, side wit.Side) string {
	switch {
	case in == nil:
		return cmp.Or(w.root, "bindings")
	case w.root != "":
		return w.root + "::" + strings.Join(w.modulePath(in, side), "::")
	}
	key := "bindings::" + strings.Join(w.modulePath(in, side), "::")
	if w.modules[key] == "" {
		w.modules[key] = w.unique(key[strings.LastIndex(key, ":")+1:])
	}
	return w.modules[key]
}

// modulePath returns the modules that lead from the world's to an interface's.
func (w *writer) modulePath(in *wit.Interface, side wit.Side) (path []string) {
	if side == wit.Export {
		path = append(path, "exports")
	}
	name := in.Name
	if items := w.world.Items(side); name == "" {
		name = items[slices.IndexFunc(items, func(item *wit.WorldItem) bool { return item.Interface == in })].Name
	} else {
		path = append(path, rustName(in.Package.Namespace), w.packageModule(in.Package))
	}
	return append(path, rustName(name))
}

// packageModule names a package's module, with its version if there are several.
func (w *writer) packageModule(p *wit.Package) string {
	twin := func(q *wit.Package) bool { return q != p && q.Unversioned() == p.Unversioned() }
	if !slices.ContainsFunc(w.model.Packages, twin) {
		return rustName(p.Name)
	}
	return rustName(p.Name + strings.NewReplacer(".", "-", "+", "-").Replace(p.Version))
}

func (w *writer) unique(base string) string {
	name := base
	for n := 2; w.taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	w.taken[name] = true
	return name
}
