package lua

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/luaname"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A binding is a world as one mod has it in Lua. A replay has the same functions in another
// order and grouping, and must cost the same fuel, so they are numbered in the order of their names.
type binding struct {
	manifest         runtime.Manifest
	api              schema.World // with the interfaces of dependencies, and the exports that pfx calls
	vocabulary       vocabulary
	imports, exports []*function
	resources        []*resource
}

// A function is an import or an export.
type function struct {
	*schema.Func
	in    *schema.Interface
	place luaname.Place
	core  wasm.FuncType

	// An import has a denial if the mod may never call it, and needs if the player decides that.
	denial string
	needs  []need
	rules  []annotation.Check

	role    role
	defined bool // whether the script has the export
}

// A role is how the glue treats an export: see Role in glue/boot.h.
type role uint32

const (
	plain role = iota
	start
	notification
	filter
	save
	restore
)

type resource struct {
	*schema.Resource
	scripted bool   // whether the script implements it, and not the game
	drop     uint32 // the number of that import, which those to make and to read a handle follow
}

func bind(m runtime.Manifest, request script.Request, s *sources) (*binding, error) {
	b := &binding{manifest: m, api: request.API, vocabulary: vocabularyOf(s, m.API, request.API.Version)}
	others := offersOf(request.Dependencies)
	// A replay has those among the game's own.
	b.api.Imports = slices.DeleteFunc(slices.Clone(b.api.Imports), func(i *schema.Interface) bool { return slices.Contains(others, i) })
	made := b.vocabulary.ungrown(b.api.Exports)
	b.api.Imports = b.vocabulary.withoutNewCases(b.api.Imports, made)
	b.api.Exports = b.vocabulary.withoutNewCases(withHandlers(b.api.Exports), made)
	places := luaname.Places(&b.api, others...)
	b.api.Imports = slices.Concat(b.api.Imports, others)

	list := func(side []*schema.Interface, core func(*schema.Func) (params, results []layout.Core)) (funcs []*function) {
		for _, i := range side {
			for _, f := range i.Funcs {
				params, results := core(f)
				funcs = append(funcs, &function{Func: f, in: i, place: places[f], core: wasm.FuncType{Params: valTypes(params), Results: valTypes(results)}})
			}
		}
		slices.SortFunc(funcs, func(a, b *function) int {
			return cmp.Or(cmp.Compare(a.in.Name, b.in.Name), cmp.Compare(a.Name, b.Name))
		})
		return funcs
	}
	b.imports, b.exports = list(b.api.Imports, functype.Lowered), list(b.api.Exports, functype.Lifted)
	for _, f := range b.exports {
		f.role = roleOf(f)
	}
	b.findResources()
	return b, b.gate(others)
}

func valTypes(cores []layout.Core) []wasm.ValType {
	types := make([]wasm.ValType, len(cores))
	for i, c := range cores {
		types[i] = wasm.ValType(c)
	}
	return types
}

// withHandlers returns the exports with the world's own functions and the handlers in one interface, which is last.
func withHandlers(exports []*schema.Interface) (all []*schema.Interface) {
	own := &schema.Interface{}
	add := func(funcs []*schema.Func) {
		for _, f := range funcs {
			if own.Func(f.Name) == nil {
				own.Funcs = append(own.Funcs, f)
			}
		}
	}
	for _, i := range exports {
		if i.Name != "" {
			all = append(all, i)
			continue
		}
		add(i.Funcs)
		own.Types = append(own.Types, i.Types...)
	}
	add(builtin.All)
	return append(all, own)
}

// offersOf returns the interfaces of the dependencies. One that two of them export is neither's.
func offersOf(dependencies []*script.Dependency) []*schema.Interface {
	var all []*schema.Interface
	for _, d := range dependencies {
		all = append(all, d.Offers...)
	}
	return slices.DeleteFunc(slices.Clone(all), func(i *schema.Interface) bool {
		rivals := slices.DeleteFunc(slices.Clone(all), func(other *schema.Interface) bool { return other == i })
		return len(i.Funcs) == 0 || schema.FindInterface(rivals, i.Name) != nil
	})
}

// isHandler reports whether f is one of [builtin.All], by its name and its type.
func (f *function) isHandler() bool {
	return f.in.Name == "" && slices.ContainsFunc(builtin.All, func(h *schema.Func) bool { return h.Name == f.Name && new(functype.Comparer).Funcs(h, f.Func) })
}

func roleOf(f *function) role {
	switch event := marked(f.Meta, "event"); {
	case f.isHandler() && f.Name == "save":
		return save
	case f.isHandler() && f.Name == "restore":
		return restore
	case marked(f.Meta, "start") || marked(f.Meta, script.RecordedStart):
		return start
	case event && f.Result != nil:
		return filter
	case event || f.isHandler():
		return notification
	}
	return plain
}

func marked(m schema.Meta, name string) bool {
	_, ok := m.Annotation(name)
	return ok
}

// findResources lists them, and numbers their imports after the functions.
func (b *binding) findResources() {
	next := uint32(len(b.imports))
	for side, interfaces := range [][]*schema.Interface{b.api.Imports, b.api.Exports} {
		for _, i := range slices.SortedFunc(slices.Values(interfaces), func(x, y *schema.Interface) int { return strings.Compare(x.Name, y.Name) }) {
			for _, def := range i.Types {
				if def.Resource != nil && b.resource(def.Resource) == nil {
					b.resources = append(b.resources, &resource{def.Resource, side == 1, next})
					next += uint32(1 + 2*side)
				}
			}
		}
	}
}

func (b *binding) resource(r *schema.Resource) *resource {
	if i := slices.IndexFunc(b.resources, func(have *resource) bool { return have.Resource == r }); i >= 0 {
		return b.resources[i]
	}
	return nil
}

// importNumber returns that of a function in one of pfx's interfaces, or -1 if the mod cannot call it.
func (b *binding) importNumber(iface, name string) int {
	return slices.IndexFunc(b.imports, func(f *function) bool {
		return f.Name == name && f.denial == "" && strings.HasPrefix(f.in.Name, "pfx:mods/"+iface+"@")
	})
}

// shape identifies the functions and their types, on whose numbers and layouts a snapshot depends.
func (b *binding) shape() [sha256.Size]byte {
	var all []byte
	for _, f := range slices.Concat(b.imports, b.exports) {
		all = fmt.Appendln(all, f.place, f.Expanded(), f.denial == "")
	}
	return sha256.Sum256(all)
}

// world returns what the mod may import, and does export.
func (b *binding) world() *schema.World {
	kept := map[*schema.Func]bool{}
	for _, f := range b.imports {
		kept[f.Func] = f.denial == ""
	}
	for _, f := range b.exports {
		kept[f.Func] = f.defined
	}
	narrow := func(side []*schema.Interface) (narrowed []*schema.Interface) {
		for _, i := range side {
			part := *i
			part.Funcs = slices.DeleteFunc(slices.Clone(i.Funcs), func(f *schema.Func) bool { return !kept[f] })
			narrowed = append(narrowed, &part)
		}
		return narrowed
	}
	exports := slices.DeleteFunc(narrow(b.api.Exports), func(i *schema.Interface) bool { return len(i.Funcs) == 0 && !hasResources(i) })
	return &schema.World{Imports: slices.DeleteFunc(narrow(b.api.Imports), func(i *schema.Interface) bool { return len(i.Funcs)+len(i.Types) == 0 }), Exports: exports}
}

func hasResources(i *schema.Interface) bool {
	return slices.ContainsFunc(i.Types, func(def schema.TypeDef) bool { return def.Resource != nil })
}
