package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// A rustWriter writes a mod's side of what wit-bindgen's macro generates.
type rustWriter struct {
	strings.Builder
	model   *wit.Model
	world   *wit.World
	lowered *wit.Lowered

	// modules gives the name by which the file knows each module that it mentions.
	modules map[string]string
	// structs gives the mod's type for each resource that it exports.
	structs map[*wit.Type]string
	taken   map[string]bool
	// parts counts what is in the zero value that is being written.
	parts int
}

// rustStubs returns an implementation of every export, which returns zero.
func rustStubs(model *wit.Model, world *wit.World) (string, error) {
	lowered, err := world.Lower()
	if err != nil {
		return "", err
	}
	w := &rustWriter{
		model: model, world: world, lowered: lowered,
		modules: map[string]string{}, structs: map[*wit.Type]string{},
		taken: map[string]bool{"Mod": true, "bindings": true, "console": true, "wit_bindgen": true, "std": true, "core": true},
	}
	var own []*wit.Func
	for _, item := range world.Exports {
		if item.Func != nil {
			own = append(own, item.Func)
		}
	}
	if own != nil {
		w.impl("bindings::Guest for Mod", nil, own)
	}
	for _, item := range world.Exports {
		if item.Interface != nil {
			w.exported(item.Interface)
		}
	}
	if w.Len() == 0 {
		return "", nil
	}
	return w.uses() + "\nstruct Mod;\n\nbindings::export!(Mod with_types_in bindings);\n" + w.String(), nil
}

func (w *rustWriter) uses() string {
	var lines []string
	for path, name := range w.modules {
		if !strings.HasSuffix(path, "::"+name) {
			path += " as " + name
		}
		lines = append(lines, "\nuse "+path+";")
	}
	if lines == nil {
		return ""
	}
	slices.Sort(lines)
	return strings.Join(lines, "") + "\n"
}

func (w *rustWriter) exported(in *wit.Interface) {
	resources := slices.DeleteFunc(slices.Clone(in.Types), func(t *wit.Type) bool { return t.Kind != wit.Resource })
	free := slices.DeleteFunc(slices.Clone(in.Funcs), func(f *wit.Func) bool { return f.Resource != nil })
	if len(resources)+len(free) == 0 {
		return
	}
	module := w.module(in, wit.Export)
	var associated []string
	for _, r := range resources {
		w.structs[r] = w.unique("My" + rustType(r.Name))
		associated = append(associated, fmt.Sprintf("    type %s = %s;\n", rustType(r.Name), w.structs[r]))
	}
	w.impl(module+"::Guest for Mod", associated, free)
	for _, r := range resources {
		fmt.Fprintf(w, "\nstruct %s;\n", w.structs[r])
		w.impl(fmt.Sprintf("%s::Guest%s for %s", module, camel(r.Name), w.structs[r]), nil, r.Funcs)
	}
}

func (w *rustWriter) impl(head string, associated []string, funcs []*wit.Func) {
	var items []string
	if associated != nil {
		items = append(items, strings.Join(associated, ""))
	}
	for _, f := range funcs {
		items = append(items, w.function(f))
	}
	if items == nil {
		fmt.Fprintf(w, "\nimpl %s {}\n", head)
		return
	}
	fmt.Fprintf(w, "\nimpl %s {\n%s}\n", head, strings.Join(items, "\n"))
}

func (w *rustWriter) function(f *wit.Func) string {
	var s strings.Builder
	for line := range strings.Lines(f.Docs) {
		s.WriteString(strings.TrimRight("    /// "+line, " \n") + "\n")
	}
	params := make([]string, len(f.Params))
	for n, p := range f.Params {
		if n == 0 && f.Kind == wit.Method {
			params[n] = "&self"
		} else {
			params[n] = "_" + snake(p.Name) + ": " + w.typ(p.Type, wit.Export)
		}
	}
	name, result, body := rustName(f.Name), "", ""
	switch {
	case f.Kind == wit.Constructor && f.Result.Kind == wit.Result:
		name, result, body = "new", "Result<Self, "+w.typ(f.Result.Err, wit.Export)+">", "Ok(Self)"
	case f.Kind == wit.Constructor:
		name, result, body = "new", "Self", "Self"
	case f.Result != nil:
		w.parts = 0
		result, body = w.typ(f.Result, wit.Export), w.zero(f.Result, wit.Export)
		if w.parts > maxZeroParts {
			body = "todo!()"
		}
	}
	fmt.Fprintf(&s, "    fn %s(%s)", name, strings.Join(params, ", "))
	if result == "" {
		return s.String() + " {}\n"
	}
	return fmt.Sprintf("%s -> %s {\n        %s\n    }\n", &s, result, body)
}

var rustPrimitives = map[wit.Kind]struct{ name, zero string }{
	wit.Bool: {"bool", "false"}, wit.Char: {"char", `'\0'`}, wit.String: {"String", "String::new()"},
	wit.F32: {"f32", "0.0"}, wit.F64: {"f64", "0.0"},
	wit.S8: {"i8", "0"}, wit.S16: {"i16", "0"}, wit.S32: {"i32", "0"}, wit.S64: {"i64", "0"},
	wit.U8: {"u8", "0"}, wit.U16: {"u16", "0"}, wit.U32: {"u32", "0"}, wit.U64: {"u64", "0"},
}

// resolve follows aliases, and returns the side whose copy of the type is meant.
func (w *rustWriter) resolve(t *wit.Type, side wit.Side) (*wit.Type, wit.Side) {
	for side = w.lowered.Side(t, side); t.Kind == wit.Alias; side = w.lowered.Side(t, side) {
		t = t.Elem
	}
	return t, side
}

// typ returns the Rust for a type in an export's signature.
func (w *rustWriter) typ(t *wit.Type, side wit.Side) string {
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
			return w.typ(t.Elem, side) + "Borrow<'_>"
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
func (w *rustWriter) zero(t *wit.Type, side wit.Side) string {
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
func (w *rustWriter) module(in *wit.Interface, side wit.Side) string {
	if in == nil {
		return "bindings"
	}
	path := []string{"bindings"}
	if side == wit.Export {
		path = append(path, "exports")
	}
	name := in.Name
	if items := w.world.Items(side); name == "" {
		name = items[slices.IndexFunc(items, func(item *wit.WorldItem) bool { return item.Interface == in })].Name
	} else {
		path = append(path, rustName(in.Package.Namespace), w.packageModule(in.Package))
	}
	key := strings.Join(append(path, rustName(name)), "::")
	if w.modules[key] == "" {
		w.modules[key] = w.unique(rustName(name))
	}
	return w.modules[key]
}

// packageModule names a package's module, with its version if there are several.
func (w *rustWriter) packageModule(p *wit.Package) string {
	twin := func(q *wit.Package) bool { return q != p && q.Unversioned() == p.Unversioned() }
	if !slices.ContainsFunc(w.model.Packages, twin) {
		return rustName(p.Name)
	}
	return rustName(p.Name + strings.NewReplacer(".", "-", "+", "-").Replace(p.Version))
}

func (w *rustWriter) unique(base string) string {
	name := base
	for n := 2; w.taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	w.taken[name] = true
	return name
}
