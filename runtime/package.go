package runtime

import (
	"io/fs"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// A Package is a mod that has been read, checked against the game's API and
// compiled. It does not change when its files do, and starts any number of
// times.
type Package struct {
	*compiled
	// into is the set that a mod started from it will join: see [Set.Bind].
	into *roster
	// from is the state that it will begin in, if any: see [hostProbe.Resuming].
	from *modState
}

// compiled is what a package shares with the copies that are bound to sets.
type compiled struct {
	unbound *Package

	host   *hostCore
	source Source
	entry  *component.Interned // held so that the next load of the same bytes finds it
	code
	other  otherCode
	closed atomic.Bool
	keeps  stateExports

	// Its terms: see [Candidate].
	exports    *exportList
	limits     Limits
	linker     *abi.Linker[*Mod]
	passive    bool
	extensions []Extension // of its own load, and not the host's
	termsPart
	// dependencies are the ids of the mods that it needs or calls.
	dependencies []string
}

type termsPart = inner.Part[inner.Terms]

// Manifest returns the mod's mod.toml.
func (p *Package) Manifest() Manifest { return p.source.manifest }

// Assets returns the files of the mod's assets folder, as they were at load. It
// is empty if there is no such folder.
func (p *Package) Assets() fs.FS { return p.source.assets }

// Fingerprint identifies the bytes of the manifest, the entry, the assets and the scripts.
func (p *Package) Fingerprint() Fingerprint { return p.source.fingerprint }

// Folder returns where the mod was loaded from, or "" if that was not a path.
func (p *Package) Folder() string { return p.source.Folder }

// Limits returns the limits that the mod runs under: the host's, unless an
// [Extension] changed them.
func (p *Package) Limits() Limits { return p.limits }

// Passive reports whether the mod need not have the game's exports, as with a framework for
// other mods or a data-only mod. [Set.Running] leaves it out, but it hears the events that it has.
func (p *Package) Passive() bool { return p.passive }

// CacheError returns why the compiled code could not be kept in the folder from
// [WithCache], or nil. The package works either way.
func (p *Package) CacheError() error { return p.program.Code().CacheError() }

// Close frees the compiled code as soon as the mods that were started from the
// package have stopped, unless another package shares it. Without Close, that
// happens when the package is collected.
func (p *Package) Close() {
	if p.closed.CompareAndSwap(false, true) {
		p.program.Close()
	}
}
