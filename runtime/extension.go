package runtime

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An Extension takes part in loading mods. The opt-in packages beneath this one
// are extensions, so a game that uses none of them links none of their code.
//
// One that serves interfaces itself also has the method Provides() []*schema.Interface.
// Mods may import those whether or not the game's world does, and the game does not
// register them: Admit defines them in [Candidate.Linker].
type Extension interface {
	// Tables names the tables of mod.toml that it claims, which may be any. A mod that has
	// a table which no extension claims is refused.
	Tables() []string
	// Admit sees a mod before it is linked or compiled, and may change its terms.
	// An error refuses it: a [*Refusal] as it is, and any other as
	// [RefusedPolicy], with its text for the reason. Mods load in parallel.
	Admit(c *Candidate) error
}

// An Adapter is an [Extension] that runs mods whose entry is not a component.
type Adapter interface {
	Extension
	// Adapt returns a component that runs the mod's entry, for a game with that API
	// and those limits, or nil if the entry is not of its kind. An error refuses the
	// mod, as one from Admit does.
	Adapt(s *Source, api API, limits Limits) (component []byte, err error)
}

// A Candidate is a mod that is being loaded, and the terms on which it will run.
type Candidate struct {
	*Source
	// World is what the mod's component imports and exports.
	World *schema.World

	// API is what the mod may import and must export. An extension may append
	// interfaces to either side, and remove imports.
	API API
	// Linker defines the imports that an extension appends.
	Linker *abi.Linker[*Mod]
	// Passive excuses the mod from the game's exports, and keeps it out of
	// [Set.Running]. It starts out set for a mod that has no entry.
	Passive bool
	Limits  Limits

	termsPart
}

// Use adds an extension to every later load. They run in the order added.
func (h *Host[T]) Use(e Extension) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.extensions = append(h.extensions, e)
}

// extensionsAnd returns the host's extensions, and then more.
func (h *hostCore) extensionsAnd(more []Extension) []Extension {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(h.extensions, more)
}

// checkTables refuses a manifest with a table that none of the extensions claims.
func checkTables(m Manifest, extensions []Extension) *Refusal {
	claimed := slices.Clone(coreTables)
	for _, e := range extensions {
		claimed = append(claimed, e.Tables()...)
	}
	for _, table := range m.tables() {
		if slices.Contains(claimed, table) || slices.Contains(claimed, inner.AnyTable) {
			continue
		}
		if meant := spell.Slip(table, claimed); meant != "" {
			return RefusedManifest.Because("has a bad %s: there is no table %s; did you mean `[%s]`?", manifestName, text.Quote("["+table+"]"), meant)
		}
		return RefusedManifest.Because("has a %s table in its %s, which this game does not support", text.Quote("["+table+"]"), manifestName)
	}
	return nil
}

// adapt returns the component for a mod: its entry, unless an [Adapter] takes that.
func adapt(s *Source, api API, limits Limits, extensions []Extension) ([]byte, *Refusal) {
	if s.manifest.Entry == "" {
		return []byte(emptyComponent), nil
	}
	for _, e := range extensions {
		if a, ok := e.(Adapter); ok {
			if component, err := a.Adapt(s, api, limits); component != nil || err != nil {
				return component, asRefusal(err)
			}
		}
	}
	if entry := s.manifest.Entry; !strings.HasSuffix(entry, ".wasm") {
		return nil, RefusedManifest.Because("has the entry %s, but this game runs no `%s` files; an entry must be a name that ends in `.wasm`", text.Quote(entry), path.Ext(entry))
	}
	return s.entry, nil
}

func (c *Candidate) admit(extensions []Extension) *Refusal {
	for _, e := range extensions {
		if r := asRefusal(e.Admit(c)); r != nil {
			return r
		}
	}
	if c.manifest.Local && !inner.Of(c).KnowsLocal {
		return RefusedManifest.Because("has `local = true` in its %s, which this game does not support", manifestName)
	}
	return nil
}

// asRefusal returns an extension's error, which may be nil, as a refusal.
func asRefusal(err error) *Refusal {
	r, ok := errors.AsType[*Refusal](err)
	if !ok && err != nil {
		r = RefusedPolicy.Because("%v", err).wrapping(err)
	}
	return r
}
