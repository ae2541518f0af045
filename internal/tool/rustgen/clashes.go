package rustgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/outline"
	"github.com/pfx-mod/pfx/wit"
)

// Clashes returns a warning for each name in a world that is good WIT, but from which
// wit-bindgen's macro makes Rust that does not compile, or that is wrong.
func Clashes(model *wit.Model, world *wit.World) ([]*wit.Error, error) {
	w, err := newWriter(model, world)
	if err != nil {
		return nil, err
	}
	c := &clashFinder{writer: w, used: usedTypes(model, world), reported: map[wit.Pos]bool{}}
	modules := map[wit.Side]scope{wit.Import: {}, wit.Export: {}}
	modules[wit.Import].reserve("wit_bindgen")
	if slices.ContainsFunc(world.Exports, func(item *wit.WorldItem) bool { return item.Interface != nil }) {
		modules[wit.Import].reserve("exports")
	}
	for _, side := range []wit.Side{wit.Import, wit.Export} {
		var names []wit.Field
		for _, item := range world.Items(side) {
			names = append(names, wit.Field{Name: item.Name, Pos: item.Pos})
			if item.Interface != nil {
				c.module(modules[side], item)
			}
		}
		c.unique(names)
	}
	for _, part := range outline.Parts(world) {
		c.part(part)
	}
	return c.found, nil
}

type clashFinder struct {
	*writer
	used     map[*wit.Type]bool
	reported map[wit.Pos]bool
	found    []*wit.Error
}

func (c *clashFinder) warn(pos wit.Pos, message string) {
	if !c.reported[pos] {
		c.reported[pos], c.found = true, append(c.found, &wit.Error{Pos: pos, Msg: message})
	}
}

func (c *clashFinder) fail(pos wit.Pos, format string, args ...any) {
	c.warn(pos, "no Rust mod can be built, since "+fmt.Sprintf(format, args...)+"; rename it")
}

// A scope is one of Rust's namespaces. It says who has each name.
type scope map[string]string

func (s scope) reserve(names ...string) {
	for _, name := range names {
		s[name] = "a name of wit-bindgen's own"
	}
}

// identifier checks that what WIT calls name can be called rust.
func (c *clashFinder) identifier(pos wit.Pos, name, rust string) {
	// The macro does not know of gen, and misses a keyword in capitals.
	if rust == "gen" || rust == "Self" || slices.Contains(rustKeywords, rust) {
		c.fail(pos, "`%s` becomes the keyword `%s`", name, rust)
	}
}

// claim is [clashFinder.identifier] for a name that must be free in a scope.
func (c *clashFinder) claim(s scope, pos wit.Pos, name, rust string) {
	c.identifier(pos, name, rust)
	if owner, taken := s[rust]; taken {
		c.fail(pos, "`%s` and %s both become `%s`", name, owner, rust)
		return
	}
	s[rust] = "`" + name + "`"
}

// unique checks that no two names differ only in their hyphens.
func (c *clashFinder) unique(names []wit.Field) {
	seen := map[string]string{}
	for _, f := range names {
		bare := strings.ToLower(strings.ReplaceAll(f.Name, "-", ""))
		if other, ok := seen[bare]; ok && other != f.Name {
			c.fail(f.Pos, "wit-bindgen, which C needs too, takes `%s` for `%s`", f.Name, other)
		}
		seen[bare] = f.Name
	}
}

// module checks the names of the modules that lead to an interface's.
func (c *clashFinder) module(top scope, item *wit.WorldItem) {
	in := item.Interface
	if in.Name == "" {
		c.claim(top, item.Pos, item.Name, rustName(item.Name))
		return
	}
	pkg := in.Package
	if top[rustName(pkg.Namespace)] != "`"+pkg.Namespace+":`" { // packages share their namespace's
		c.claim(top, pkg.Pos, pkg.Namespace+":", rustName(pkg.Namespace))
	}
	if c.packageModule(pkg) == rustName(pkg.Name) { // the macro escapes no keyword here
		c.identifier(pkg.Pos, pkg.Name, snake(pkg.Name))
	}
	c.identifier(in.Pos, in.Name, rustName(in.Name))
}

func (c *clashFinder) part(part outline.Part) {
	var names []wit.Field
	for _, t := range part.Types {
		names = append(names, wit.Field{Name: t.Name, Pos: t.Pos})
	}
	// Each export also has a function that is named for its kind, its resource and itself.
	entries, methods := scope{}, map[*wit.Type]scope{}
	for _, f := range part.Funcs {
		names = append(names, wit.Field{Name: f.ComponentName(), Pos: f.Pos})
		if f.Resource != nil && methods[f.Resource] == nil {
			methods[f.Resource] = methodsOf(f.Resource, part.Side)
		}
		switch {
		case f.Resource == nil:
			c.identifier(f.Pos, f.Name, rustName(f.Name))
		case f.Kind != wit.Constructor:
			c.claim(methods[f.Resource], f.Pos, f.Name, rustName(f.Name))
		}
		if part.Side == wit.Export {
			c.claim(entries, f.Pos, f.ComponentName(), "_export_"+snake(unbracket.Replace(f.ComponentName()))+"_cabi")
		} else {
			c.temporaries(f)
		}
		c.unique(f.Params)
		for _, p := range f.Params {
			c.identifier(p.Pos, p.Name, rustName(p.Name))
		}
	}
	c.unique(names)
	c.types(part)
}

var unbracket = strings.NewReplacer("[", "", "]", "-", ".", "-")

// methodsOf returns the methods that the macro itself gives a resource.
func methodsOf(r *wit.Type, side wit.Side) scope {
	s := scope{}
	if side == wit.Import {
		s.reserve("handle", "take_handle", "from_handle")
	}
	if slices.ContainsFunc(r.Funcs, func(f *wit.Func) bool { return f.Kind == wit.Constructor }) {
		s["new"] = "the constructor"
	}
	return s
}

func (c *clashFinder) types(part outline.Part) {
	types := scope{}
	if part.Side == wit.Export || part.Interface == nil && len(c.ownFuncs()) > 0 {
		types.reserve("Guest")
	}
	for _, t := range part.Types {
		if t.Kind == wit.Resource && part.Side == wit.Export {
			types.reserve("Guest"+camel(t.Name), rustType(t.Name)+"Borrow", "Sized")
			if name := camel(t.Name); name == "T" || name == "Guest" {
				c.fail(t.Pos, "`%s` becomes `%s`, which wit-bindgen uses too", t.Name, name)
			}
		}
	}
	for _, t := range part.Types {
		c.unique(t.Fields)
		if !c.used[t] && t.Kind != wit.Resource && t.Kind != wit.Enum && t.Kind != wit.Flags {
			continue // the macro leaves it out
		}
		name := rustType(t.Name)
		c.claim(types, t.Pos, t.Name, name)
		switch {
		case t.Kind == wit.Own || t.Kind == wit.Borrow:
			c.warn(t.Pos, fmt.Sprintf("no Rust or C mod can be built, since wit-bindgen fails on `%s`, a name for a handle; write the handle out", t.Name))
		case t.Kind == wit.Flags && slices.Contains([]string{"Guest_", "Some", "None", "Ok", "Err"}, name), name == "RetArea" && part.Side == wit.Import:
			c.fail(t.Pos, "`%s` becomes `%s`, which wit-bindgen uses too", t.Name, camel(t.Name))
		}
		for _, f := range t.Fields {
			switch t.Kind {
			case wit.Record:
				c.identifier(f.Pos, f.Name, rustName(f.Name))
			case wit.Enum, wit.Variant:
				c.identifier(f.Pos, f.Name, camel(f.Name))
			}
		}
	}
}
