package canon

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A match pairs a component's imports and exports with those of the game's API.
type match struct {
	api, mod *schema.World
	madeFor  string // the version of the API that the mod was made for

	// imports gives the API's function for each that the component imports.
	imports map[*schema.Func]member
	// exports gives the component's function for each in the API that it has.
	exports map[*schema.Func]*schema.Func
	// imported gives the API's resource for each that the component imports.
	imported map[*schema.Resource]apiResource
	// exported gives the component's resource for each in the API that it has.
	exported map[*schema.Resource]*schema.Resource
	// games holds the resources that the game implements.
	games map[*schema.Resource]bool

	types functype.Differ
}

// A member is a function together with its interface.
type member struct {
	iface *schema.Interface
	fn    *schema.Func
}

// An apiResource is one of the API's resources together with an interface that names it.
type apiResource struct {
	iface *schema.Interface
	res   *schema.Resource
}

// matchWorlds checks a component's world against the API: every import by name,
// so that a mod is first told what it may not have, and then all by type.
func matchWorlds(api, mod *schema.World, madeFor string) (*match, error) {
	m := &match{
		api: api, mod: mod, madeFor: madeFor,
		imports:  map[*schema.Func]member{},
		exports:  map[*schema.Func]*schema.Func{},
		imported: map[*schema.Resource]apiResource{},
		exported: map[*schema.Resource]*schema.Resource{},
		games:    map[*schema.Resource]bool{},
	}
	m.types.SameResource = m.sameResource
	for _, i := range api.Imports {
		for _, def := range i.Types {
			m.games[def.Resource] = true
		}
	}
	for _, step := range []struct {
		check func(*schema.Interface) *Mismatch
		over  []*schema.Interface
	}{
		{m.importNames, mod.Imports},
		{m.importTypes, mod.Imports},
		{m.exportResources, api.Exports},
		{m.exportFuncs, api.Exports},
	} {
		for _, i := range step.over {
			if err := step.check(i); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func (m *match) sameResource(api, mod *schema.Resource) bool {
	if m.games[api] {
		return m.imported[mod].res == api
	}
	return m.exported[api] == mod
}

func (m *match) importNames(wanted *schema.Interface) *Mismatch {
	offered := schema.FindInterface(m.api.Imports, wanted.Name)
	missing := func(name string) *Mismatch {
		hint := m.otherVersion(offered, wanted.Name)
		return &Mismatch{Interface: wanted.Name, Absent: offered == nil && hint == "", Text: fmt.Sprintf(
			"imports %s, which the game's `%s` API does not offer%s", text.Quote(name), m.api.Name, hint)}
	}
	if offered == nil {
		if wanted.Name != "" {
			return missing(wanted.Name)
		}
		offered = &schema.Interface{}
	}
	for _, def := range wanted.Types {
		if def.Resource == nil {
			continue
		}
		res := offered.Resource(def.Name)
		switch earlier, seen := m.imported[def.Resource]; {
		case !seen && res == nil:
			return missing(wanted.Qualify(def.Name))
		case !seen:
			m.imported[def.Resource] = apiResource{offered, res}
		case res != nil && res != earlier.res:
			return &Mismatch{Type: true, Interface: wanted.Name, Text: fmt.Sprintf(
				"imports %s as another name for the resource `%s`, but in the game's `%s` API they differ",
				text.Quote(wanted.Qualify(def.Name)), earlier.res.Name, m.api.Name)}
		}
	}
	for _, f := range wanted.Funcs {
		fn := offered.Func(f.Name)
		if fn == nil {
			return missing(wanted.Qualify(f.Name))
		}
		m.imports[f] = member{offered, fn}
	}
	return nil
}

// otherVersion points at the API's own version of an interface that did not match.
func (m *match) otherVersion(matched *schema.Interface, name string) string {
	base, _, _ := strings.Cut(name, "@")
	for _, i := range m.api.Imports {
		if b, _, _ := strings.Cut(i.Name, "@"); matched == nil && b == base {
			return fmt.Sprintf("; it has `%s`", i.Name)
		}
	}
	return ""
}

func (m *match) importTypes(wanted *schema.Interface) *Mismatch {
	for _, f := range wanted.Funcs {
		if err := m.checkType(false, wanted, m.imports[f].fn, f); err != nil {
			return err
		}
	}
	return nil
}

func (m *match) exportResources(want *schema.Interface) *Mismatch {
	have := schema.FindInterface(m.mod.Exports, want.Name)
	if have == nil {
		return nil
	}
	for _, def := range want.Types {
		if def.Resource != nil && !m.games[def.Resource] && m.exported[def.Resource] == nil {
			// One that is missing is noticed in the functions that mention it.
			if res := have.Resource(def.Name); res != nil {
				m.exported[def.Resource] = res
			}
		}
	}
	return nil
}

func (m *match) exportFuncs(want *schema.Interface) *Mismatch {
	have := schema.FindInterface(m.mod.Exports, want.Name)
	if have == nil {
		if want.MayBeAbsent(m.madeFor) {
			return nil
		}
		have = &schema.Interface{Name: want.Name}
	}
	for _, f := range want.Funcs {
		switch fn := have.Func(f.Name); {
		case fn == nil && f.MayBeAbsent(m.madeFor):
		case fn == nil:
			return &Mismatch{Export: true, Interface: want.Name, Text: fmt.Sprintf(
				"does not export `%s`, which the game's `%s` API needs: %s", want.Qualify(f.Name), m.api.Name, f)}
		default:
			if err := m.checkType(true, have, f, fn); err != nil {
				return err
			}
			m.exports[f] = fn
		}
	}
	return nil
}

// checkType returns nil if the component's function has the API's type, or can be adapted
// to it. i is the component's interface.
func (m *match) checkType(export bool, i *schema.Interface, want, have *schema.Func) *Mismatch {
	wrong, refused := m.types.Refusal(want, have, export, functype.Older(m.madeFor, m.api.Version))
	if !refused {
		return nil
	}
	if wrong.Adapted && m.api.Version != "" {
		wrong.Advice = "build it again, or set its `api` to the older version that it was built for"
	}
	verb := "imports"
	if export {
		verb = "exports"
	}
	return &Mismatch{Export: export, Type: true, Interface: i.Name, Text: fmt.Sprintf(
		"%s %s with the wrong type, which differs in the game's `%s` API: %s", verb, text.Quote(i.Qualify(have.Name)), m.api.Name, wrong)}
}
