// Package tape is the format of a recording, which package record writes and package
// replay reads. docs/reference/formats.md describes it.
package tape

import (
	"math"

	"github.com/pfx-mod/pfx/internal/apifile"
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// What a [Header] says of the format. Version 1 has one part, and no marks.
const (
	Format  = "pfx-recording"
	Version = 2
)

// A Header is the first line of each part of a recording. A part is of one build.
type Header struct {
	Format      string              `json:"format"`
	Version     int                 `json:"version"`
	Mod         string              `json:"mod"`
	Fingerprint runtime.Fingerprint `json:"fingerprint"`
	// Rules is the version of the rules for fuel, depth, stack and NaNs that the mod ran under.
	Rules int `json:"rules"`
	// Fuel is a full budget. Each call has its own, so the policy is not needed.
	Fuel   uint64         `json:"fuel"`
	Limits runtime.Limits `json:"limits"`
	API    apifile.API    `json:"api"`
	// FollowsLimit says that the mod's GOMEMLIMIT came from Limits, and not from its build.
	FollowsLimit bool `json:"follows_limit"`
	// Script is nil unless the mod's entry is one.
	Script *Script `json:"script,omitempty"`
}

// A Kind is a kind of event.
type Kind string

// The kinds.
const (
	KindStart    Kind = "start"    // the start functions run
	KindSnapshot Kind = "snapshot" // the mod is put in a state
	KindMark     Kind = "mark"     // the calls that follow may be undone
	KindUndo     Kind = "undo"     // the mod is put back as it was at the latest mark
	KindCall     Kind = "call"     // the game calls the mod
	KindImport   Kind = "import"   // the mod called the game, which answered
	KindReturn   Kind = "return"   // the call or the start succeeded
	KindStop     Kind = "stop"     // the mod failed
)

// An Event is any later line.
type Event struct {
	Kind Kind   `json:"event"`
	Tick uint64 `json:"tick,omitempty"`

	Func   string `json:"func,omitempty"`
	Args   Packed `json:"args,omitzero"`
	Result Packed `json:"result,omitzero"`
	// Fuel is a call's budget, what an import charged, or what a call used.
	Fuel  uint64 `json:"fuel,omitempty"`
	Batch Batch  `json:"batch,omitzero"`

	Cause    runtime.Cause `json:"cause,omitempty"`
	At       Place         `json:"at,omitzero"`
	Error    *string       `json:"error,omitempty"`
	Panicked bool          `json:"panicked,omitempty"`

	Snapshot []byte `json:"snapshot,omitempty"`
}

// A Batch is a call's [canon.Position] in its batch.
type Batch struct {
	Element int  `json:"element,omitempty"`
	More    bool `json:"more,omitempty"`
	Apart   bool `json:"apart,omitempty"`
}

// A Place is where a mod stopped.
type Place struct {
	Func   uint32 `json:"func"`
	Offset uint32 `json:"offset"`
}

// PlaceOf returns the zero Place for a mod that was not in its own code.
func PlaceOf(stop *runtime.ModError) Place {
	if stop.At == nil {
		return Place{}
	}
	return Place{stop.At.Func, stop.At.Offset}
}

// Packed is a value, from [canon.Value.Pack].
type Packed struct {
	Memory  []byte    `json:"memory,omitempty"`
	Handles []abi.Ref `json:"handles,omitempty"`
}

// Pack returns a value that crosses to or from m.
func Pack(m *runtime.Mod, v canon.Value) Packed {
	memory, handles := v.Pack()
	if len(memory) == 0 {
		return Packed{}
	}
	p := Packed{Memory: memory}
	for _, h := range handles {
		ref := h.Ref()
		if ref.Index != 0 && h.Callee() != m {
			ref.Index = math.MaxUint32 // another mod's, which must fail in the replay too
		}
		p.Handles = append(p.Handles, ref)
	}
	return p
}

// Unpack returns the value, of type t, with its handles in m.
func (p Packed) Unpack(m *runtime.Mod, t *schema.Type) (abi.Value, error) {
	handles := make([]abi.Handle, len(p.Handles))
	for i, ref := range p.Handles {
		handles[i] = ref.In(m)
	}
	v, err := canon.Unpack(t, p.Memory, handles)
	return abi.Value(v), err
}

// NameOf returns the [Event.Func] of a crossing.
func NameOf(x canon.Crossing) string { return x.Interface.Qualify(x.Func.Name) }
