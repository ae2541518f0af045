package rustgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// Stubs returns an implementation of every export but the handlers, which returns zero.
func Stubs(model *wit.Model, world *wit.World) (string, error) {
	w, err := newWriter(model, world)
	if err != nil {
		return "", err
	}
	w.impl("bindings::Guest for Mod", nil, w.required(w.ownFuncs()), w.examples()...)
	for _, item := range world.Exports {
		if item.Interface != nil {
			w.exported(item.Interface)
		}
	}
	return w.uses() + "\nstruct Mod;\n\nbindings::export!(Mod with_types_in bindings);\n" + w.String(), nil
}

// examples returns a comment on how to listen, if there is anything to listen to.
func (w *writer) examples() []string {
	if len(w.handlers.All) == 0 {
		return nil
	}
	// The file must not import a module that only this comment mentions.
	full := *w
	full.Builder, full.root = strings.Builder{}, "bindings"
	text := []string{"To hear an event or keep its state, add any method that has a default in bindings.rs:"}
	for _, h := range w.handlers.Examples() {
		text = append(text, "    "+full.signature(h.Method, h.Func))
	}
	return []string{comment("    //", strings.Join(text, "\n"))}
}

func (w *writer) uses() string {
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

func (w *writer) exported(in *wit.Interface) {
	resources, free := resourcesOf(in), w.required(in.Funcs)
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

func (w *writer) impl(head string, associated []string, funcs []*wit.Func, more ...string) {
	var items []string
	if associated != nil {
		items = append(items, strings.Join(associated, ""))
	}
	for _, f := range funcs {
		items = append(items, w.function(f))
	}
	if items = append(items, more...); items == nil {
		fmt.Fprintf(w, "\nimpl %s {}\n", head)
		return
	}
	fmt.Fprintf(w, "\nimpl %s {\n%s}\n", head, strings.Join(items, "\n"))
}

func (w *writer) function(f *wit.Func) string {
	var s strings.Builder
	s.WriteString(comment("    ///", f.Docs))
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
