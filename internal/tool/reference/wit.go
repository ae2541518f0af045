package reference

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/wit"
)

// outlineWIT writes each declaration as WIT does.
func outlineWIT(_ *wit.Model, world *wit.World) (outline.Outline, error) {
	o := outline.Outline{}
	for _, part := range outline.Parts(world) {
		keyword := part.Side.String() + " "
		if in := part.Interface; in != nil {
			if o.Set(part.Decl, part.Side, keyword+witPath(in)+";"); in.Name == "" {
				o.Set(part.Decl, part.Side, keyword+wit.Escape(part.Decl.Name)+": interface { … }")
			}
			keyword = ""
		}
		for _, t := range part.Types {
			o.Set(&t.Decl, part.Side, witDeclaration(t))
		}
		for _, f := range part.Funcs {
			if f.Resource == nil {
				o.Set(&f.Decl, part.Side, keyword+witFunc(f))
			} else {
				o.Set(&f.Decl, part.Side, witFunc(f))
			}
		}
	}
	return o, nil
}

func witPath(in *wit.Interface) string {
	pkg := wit.PackageName{Namespace: wit.Escape(in.Package.Namespace), Name: wit.Escape(in.Package.Name), Version: in.Package.Version}
	return pkg.Qualify(wit.Escape(in.Name))
}

func witDeclaration(t *wit.Type) string {
	name := wit.Escape(t.Name)
	switch {
	case t.Kind == wit.Resource:
		return "resource " + name + ";"
	case outline.IsTaken(t):
		if t.Elem.Name != t.Name {
			name = wit.Escape(t.Elem.Name) + " as " + name
		}
		return "use " + witPath(t.Elem.Interface) + ".{" + name + "};"
	case !isNominal(t):
		return "type " + name + " = " + witStructure(t) + ";"
	}
	var body strings.Builder
	for _, f := range t.Fields {
		switch body.WriteString("  " + wit.Escape(f.Name)); {
		case t.Kind == wit.Record:
			body.WriteString(": " + witType(f.Type))
		case f.Type != nil:
			body.WriteString("(" + witType(f.Type) + ")")
		}
		body.WriteString(",\n")
	}
	return fmt.Sprintf("%s %s {\n%s}", t.Kind, name, &body)
}

// isNominal reports whether a type is declared with a keyword of its own.
func isNominal(t *wit.Type) bool {
	return t.Kind == wit.Record || t.Kind == wit.Variant || t.Kind == wit.Enum || t.Kind == wit.Flags || t.Kind == wit.Resource
}

func witFunc(f *wit.Func) string {
	var params []string
	for n, p := range f.Params {
		if n > 0 || f.Kind != wit.Method {
			params = append(params, wit.Escape(p.Name)+": "+witType(p.Type))
		}
	}
	head, result := wit.Escape(f.Name)+": func", ""
	switch f.Kind {
	case wit.Constructor:
		head = "constructor"
	case wit.Static:
		head = wit.Escape(f.Name) + ": static func"
	}
	if f.Result != nil && (f.Kind != wit.Constructor || f.Result.Kind == wit.Result) {
		result = " -> " + witType(f.Result)
	}
	return head + "(" + strings.Join(params, ", ") + ")" + result + ";"
}

func witType(t *wit.Type) string {
	if t.Name != "" {
		return wit.Escape(t.Name)
	}
	return witStructure(t)
}

func witStructure(t *wit.Type) string {
	var parts []string
	if t.Kind == wit.Result && t.Ok == nil && t.Err != nil {
		parts = []string{"_"}
	}
	for _, part := range t.Parts() {
		parts = append(parts, witType(part))
	}
	switch {
	case t.Kind == wit.Alias || t.Kind == wit.Own:
		return parts[0]
	case parts == nil && t.Kind != wit.Tuple:
		return t.Kind.String()
	}
	return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
}
