// Package luaname spells a world's names as a Lua script has them, for the interpreter
// and for the annotations that an editor reads. docs/mods/lua.md has the whole mapping.
package luaname

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

var keywords = strings.Fields(`and break do else elseif end false for function goto if in local nil not or
	repeat return then true until while`)

// globals are Lua's own, those that it lacks here, and pfx's.
var globals = strings.Fields(`assert collectgarbage coroutine debug dofile error getmetatable io ipairs load loadfile
	math next os package pairs pcall print rawequal rawget rawlen rawset require select setmetatable string table
	tonumber tostring type utf8 warn xpcall state metatables on_restored`)

// Case returns the string for a case of an enum or a variant.
func Case(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Key returns the name of a field, a flag, a parameter, or a member of an interface.
func Key(name string) string {
	if name = Case(name); slices.Contains(keywords, name) {
		return name + "_"
	}
	return name
}

// Member returns where a function lies in its interface's table: under a resource's name,
// if it belongs to one, and then its own. A constructor is `new`.
func Member(f *schema.Func) (resource, name string) {
	kind, rest, ok := strings.Cut(f.Name, "]")
	if !ok {
		return "", Key(f.Name)
	}
	if kind == "[constructor" {
		return Key(rest), "new"
	}
	resource, name, _ = strings.Cut(rest, ".")
	if name = Key(name); name == "new" || name == "drop" {
		name += "_"
	}
	return Key(resource), name
}

// A Place is where a script has a function: a global, and then up to two keys.
type Place []string

// String returns the place as a script writes it.
func (p Place) String() string { return strings.Join(p, ".") }

// Places returns the place of each of a world's functions. A global that is taken gets an
// underscore at its end, until it is free. The world's imports choose first, then its
// exports, then pfx's interfaces and last those of other mods.
func Places(world *schema.World, others ...*schema.Interface) map[*schema.Func]Place {
	places, taken := map[*schema.Func]Place{}, map[string]bool{}
	claim := func(name string) string {
		for taken[name] || slices.Contains(globals, name) {
			name += "_"
		}
		taken[name] = true
		return name
	}
	isPfx := func(i *schema.Interface) bool { return strings.HasPrefix(i.Name, "pfx:mods/") }
	own := slices.DeleteFunc(slices.Clone(world.Imports), isPfx)
	pfx := slices.DeleteFunc(slices.Clone(world.Imports), func(i *schema.Interface) bool { return !isPfx(i) })
	for _, i := range slices.Concat(own, world.Exports, pfx, others) {
		claimed := map[string]string{}
		for _, f := range i.Funcs {
			resource, name := Member(f)
			place := slices.DeleteFunc(Place{table(i), resource, name}, func(s string) bool { return s == "" })
			if claimed[place[0]] == "" {
				claimed[place[0]] = claim(place[0])
			}
			place[0], places[f] = claimed[place[0]], place
		}
	}
	return places
}

// table returns the name that an interface would like, or "" for the world's own functions.
func table(i *schema.Interface) string {
	name, _, _ := strings.Cut(i.Name, "@")
	return Key(name[strings.LastIndexAny(name, "/:")+1:])
}
