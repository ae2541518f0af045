package inner

import (
	"slices"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// MaxNesting is how many calls from one mod's import to another mod may be in
// progress at once.
const MaxNesting = 8

// AnyTable claims every table, when an extension lists it among its own.
const AnyTable = "*"

// Terms are what pfx's own extensions decide about a mod as it loads. They are a
// part of runtime.Candidate, and then of the runtime.Package that it becomes.
type Terms struct {
	// Needs are the ids of mods that must be running in its set for it to start.
	// Calls are those that its imports call. It is held while any of them is stopped.
	Needs, Calls []string
	// Offers are the interfaces that it exports for other mods.
	Offers []*schema.Interface
	// Sync is whatever else lockstep peers must share, for the set's SyncKey, and
	// SyncNow the same for what can change after the load.
	Sync    []byte
	SyncNow []func() []byte
	Guards  canon.Guards
	// KnowsLocal is set by an extension that enforces the rules for a local mod.
	KnowsLocal bool
	// StandsIn is set by package modtest, whose mod takes a table for an import of any API.
	StandsIn bool
	// KeepsBuiltLimit leaves a Go mod's GOMEMLIMIT as it was built, as an old recording needs.
	KeepsBuiltLimit bool

	values []keyed // so few that a search is quicker than a map
}

// keyed is a *Key and the value that was set for it.
type keyed struct{ key, value any }

// Guard has guard asked before each call to the import f, after any earlier one.
// Its error stops the mod. A nil guard lets every call through: an import that is
// gated is offered only once an extension has said that much.
func (t *Terms) Guard(f *schema.Func, guard func() error) {
	if t.Guards == nil {
		t.Guards = canon.Guards{}
	}
	switch first := t.Guards[f]; {
	case first == nil:
		t.Guards[f] = guard
	case guard != nil:
		t.Guards[f] = func() error {
			if err := first(); err != nil {
				return err
			}
			return guard()
		}
	}
}

// A Gatekeeper is an extension that calls [Terms.Guard] for every gated import. It
// says so by embedding [KeepsGates].
type Gatekeeper interface{ keepsGates() }

// KeepsGates makes a [Gatekeeper] of the type that embeds it.
type KeepsGates struct{}

func (KeepsGates) keepsGates() {}

// A Key names a value of type V that an extension keeps with a package. Each
// *Key is distinct: make one with new.
type Key[V any] struct{ _ byte }

// Set keeps v with a candidate.
func (k *Key[V]) Set(candidate Holder[Terms], v V) {
	t := Of(candidate)
	t.values = append(t.values, keyed{k, v})
}

// Get returns the value that was last set for a package.
func (k *Key[V]) Get(pkg Holder[Terms]) (v V, ok bool) {
	for _, set := range slices.Backward(Of(pkg).values) {
		if key, _ := set.key.(*Key[V]); key == k {
			v, ok = set.value.(V)
			break
		}
	}
	return v, ok
}

// An AbsentError is an import's error for a dependency that had stopped before it was
// called. The caller must stop too, but that does not count against it.
type AbsentError struct{ Err error }

func (e AbsentError) Error() string { return e.Err.Error() }
func (e AbsentError) Unwrap() error { return e.Err }

// An Origin is the part of a runtime.Source that says where it was read from.
type Origin struct {
	// Archive is its zip, if it has one. The source's Folder then comes from the id that
	// it claims, and so says nothing of who it is.
	Archive string
	// Scripts are those that lay beside its entry, if that is not WebAssembly.
	Scripts []txtar.File
	// IdleScript is the name of a main.lua that lay beside a manifest with no entry.
	IdleScript string
	// Memory is set if the game has put it in a manager's memory. The source's Folder is
	// then only for its data.
	Memory *Memory
}

// A Memory is the place of a mod in a mods folder that is not on disk.
type Memory struct {
	Name   string // of its folder or its zip
	Zipped bool
	// Has reports whether anything of that name is beside it now. It is safe on any goroutine.
	Has func(name string) bool
}
