// Package luagen describes a world to the author of a Lua mod: as annotations for the Lua
// Language Server, and as the script that a new mod starts from. Nothing that it writes is
// needed to run a mod. The names of functions, fields and cases are package luaname's.
package luagen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// An api is a world, with pfx's handlers, and with a name for everything in it.
type api struct {
	parts    []outline.Part
	lowered  *wit.Lowered
	handlers *handler.Set
	places   map[*schema.Func]luaname.Place
	// types has the names of the named ones, such as field.Hit, which only annotations use.
	types map[outline.Key]string
}

func newAPI(world *wit.World) (*api, error) {
	handlers, err := handler.Of(world)
	if err != nil {
		return nil, err
	}
	lowered, err := handlers.World.Lower()
	if err != nil {
		return nil, err
	}
	a := &api{outline.Parts(handlers.World), lowered, handlers, luaname.Places(lowered.World), map[outline.Key]string{}}
	taken := map[string]bool{}
	for _, part := range a.parts {
		label := part.Decl.Name
		switch {
		case part.Interface == nil:
			label = "world"
		case part.Interface.Name != "":
			label = part.Interface.Name
		}
		for _, t := range part.Types {
			name := luaname.Case(label) + "." + camel(t.Name)
			for taken[name] {
				name += "_"
			}
			a.types[outline.Key{Decl: &t.Decl, Side: part.Side}], taken[name] = name, !outline.IsTaken(t)
		}
	}
	return a, nil
}

func camel(name string) string {
	words := strings.Split(name, "-")
	for n, word := range words {
		words[n] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

func (a *api) place(f *wit.Func, side wit.Side) luaname.Place {
	return a.places[a.lowered.Func(f, side)]
}

// typ returns the annotation for a type that is mentioned on the given side.
func (a *api) typ(t *wit.Type, side wit.Side) string {
	if side = a.lowered.Side(t, side); t.Name == "" || outline.IsTaken(t) {
		return a.structure(t, side)
	}
	return a.types[outline.Key{Decl: &t.Decl, Side: side}]
}

// structure is typ for a type that has no name, or without its name.
func (a *api) structure(t *wit.Type, side wit.Side) string {
	switch t.Kind {
	case wit.Bool:
		return "boolean"
	case wit.F32, wit.F64:
		return "number"
	case wit.Char, wit.String:
		return "string"
	case wit.Alias, wit.Own, wit.Borrow:
		return a.typ(t.Elem, side)
	case wit.Option:
		return a.present(t.Elem, side) + "|nil"
	case wit.Result:
		return a.tagged("ok", t.Ok, side) + "|" + a.tagged("err", t.Err, side)
	case wit.List:
		switch elem := a.typ(t.Elem, side); {
		case isBytes(t):
			return "string"
		case strings.Contains(elem, "|"):
			return "(" + elem + ")[]"
		default:
			return elem + "[]"
		}
	case wit.Tuple:
		var parts []string
		for _, part := range t.Parts() {
			parts = append(parts, a.typ(part, side))
		}
		if parts == nil {
			return "table"
		}
		return "[ " + strings.Join(parts, ", ") + " ]" // without the spaces, [[ would open a string
	}
	return "integer"
}

func is(t *wit.Type, kind wit.Kind) bool { return t != nil && outline.Unaliased(t).Kind == kind }

func isBytes(t *wit.Type) bool { return is(t, wit.List) && is(outline.Unaliased(t).Elem, wit.U8) }

// present returns the type of a payload for which nil would mean something else.
func (a *api) present(t *wit.Type, side wit.Side) string {
	if is(t, wit.Option) {
		return "{ value: " + a.typ(t, side) + " }"
	}
	return a.typ(t, side)
}

func (a *api) tagged(name string, payload *wit.Type, side wit.Side) string {
	if payload == nil {
		return fmt.Sprintf("{ tag: %q }", luaname.Case(name))
	}
	return fmt.Sprintf("{ tag: %q, value: %s }", luaname.Case(name), a.typ(payload, side))
}

// declaration returns the annotations that define a named type. docs turns a doc comment into lines of them.
func (a *api) declaration(t *wit.Type, side wit.Side, docs func(string) string) string {
	name := a.typ(t, side)
	var members strings.Builder
	for _, f := range t.Fields {
		switch members.WriteString(docs(f.Docs)); t.Kind {
		case wit.Record:
			fmt.Fprintf(&members, "---@field %s %s\n", field(f.Name), a.typ(f.Type, side))
		case wit.Flags:
			fmt.Fprintf(&members, "---@field %s? boolean\n", field(f.Name))
		case wit.Enum:
			fmt.Fprintf(&members, "---| %q\n", luaname.Case(f.Name))
		case wit.Variant:
			fmt.Fprintf(&members, "---| %s\n", a.tagged(f.Name, f.Type, side))
		}
	}
	switch {
	case t.Kind == wit.Record || t.Kind == wit.Flags:
		return "---@class " + name + "\n" + members.String()
	case t.Kind == wit.Enum || t.Kind == wit.Variant:
		return "---@alias " + name + "\n" + members.String()
	case t.Kind == wit.Resource && side == wit.Import:
		return "---@class " + name + "\n---@field drop fun(self: " + name + ")\n"
	case t.Kind == wit.Resource:
		return "---@alias " + name + " table\n"
	}
	return "---@alias " + name + " " + a.structure(t, side) + "\n"
}

// field returns a name as it follows @field, where a few words would be taken for a visibility.
func field(name string) string {
	if name = luaname.Key(name); slices.Contains([]string{"public", "protected", "private", "package"}, name) {
		return "public " + name
	}
	return name
}

// results returns the types of what a function returns.
func (a *api) results(f *wit.Func, side wit.Side) []string {
	switch h := a.handlers.For(f); {
	case f.Result == nil:
		return nil
	case h != nil && side == wit.Export && h.IsFilter():
		return []string{a.typ(f.Params[0].Type, side) + "|false|nil"}
	case !is(f.Result, wit.Result):
		return []string{a.typ(f.Result, side)}
	}
	result := f.Result
	for side = a.lowered.Side(result, side); result.Kind == wit.Alias; side = a.lowered.Side(result, side) {
		result = result.Elem
	}
	var ok string
	var err []string
	if result.Ok != nil {
		ok = a.present(result.Ok, side)
	}
	if result.Err != nil {
		err = []string{a.present(result.Err, side) + "|nil"}
	}
	return append([]string{cmp.Or(ok, "true") + "|nil"}, err...)
}

// comment returns a doc comment as lines that cannot be taken for annotations.
func comment(docs string) string {
	var s strings.Builder
	for line := range strings.Lines(text.SafeLines(strings.TrimSpace(docs))) {
		if words := strings.TrimSpace(line); strings.HasPrefix(words, "@") || strings.HasPrefix(words, "|") {
			line = `\` + words
		}
		s.WriteString(strings.TrimSpace("--- "+line) + "\n")
	}
	return s.String()
}
