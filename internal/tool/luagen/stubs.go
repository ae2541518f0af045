package luagen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/wit"
)

// Stubs returns a function for each export that the game requires, which returns zero, and
// a comment that shows how to hear an event.
func Stubs(world *wit.World) (string, error) {
	a, err := newAPI(world)
	if err != nil {
		return "", err
	}
	var stubs strings.Builder
	example := ""
	for _, part := range a.parts {
		if part.Side == wit.Import {
			continue
		}
		tables := a.emptyTables(part)
		for _, f := range part.Funcs {
			if !keepsState(part, f) && a.isRequired(part, f) {
				stubs.WriteString(tables + "\n" + a.stub(f))
				tables = ""
			}
		}
		isEvent := func(f *wit.Func) bool { return marked(a.lowered.Func(f, wit.Export).Meta, "event") }
		if i := slices.IndexFunc(part.Funcs, isEvent); i >= 0 && example == "" {
			example = tables + "\n" + a.stub(part.Funcs[i])
		}
	}
	if example != "" {
		stubs.WriteString("\n--[[ To hear an event, define its function. The annotations list them all.\n" + strings.ReplaceAll(example, "]]", "] ]") + "]]\n")
	}
	return stubs.String(), nil
}

func marked(m schema.Meta, name string) bool {
	_, ok := m.Annotation(name)
	return ok
}

func (a *api) isRequired(part outline.Part, f *wit.Func) bool {
	return a.handlers.For(f) == nil && !marked(a.lowered.Func(f, wit.Export).Meta, "optional") &&
		!marked(a.lowered.Interface(part.Interface, wit.Export).Meta, "optional")
}

// emptyTables returns the statements that must come before an exported interface's functions.
func (a *api) emptyTables(part outline.Part) string {
	var s strings.Builder
	paths := a.tablePaths(part)
	for _, r := range append([]*wit.Type{nil}, part.Types...) {
		if paths[r] != "" {
			s.WriteString("\n" + paths[r] + " = {}")
		}
	}
	if s.Len() == 0 {
		return ""
	}
	return s.String() + "\n"
}

func (a *api) stub(f *wit.Func) string {
	body, z := "", &zeroer{api: a}
	switch h := a.handlers.For(f); {
	case h != nil && h.IsFilter():
		body = "  -- " + filterNote + "\n"
	case is(f.Result, wit.Result) && outline.Unaliased(f.Result).Ok == nil:
		body = "  return true\n"
	case is(f.Result, wit.Result):
		ok := outline.Unaliased(f.Result).Ok
		if body = "  return " + z.zero(ok, wit.Export) + "\n"; is(ok, wit.Option) {
			body = "  return { value = nil }\n"
		}
	case f.Result != nil:
		body = "  return " + z.zero(f.Result, wit.Export) + "\n"
	}
	if z.parts > maxZeroParts {
		body = "  error(\"not written yet\")\n"
	}
	return comment(handler.Prose(f.Docs)) + a.function(f, wit.Export) + "\n" + body + "end\n"
}

// maxZeroParts is the size of the largest zero value that is worth writing out.
const maxZeroParts = 64

// A zeroer writes one value, and counts its parts.
type zeroer struct {
	*api
	parts int
}

// zero returns an expression for a type's simplest value.
func (z *zeroer) zero(t *wit.Type, side wit.Side) string {
	if z.parts++; z.parts > maxZeroParts {
		return ""
	}
	tagged := func(name string, payload *wit.Type) string {
		if payload == nil {
			return "{ tag = " + strconv.Quote(luaname.Case(name)) + " }"
		}
		return "{ tag = " + strconv.Quote(luaname.Case(name)) + ", value = " + z.zero(payload, side) + " }"
	}
	switch side = z.lowered.Side(t, side); t.Kind {
	case wit.Alias, wit.Own:
		return z.zero(t.Elem, side)
	case wit.Bool:
		return "false"
	case wit.Char:
		return `" "`
	case wit.Option:
		return "nil"
	case wit.Enum:
		return strconv.Quote(luaname.Case(t.Fields[0].Name))
	case wit.Variant:
		return tagged(t.Fields[0].Name, t.Fields[0].Type)
	case wit.Result:
		return tagged("ok", t.Ok)
	case wit.Record, wit.Tuple:
		parts := make([]string, len(t.Fields))
		for n, f := range t.Fields {
			if parts[n] = z.zero(f.Type, side); t.Kind == wit.Record {
				parts[n] = luaname.Key(f.Name) + " = " + parts[n]
			}
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case wit.Resource:
		if side == wit.Import {
			z.parts += maxZeroParts // only the game can make one of its resources
		}
		return "{}"
	case wit.String, wit.List, wit.Flags:
		if t.Kind == wit.String || isBytes(t) {
			return `""`
		}
		return "{}"
	}
	return "0"
}
