package runtime

import (
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An Extension takes part in loading mods. The opt-in packages beneath this one
// are extensions, so a game that uses none of them links none of their code.
type Extension interface {
	// Tables names the tables of mod.toml that it honours, such as "sandbox". A
	// mod that has a table which no extension honours is refused.
	Tables() []string
	// Admit sees a mod before it is linked or compiled, and may change its terms.
	// An error refuses it: a [*Refusal] as it is, and any other as
	// [RefusedPolicy], with its text for the reason. Mods load in parallel.
	Admit(c *Candidate) error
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
	// Needs are the ids of mods that must be running in its set for it to start.
	// Calls are those that its imports call, through [Mod.Peer].
	Needs, Calls []string
	// Sync is whatever else about the terms lockstep peers must share. An
	// extension appends to it, and [Set.SyncKey] covers it.
	Sync []byte
	// SyncNow is the same for what can change after the load.
	SyncNow []func() []byte

	guards canon.Guards
	values map[any]any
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

// honoured reports whether any of the extensions honours a table.
func honoured(table string, extensions []Extension) bool {
	return slices.ContainsFunc(extensions, func(e Extension) bool { return slices.Contains(e.Tables(), table) })
}

// A Key names a value of type V that an extension keeps with a package. Each
// *Key is distinct: make one with new.
type Key[V any] struct{ _ byte }

// Set keeps v with the package that c becomes.
func (k *Key[V]) Set(c *Candidate, v V) {
	if c.values == nil {
		c.values = map[any]any{}
	}
	c.values[k] = v
}

// Get returns the value that was set for p.
func (k *Key[V]) Get(p *Package) (v V, ok bool) {
	v, ok = p.values[k].(V)
	return v, ok
}

// FeatureTables returns every table that an [Extension] could honour.
func FeatureTables() []string { return slices.Clone(featureTables) }

// checkTables refuses a manifest with a table that nothing will honour.
func checkTables(m Manifest, extensions []Extension) *Refusal {
	for _, table := range featureTables {
		if m.doc.Has(table) && !honoured(table, extensions) {
			return refusef(RefusedManifest, "has a `[%s]` table in its %s, which this game does not support", table, manifestName)
		}
	}
	return nil
}

func (c *Candidate) admit(extensions []Extension) *Refusal {
	for _, e := range extensions {
		err := e.Admit(c)
		if r, ok := errors.AsType[*Refusal](err); ok {
			return r
		}
		if err != nil {
			r := refusef(RefusedPolicy, "%v", err)
			r.Err = err
			return r
		}
	}
	return nil
}
