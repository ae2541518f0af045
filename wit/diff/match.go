package diff

import (
	"cmp"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

type cause uint8

const (
	noImport      cause = iota // the game lacks it
	wrongImport                // its types differ
	wrongExport                // the same
	noExport                   // the game requires it, and mods lack it
	maybeNoExport              // the game requires it, and mods may lack it
	absentExport               // mods lack it, which the game allows
)

// A mismatch is an item on which a game's API and the one that mods were made for differ.
type mismatch struct {
	cause     cause
	name      string
	game, mod string // as WIT

	differences []functype.Difference // of a function's type
	sameTypes   bool                  // whether those are only of annotations
}

// A matcher checks all mods that could be made for one API against a game with another.
type matcher struct {
	game, mod *schema.World
	// resources gives the game's resource for each of the mod's, or nil if it has none.
	resources map[*schema.Resource]*schema.Resource
	types     functype.Comparer
	found     []mismatch
}

func mismatches(game, mod *schema.World) []mismatch {
	m := &matcher{game: game, mod: mod, resources: map[*schema.Resource]*schema.Resource{}}
	m.types.SameResource = func(game, mod *schema.Resource) bool { return m.resources[mod] == game }
	offered, made := byBaseName(game.Imports), byBaseName(mod.Exports)
	for _, wanted := range mod.Imports {
		m.checkImport(wanted, counterpart(wanted, mod, game, offered))
	}
	for _, wanted := range game.Exports {
		m.checkExport(wanted, counterpart(wanted, game, mod, made))
	}
	return m.found
}

// byBaseName gathers the versions of each interface.
func byBaseName(list []*schema.Interface) map[string][]*schema.Interface {
	versions := map[string][]*schema.Interface{}
	for _, i := range list {
		base, _, _ := strings.Cut(i.Name, "@")
		versions[base] = append(versions[base], i)
	}
	return versions
}

// counterpart returns the interface that stands for one of from's among those of to.
func counterpart(i *schema.Interface, from, to *schema.World, among map[string][]*schema.Interface) *schema.Interface {
	base, version, _ := strings.Cut(i.Name, "@")
	found := schema.FindInterface(among[base], i.Name)
	if found == nil && version == from.Version && to.Version != "" && version != "" && strings.HasPrefix(base, from.Package+"/") {
		// Only the worlds' versions keep the two apart, which the report says once.
		return schema.FindInterface(among[base], base+"@"+to.Version)
	}
	return found
}

func (m *matcher) add(c cause, i *schema.Interface, item, game, mod string) {
	name := cmp.Or(item, i.Name)
	if base, _, _ := strings.Cut(i.Name, "@"); base != "" && item != "" {
		name = base + "#" + item
	}
	m.found = append(m.found, mismatch{cause: c, name: name, game: game, mod: mod})
}

func (m *matcher) checkImport(wanted, offered *schema.Interface) {
	whole := offered == nil && wanted.Name != ""
	offered = cmp.Or(offered, &schema.Interface{})
	before := len(m.found)

	resources := resourcesOf(offered)
	for _, def := range wanted.Types {
		if def.Resource == nil {
			continue // a value type matters only in the functions that mention it
		}
		switch first, seen := m.resources[def.Resource]; {
		case !seen:
			if m.resources[def.Resource] = resources[def.Name]; resources[def.Name] == nil {
				m.add(noImport, wanted, def.Name, "", "resource "+def.Name)
			}
		case first != nil && resources[def.Name] != nil && resources[def.Name] != first:
			m.add(wrongImport, wanted, def.Name, "", "")
		}
	}
	funcs := funcsOf(offered)
	for _, f := range wanted.Funcs {
		if have := funcs[f.Name]; have == nil {
			m.add(noImport, wanted, f.Name, "", f.String())
		} else {
			m.checkType(wrongImport, wanted, have, f)
		}
	}
	if whole && len(m.found) > before {
		m.found = m.found[:before]
		m.add(noImport, wanted, "", "", "")
	}
}

func (m *matcher) checkExport(wanted, made *schema.Interface) {
	if made != nil {
		resources := resourcesOf(wanted)
		for _, def := range made.Types {
			if def.Resource != nil && m.resources[def.Resource] == nil {
				m.resources[def.Resource] = resources[def.Name]
			}
		}
	}
	funcs := funcsOf(cmp.Or(made, &schema.Interface{}))
	for _, f := range wanted.Funcs {
		have := funcs[f.Name]
		// refuses reports whether a mod made for the given version may lack f, and be refused for it.
		refuses := func(version string) bool {
			lacksFunc := made != nil && (have == nil || have.MayBeAbsent(version))
			lacksInterface := made == nil || made.MayBeAbsent(version)
			return !f.MayBeAbsent(version) && (lacksFunc || lacksInterface && !wanted.MayBeAbsent(version))
		}
		switch {
		case have == nil && refuses(m.mod.Version):
			m.add(noExport, wanted, f.Name, f.String(), "")
		case have == nil:
			m.add(absentExport, wanted, f.Name, f.String(), "")
		case refuses(m.mod.Version) || refuses(earliest(m.mod.Version)):
			m.add(maybeNoExport, wanted, f.Name, "", "")
			fallthrough
		default:
			m.checkType(wrongExport, wanted, f, have)
		}
	}
}

func (m *matcher) checkType(c cause, i *schema.Interface, game, mod *schema.Func) {
	// Each function has a Differ of its own, so that it lists a type that others have too.
	differ := functype.Differ{Comparer: m.types}
	if differences := differ.Differences(game, mod, c == wrongExport); differences != nil {
		m.add(c, i, mod.Name, "", "")
		last := &m.found[len(m.found)-1]
		last.differences, last.sameTypes = differences, m.types.Funcs(game, mod)
	}
}

func funcsOf(i *schema.Interface) map[string]*schema.Func {
	funcs := map[string]*schema.Func{}
	for _, f := range i.Funcs {
		funcs[f.Name] = f
	}
	return funcs
}

func resourcesOf(i *schema.Interface) map[string]*schema.Resource {
	resources := map[string]*schema.Resource{}
	for _, def := range i.Types {
		resources[def.Name] = def.Resource
	}
	return resources
}
