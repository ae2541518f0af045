package cgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// reserved are the names that wit-bindgen writes with an underscore after them: the
// keywords of C and C++ that WIT can spell, its own parameters, and the standard streams.
var reserved = strings.Fields(`alignas alignof and asm auto bitand bitor bool break case catch char class compl concept
	const consteval constexpr constinit continue decltype default delete do double else enum explicit export extern false
	float for friend goto if inline int long mutable namespace new noexcept not nullptr operator or private protected
	public reflexpr register requires return short signed sizeof static struct switch synchronized template this throw
	true try typedef typeid typename union unsigned using virtual void volatile while xor
	ret err stdin stdout stderr`)

var underscores = strings.NewReplacer("-", "_", ".", "_", "+", "_", "]", "_", "[", "")

func snake(name string) string { return strings.ToLower(underscores.Replace(name)) }

// ident returns the name of a field or a parameter.
func ident(name string) string {
	if slices.Contains(reserved, name) {
		return name + "_"
	}
	return snake(name)
}

// prefix returns what starts the names of an interface, or of the world if that is nil.
func (h *header) prefix(in *wit.Interface, side wit.Side) string {
	switch items := h.world.Items(side); {
	case in == nil:
		return snake(h.world.Name)
	case in.Name == "":
		return snake(items[slices.IndexFunc(items, func(item *wit.WorldItem) bool { return item.Interface == in })].Name)
	}
	pkg := in.Package
	words := []string{snake(pkg.Namespace), snake(pkg.Name)}
	if side == wit.Export {
		words = slices.Insert(words, 0, "exports")
	}
	twin := func(other *wit.Package) bool { return other != pkg && other.Unversioned() == pkg.Unversioned() }
	if pkg.Version != "" && slices.ContainsFunc(h.model.Packages, twin) {
		words = append(words, underscores.Replace(pkg.Version))
	}
	return strings.Join(append(words, snake(in.Name)), "_")
}

var scalars = map[wit.Kind]string{
	wit.Bool: "bool", wit.Char: "uint32_t", wit.F32: "float", wit.F64: "double",
	wit.S8: "int8_t", wit.S16: "int16_t", wit.S32: "int32_t", wit.S64: "int64_t",
	wit.U8: "uint8_t", wit.U16: "uint16_t", wit.U32: "uint32_t", wit.U64: "uint64_t",
}

// typ returns the C type for one that the current part mentions.
func (h *header) typ(t *wit.Type) string {
	if t.Name == "" {
		return h.anonymous(t)
	}
	return h.prefix(t.Interface, h.lowered.Side(t, h.Side)) + "_" + typeName(t) + "_t"
}

// anonymous returns the name of a type's structure. That belongs to the interface of the
// named types in it, and to the world if it holds only primitives.
func (h *header) anonymous(t *wit.Type) string {
	if name, ok := scalars[t.Kind]; ok {
		return name
	}
	prefix, bare := snake(h.world.Name), *t
	bare.Name = ""
	if named := find(&bare, isNamed); named != nil {
		prefix = h.prefix(named.Interface, h.lowered.Side(named, h.Side))
	} else if isShape(t) {
		prefix = h.firstIn[h.shapeOf(t)].prefix
	}
	return prefix + "_" + typeName(&bare) + "_t"
}

func isNamed(t *wit.Type) bool { return t.Name != "" }

func isShape(t *wit.Type) bool {
	return find(t, isNamed) == nil && find(t, func(t *wit.Type) bool { return t.Kind == wit.Result }) != nil
}

// find returns the first type in t, or t itself, that matches.
func find(t *wit.Type, matches func(*wit.Type) bool) *wit.Type {
	if matches(t) {
		return t
	}
	for _, part := range t.Parts() {
		if found := find(part, matches); found != nil {
			return found
		}
	}
	return nil
}

// typeName returns the part of a type's name that follows its prefix, such as list_option_u8.
func typeName(t *wit.Type) string {
	switch {
	case t == nil:
		return "void"
	case t.Name != "":
		return snake(t.Name)
	}
	name, parts := t.Kind.String(), t.Parts()
	switch t.Kind {
	case wit.Char:
		name += "32"
	case wit.Tuple:
		name += strconv.Itoa(len(parts))
	case wit.Result:
		parts = []*wit.Type{t.Ok, t.Err}
	}
	for _, part := range parts {
		name += "_" + typeName(part)
	}
	return name
}
