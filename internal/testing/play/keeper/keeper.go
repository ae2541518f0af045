// Package keeper makes builds of a small mod for the play world, which keeps a
// count and can save and restore it, for tests of swapping.
package keeper

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/binary"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Module is the core module, which does not carry its component type.
//
//go:embed keeper.wasm
var Module []byte

// A Build is one version of the mod. The zero Build is sound.
type Build struct {
	// Step multiplies what bump adds. The default is 1.
	Step          uint32
	Fault         Fault
	Save, Restore Export
}

// A Fault is where a build goes wrong.
type Fault uint32

// The faults, numbered as in keeper.wat.
const (
	StartTraps Fault = iota + 1
	BumpTraps
	SaveTraps
	RestoreTraps
	RestoreLoops
)

// An Export says how a build has save or restore.
type Export int

// The ways.
const (
	Present Export = iota
	Absent
	Mistyped // with a string for its list<u8>
)

// Component returns the build's component.
func (b Build) Component() []byte {
	knobs := binary.LittleEndian.AppendUint64(nil, uint64(b.Fault)<<32|uint64(cmp.Or(b.Step, 1)))
	world := b.World()
	component, err := wrap.Component(bytes.Replace(Module, []byte("StepFail"), knobs, 1), &world, wrap.Options{})
	if err != nil {
		panic(err)
	}
	return component
}

// World returns the play world with the build's save and restore.
func (b Build) World() schema.World {
	state := map[Export]*schema.Type{Present: schema.List(schema.U8), Mistyped: schema.String}
	funcs := slices.Clone(play.API.Exports[0].Funcs)
	if b.Save != Absent {
		funcs = append(funcs, &schema.Func{Name: "save", Result: state[b.Save]})
	}
	if b.Restore != Absent {
		funcs = append(funcs, &schema.Func{Name: "restore", Params: []schema.Field{{Name: "state", Type: state[b.Restore]}}})
	}
	world := play.API
	world.Exports = []*schema.Interface{{Funcs: funcs}}
	return world
}
