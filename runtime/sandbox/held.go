package sandbox

import (
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

// ErrNotHeld is in the [runtime.ModError] of a mod that called an import whose
// permission was optional and not granted, or has been revoked.
var ErrNotHeld = errors.New("the mod does not hold the permission")

// A Permission is one that a mod declares, with what a player needs to decide on it.
type Permission struct {
	// Mod is the mod's id, and Name is as in its manifest: "net.http:example.com".
	// Both are safe to print.
	Mod  string `json:"mod"`
	Name string `json:"permission"`
	// Fingerprint and Folder show a player which mod of that id it is. Folder is the
	// name of the folder or zip that it was read from, if any, or the id for a mod
	// that is installed or is in a zip named ID or ID-VERSION.
	Fingerprint runtime.Fingerprint `json:"fingerprint"`
	Folder      string              `json:"folder"`

	// Optional is whether the mod loads without it.
	Optional bool `json:"optional"`
	// Risky is whether it is a wildcard, reaches the player's own machine or is marked
	// `@risky`. Make those stand out.
	Risky bool `json:"risky"`
	// Nondeterministic is whether what it gives can differ between machines.
	Nondeterministic bool `json:"nondeterministic"`
	// Granted is whether the mod held it when this value was made.
	Granted bool `json:"granted"`

	owner *owner.Mod // nil for a mod with no folder
}

// A Holding is the permissions that a mod held at one moment: those that were
// both declared and granted.
type Holding struct {
	from  *grantSet
	bits  bits
	names []string
}

var nothing Holding

// Held returns what the mods of a package hold now, which is nothing if no
// [Policy] admitted it. It takes no lock and allocates nothing, so an import may
// ask at every call:
//
//	sandbox.Held(runtime.Caller(ctx).Package()).Has("chat.post:" + channel)
func Held(pkg *runtime.Package) *Holding {
	if t, ok := termsKey.Get(pkg); ok {
		return t.held()
	}
	return &nothing
}

// Has reports whether the permission is held, by name or through a wildcard.
func (h *Holding) Has(permission string) bool {
	if h.HasByName(permission) {
		return true
	}
	name := capabilityOf(permission)
	return name != permission && slices.ContainsFunc(h.names, func(held string) bool {
		return len(held) == len(name)+len(":*") && held[:len(name)] == name && held[len(name):] == ":*"
	})
}

// HasByName is like [Holding.Has], but a wildcard does not count.
func (h *Holding) HasByName(permission string) bool { return slices.Contains(h.names, permission) }

// Names returns the permissions, sorted.
func (h *Holding) Names() []string { return slices.Clone(h.names) }

// lacks returns the place of the first need that is not met, or -1.
func (h *Holding) lacks(needs []bits) int {
	for i, need := range needs {
		if h.bits&need == 0 {
			return i
		}
	}
	return -1
}

// PermissionsOf returns the permissions that a package declares and the game has.
func PermissionsOf(pkg *runtime.Package) []Permission {
	if t, ok := termsKey.Get(pkg); ok {
		return t.permissions()
	}
	return nil
}

// Deterministic reports whether no mod of a set can now call an import that is
// marked `@nondeterministic`.
func Deterministic(mods runtime.Mods) bool {
	set := inner.Of(mods)
	for i := range set.Len() {
		t, ok := termsKey.Get(set.At(i).Package())
		if ok && slices.ContainsFunc(t.varying, func(needs []bits) bool { return t.held().lacks(needs) < 0 }) {
			return false
		}
	}
	return true
}
