// Package replay records all that passes between a game and a mod, and repeats it
// later with no game. So a player's bug report becomes a test:
//
//	report, err := replay.File(ctx, "testdata/crash.jsonl", "mods/rammer", replay.Options{})
//	if err != nil || !report.Fixed() {
//		t.Fatal(err, report)
//	}
//
// A recording is lines of JSON, which docs/replay.md describes.
package replay

import (
	"math"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

const (
	formatName = "pfx-recording"
	version    = 1
)

// A header is a recording's first line.
type header struct {
	Format      string              `json:"format"`
	Version     int                 `json:"version"`
	Mod         string              `json:"mod"`
	Fingerprint runtime.Fingerprint `json:"fingerprint"`
	// Fuel is a full budget. Each call has its own, so the policy is not needed.
	Fuel   uint64         `json:"fuel"`
	Limits runtime.Limits `json:"limits"`
	API    storedAPI      `json:"api"`
}

// A kind is a kind of event.
type kind string

const (
	kindStart    kind = "start"    // the start functions run
	kindSnapshot kind = "snapshot" // the mod is put in a state
	kindCall     kind = "call"     // the game calls the mod
	kindImport   kind = "import"   // the mod called the game, which answered
	kindReturn   kind = "return"   // the call or the start succeeded
	kindStop     kind = "stop"     // the mod failed
)

// An event is any later line.
type event struct {
	Kind kind   `json:"event"`
	Tick uint64 `json:"tick,omitempty"`

	Func   string `json:"func,omitempty"`
	Args   packed `json:"args,omitzero"`
	Result packed `json:"result,omitzero"`
	// Fuel is a call's budget, what an import charged, or what a call used.
	Fuel uint64 `json:"fuel,omitempty"`

	Cause    runtime.Cause `json:"cause,omitempty"`
	At       place         `json:"at,omitzero"`
	Error    *string       `json:"error,omitempty"`
	Panicked bool          `json:"panicked,omitempty"`

	Snapshot []byte `json:"snapshot,omitempty"`
}

type place struct {
	Func   uint32 `json:"func"`
	Offset uint32 `json:"offset"`
}

func placeOf(stop *runtime.ModError) place {
	if stop.At == nil {
		return place{}
	}
	return place{stop.At.Func, stop.At.Offset}
}

// packed is a value, from [abi.Value.Pack].
type packed struct {
	Memory  []byte    `json:"memory,omitempty"`
	Handles []abi.Ref `json:"handles,omitempty"`
}

func pack(m *runtime.Mod, v abi.Value) packed {
	memory, handles := v.Pack()
	if len(memory) == 0 {
		return packed{}
	}
	p := packed{Memory: memory}
	for _, h := range handles {
		ref := h.Ref()
		if ref.Index != 0 && h.Callee() != m {
			ref.Index = math.MaxUint32 // another mod's, which must fail in the replay too
		}
		p.Handles = append(p.Handles, ref)
	}
	return p
}

func (p packed) unpack(m *runtime.Mod, t *schema.Type) (abi.Value, error) {
	handles := make([]abi.Handle, len(p.Handles))
	for i, ref := range p.Handles {
		handles[i] = ref.In(m)
	}
	return abi.Unpack(t, p.Memory, handles)
}

func nameOf(x abi.Crossing) string { return x.Interface.Qualify(x.Func.Name) }
