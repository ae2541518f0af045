package wit

import (
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/spell"
)

// A scope resolves the types and functions of one interface or world.
type scope struct {
	*resolver
	file  *file
	owner *Decl
	iface *Interface // one of these two is set
	world *World
	live  bool // the owner is part of the model

	types map[string]*Type // whether on or off
	names nameSet
}

func (r *resolver) newScope(in *file, owner *Decl, live bool) *scope {
	return &scope{
		resolver: r, file: in, owner: owner,
		live:  live && r.admit(in.Package, owner.Gate, owner.Pos),
		types: map[string]*Type{}, names: nameSet{},
	}
}

// keeps reports whether an item with the given gate is part of the model.
func (s *scope) keeps(g Gate, at Pos) bool { return s.live && s.admit(s.file.Package, g, at) }

func (r *resolver) resolveInterface(in *file, it *item, live bool) *Interface {
	iface := &Interface{Decl: it.Decl, Package: in.Package}
	s := r.newScope(in, &it.Decl, live)
	s.iface, r.scopes[iface] = iface, s

	iface.Types = s.resolveTypes(it.body)
	used := map[*Interface]bool{}
	for _, t := range iface.Types {
		if t.isUsed() && !used[t.Elem.Interface] {
			used[t.Elem.Interface] = true
			iface.Uses = append(iface.Uses, t.Elem.Interface)
		}
	}
	for _, member := range it.body {
		switch member.kind {
		case typeItem:
			iface.Funcs = append(iface.Funcs, s.resolveResourceFuncs(member.typ)...)
		case funcItem:
			s.names.add("name", member.ident())
			if s.resolveFunc(member.fn) {
				iface.Funcs = append(iface.Funcs, member.fn)
			}
		}
	}
	return iface
}

// resolveTypes resolves the `use`s and type declarations in body, and returns the
// types that are kept.
func (s *scope) resolveTypes(body []*item) []*Type {
	var all, kept []*Type
	for _, it := range body {
		switch it.kind {
		case useItem:
			taken := s.resolveUse(it)
			all = append(all, taken...)
			for i, t := range taken {
				if s.define(t, it.names[i].from.pos) {
					s.requireEnabled(&t.Elem.Decl, it.names[i].from.pos)
					kept = append(kept, t)
				}
			}
		case typeItem:
			all = append(all, it.typ)
		}
	}

	index := map[string]int{}
	for i, t := range all {
		if index[t.Name] = i; !t.isUsed() {
			s.names.add("name", t.ident())
		}
	}
	edges := make([][]edge, len(all))
	for i, t := range all {
		if !t.isUsed() {
			t.eachReference(func(ref *Type) {
				to, ok := index[ref.Name]
				if !ok {
					s.failUnknown(ref, slices.Collect(maps.Keys(index)))
				}
				edges[i] = append(edges[i], edge{to, ref.Pos})
			})
		}
	}
	order, cycle := dependencyOrder(edges)
	if cycle != nil {
		fail(cycle.pos, "type `%s` contains itself, and WIT has no recursive types; use an index into a list, or a resource", all[cycle.to].Name)
	}
	for _, i := range order {
		if t := all[i]; s.types[t.Name] == nil {
			checkFields(t)
			keep := s.define(t, t.Pos)
			if s.resolveParts(t, t.Pos, keep); keep {
				kept = append(kept, t)
			}
		}
	}
	return kept
}

func (t *Type) eachReference(f func(*Type)) {
	for _, part := range t.Parts() {
		if part.Kind == reference {
			f(part)
		} else {
			part.eachReference(f)
		}
	}
}

// define puts a named type in the scope, and reports whether it is kept.
func (s *scope) define(t *Type, at Pos) bool {
	t.Interface, t.World = s.iface, s.world
	s.types[t.Name] = t
	if s.enabled(t.Gate) && !s.enabled(s.owner.Gate) {
		fail(at, "`%s` needs a gate, as `%s` has: `@unstable(feature = %s)`", t.Name, s.owner.Name, s.owner.Gate.Feature)
	}
	return s.keeps(t.Gate, at)
}

func (s *scope) resolveUse(it *item) []*Type {
	// A use that is off may name what this version of another package lacks.
	var from *scope
	if p := s.file.expand(it.path); !p.foreign() || s.enabled(it.Gate) {
		sym := s.lookup(s.file, p, interfaceItem)
		if from = s.scopes[sym.iface]; p.foreign() && s.live {
			s.require(sym, p)
		}
	}
	taken := make([]*Type, len(it.names))
	for i, name := range it.names {
		t := &Type{Decl: Decl{Name: name.to.name, Pos: name.to.pos, Gate: it.Gate}, Kind: Alias}
		if from == nil {
			t.Elem = &Type{Kind: Resource, Interface: &Interface{}} // which passes every check
		} else if t.Elem = from.types[name.from.name]; t.Elem == nil {
			hint := spell.DidYouMean(name.from.name, slices.Collect(maps.Keys(from.types)))
			if from.names[name.from.name].name == name.from.name {
				hint = "; that is a function, and `use` takes only types"
			}
			fail(name.from.pos, "interface `%s` has no type `%s`%s", it.path, name.from.name, hint)
		}
		s.names.add("name", name.to)
		taken[i] = t.finish()
	}
	return taken
}

func checkFields(t *Type) {
	what, ok := map[Kind]string{Record: "field", Variant: "case", Enum: "case", Flags: "flag"}[t.Kind]
	if !ok {
		return
	}
	if len(t.Fields) == 0 && (t.Kind == Variant || t.Kind == Enum) {
		fail(t.Pos, "%s `%s` needs at least one %s", t.Kind, t.Name, what)
	}
	checkDistinct(what, t.Fields)
}

func checkDistinct(what string, fields []Field) {
	names := nameSet{}
	for _, f := range fields {
		names.add(what, ident{f.Name, f.Pos})
	}
}

// resolveParts replaces the references in t. If t is kept, what it mentions must be
// too, and at is the place to blame.
func (s *scope) resolveParts(t *Type, at Pos, kept bool) *Type {
	t.replaceParts(func(part *Type, in *Field) *Type {
		switch {
		case t.Kind == Record:
			return s.resolveValue(part, in.Pos, kept)
		case t.Kind == Alias && part.Kind == reference:
			return s.resolveName(part, at, kept)
		case t.Kind == Own || t.Kind == Borrow:
			named := s.resolveName(part, at, kept)
			if named.unaliased().Kind != Resource {
				fail(part.Pos, "`%s` is not a resource, so it cannot go in `%s<…>`", part.Name, t.Kind)
			}
			return named
		}
		return s.resolveValue(part, at, kept)
	})
	return t.finish()
}

// resolveValue resolves the type of a value, where a resource stands for its handle.
func (s *scope) resolveValue(t *Type, at Pos, kept bool) *Type {
	if t.Kind != reference {
		return s.resolveParts(t, at, kept)
	}
	named := s.resolveName(t, at, kept)
	if named.unaliased().Kind == Resource {
		return &Type{Decl: Decl{Pos: t.Pos}, Kind: Own, Elem: named}
	}
	return named
}

func (s *scope) resolveName(ref *Type, at Pos, kept bool) *Type {
	t := s.types[ref.Name]
	if t == nil {
		s.failUnknown(ref, slices.Collect(maps.Keys(s.types)))
	}
	if kept {
		s.requireEnabled(&t.Decl, at)
	}
	return t
}

// What other languages, and older WIT, call the primitive types.
var foreignTypeNames = map[string]Kind{
	"float32": F32, "float64": F64, "float": F32, "double": F64, "boolean": Bool, "str": String, "rune": Char, "byte": U8,
	"i8": S8, "i16": S16, "i32": S32, "i64": S64, "int8": S8, "int16": S16, "int32": S32, "int64": S64, "int": S32,
	"uint8": U8, "uint16": U16, "uint32": U32, "uint64": U64, "uint": U32, "usize": U32,
}

func (s *scope) failUnknown(ref *Type, choices []string) {
	if k, ok := foreignTypeNames[ref.Name]; ok {
		fail(ref.Pos, "unknown type `%s`; did you mean `%s`?", ref.Name, k)
	}
	for _, iface := range s.file.Interfaces {
		if t := s.scopes[iface].types[ref.Name]; t != nil && !t.isUsed() {
			fail(ref.Pos, "unknown type `%s`; did you mean to write `use %s.{%[1]s};` first?", ref.Name, iface.Name)
		}
	}
	fail(ref.Pos, "unknown type `%s`%s", ref.Name, spell.DidYouMean(ref.Name, append(choices, kindNames[Bool:String+1]...)))
}

// resolveResourceFuncs resolves a resource's functions, and returns those that are kept.
func (s *scope) resolveResourceFuncs(t *Type) []*Func {
	members := nameSet{}
	for _, f := range t.Funcs {
		id := f.ident()
		if f.Kind == Constructor {
			id.name = f.ComponentName() // a method may be named %constructor
		}
		members.add("function", id)
	}
	t.Funcs = slices.DeleteFunc(t.Funcs, func(f *Func) bool {
		if !s.resolveFunc(f) {
			return true
		}
		s.requireEnabled(&t.Decl, f.Pos)
		return false
	})
	return t.Funcs
}

// resolveFunc reports whether the function is kept.
func (s *scope) resolveFunc(f *Func) bool {
	kept := s.keeps(f.Gate, f.Pos)
	f.pkg = s.file.Package
	checkDistinct("parameter", f.Params)
	for i, p := range f.Params {
		f.Params[i].Type = s.resolveValue(p.Type, f.Pos, kept)
	}
	if f.Result != nil {
		if f.Result = s.resolveValue(f.Result, f.Pos, kept); kept && f.Result.borrows {
			fail(f.Pos, "`%s` returns a `borrow`, which lasts only as long as a call; return an owned handle", f.Name)
		}
	}
	return kept
}
