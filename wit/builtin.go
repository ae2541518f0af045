package wit

import (
	"embed"
	"io/fs"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

const builtinPackage = "pfx:mods"

//go:embed mods/*.wit
var embedded embed.FS

// Builtins returns the files of pfx's own package, pfx:mods. pfx needs no copy of
// them, but other WIT tools look for one in a folder under `deps`.
func Builtins() fs.FS {
	files, _ := fs.Sub(embedded, "mods") // fails only for a malformed name
	return files
}

func builtinUnit() *unit {
	l := &loader{fsys: Builtins(), shown: func(name string) string { return builtinPackage + "/" + name }}
	return newUnit(l.folder(".")...)
}

// checkBuiltinCopy refuses a copy of pfx:mods that would make mods expect what pfx
// does not provide. It may lack whole interfaces.
func checkBuiltinCopy(theirs *unit) {
	const remedy = "delete the copy, or replace it with pfx's"
	ours := builtinUnit()
	if theirs.PackageName != ours.PackageName {
		fail(theirs.Pos, "this is a copy of `%s`, but pfx has `%s`; %s", theirs.PackageName, ours.PackageName, remedy)
	}
	want, got := signatures(ours), signatures(theirs)
	for _, name := range slices.Sorted(maps.Keys(theirs.symbols)) {
		sym := theirs.symbols[name]
		if own := ours.symbols[name]; own == nil || own.kind != sym.kind {
			fail(sym.Pos, "this copy of `%s` disagrees with pfx's own, which has no `%s`; %s", builtinPackage, name, remedy)
		}
		for _, s := range want[name] {
			if !slices.Contains(got[name], s) {
				fail(sym.Pos, "this copy of `%s` disagrees with pfx's own, where `%s` has `%s`; %s", builtinPackage, name, s, remedy)
			}
		}
		for _, s := range got[name] {
			if !slices.Contains(want[name], s) {
				fail(sym.Pos, "this copy of `%s` disagrees with pfx's own, where `%s` has no `%s`; %s", builtinPackage, name, s, remedy)
			}
		}
	}
}

// signatures resolves a package alone, and spells out the items of each interface.
func signatures(u *unit) map[string][]string {
	r := newResolver(Options{AllFeatures: true})
	r.add(u)
	r.resolveAll()
	all := &World{Decl: Decl{Name: builtinPackage}, Package: u.Package}
	for _, iface := range u.Interfaces {
		all.Imports = append(all.Imports, &WorldItem{Decl: Decl{Name: iface.ID()}, Interface: iface})
	}
	lowered, err := all.Lower()
	if err != nil {
		panic(err)
	}
	items := map[string][]string{}
	for _, iface := range u.Interfaces {
		out := lowered.Interface(iface, Import)
		for _, def := range out.Types {
			items[iface.Name] = append(items[iface.Name], spelling(def))
		}
		for _, f := range out.Funcs {
			items[iface.Name] = append(items[iface.Name], f.Expanded())
		}
	}
	return items
}

func spelling(def schema.TypeDef) string {
	if def.Resource != nil {
		return "resource " + def.Name
	}
	const before = ": func() -> "
	return "type " + def.Name + " = " + (&schema.Func{Result: def.Type}).Expanded()[len(before):]
}
