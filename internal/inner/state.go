package inner

import (
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/canon"
)

// A State is all of a mod between calls. ModError is package runtime's, which this
// package cannot import. Restoring only reads a State, so many mods may be restored
// from one at once.
type State[ModError any] struct {
	Fingerprint [32]byte
	// Instance has only its Serial if the mod has stopped.
	Instance canon.State

	FuelLeft, FuelUsed uint64
	// LinesKept counts the lines logged in this tick, and LinesDropped all that were lost.
	LinesKept, LinesDropped uint64
	Script                  ScriptState

	// Stop is why the mod stopped, or nil. Reason is the part of its text that
	// completes the sentence "The mod …".
	Stop   *ModError
	Reason string
	// Blameless is whether the stop counts against another mod.
	Blameless bool
}

// A ScriptState is the part of a [State] that only a mod whose entry is a script has.
type ScriptState struct {
	// Interpreter and World are those of its script.Program. An empty Interpreter is the package's own.
	Interpreter []byte
	World       [32]byte
	// ErrorAges says how many ticks ago it raised each error that still counts.
	ErrorAges []uint64
}

// A Companion keeps state beside a set's mods, such as their timers, which a snapshot
// must cover too. The id of the set as a whole is "".
type Companion interface {
	// Capture copies what is kept for a mod to e, whose storage it reuses.
	Capture(id string, e *Extra)
	// Prepare checks an Extra, which may have come from anyone or be empty, and
	// returns a function that puts it in place.
	Prepare(id string, e Extra) (restore func(), err error)
	// Fork is called before mods are called on several goroutines at once, and join
	// once they have all returned.
	Fork() (join func())
}

// CompanionKey is the key under which an import's context has the [Companion] of its mod,
// or else some other value.
type CompanionKey struct{}

// OpenManagers counts the managers that are open in this process. With none, an event has no
// listener to miss.
var OpenManagers atomic.Int64

// PhaseKey is the key under which a context has its phase, as a *string.
type PhaseKey struct{}

// An Extra is what a [Companion] keeps, as bytes.
type Extra struct {
	// Live is what changes from tick to tick. A state hash covers it.
	Live []byte
	// Shared seldom changes and is never written to, so that snapshots need not copy it.
	Shared []byte
}
