// Package sim is the game without its window. Every machine that gives it the same mods
// and the same moves has the same [State].
package sim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/examples/towers/play"
	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
)

//go:generate go tool pfxgen host --out ../play ../wit

// State is the game's own part of a saved game.
type State struct {
	Wave, Gold, Lives uint32
	Towers            []Tower
	Enemies           []field.Enemy // all of this wave, dead ones too
	Hits              []field.Hit   // that have yet to land
}

func opening() State {
	return State{Gold: 150, Lives: 20, Towers: []Tower{
		{Kind: "ballista", Cell: image.Pt(4, 3)}, {Kind: "frost", Cell: image.Pt(4, 5)}, {Kind: "ember", Cell: image.Pt(3, 7)},
		{Kind: "storm", Cell: image.Pt(4, 10)}, {Kind: "mortar", Cell: image.Pt(7, 5)}, {Kind: "cannon", Cell: image.Pt(15, 4)},
	}}
}

// A Tower stands idle while the mod that adds its kind is off.
type Tower struct {
	Kind string
	Cell image.Point
	Aim  field.Vec2
	Wait uint16 // ticks until it can fire
}

// A World is a game in progress, and its mods.
type World struct {
	State
	Mods    *manager.Manager[*play.Mod[*guest]]
	Kinds   Kinds
	Strides []field.Stride    // of the enemies on the road, for show
	Marks   map[string][]Mark // by the mod that drew them, or "" for the game
	ModTime time.Duration     // what the latest tick spent on mods
	host    *runtime.Host[*guest]
	enemies *abi.Table[field.Enemy] // which answers `inspect` without leaving WebAssembly
}

// Open starts a game with the mods that config finds.
func Open(ctx context.Context, config manager.Config, options ...runtime.Option) (_ *World, err error) {
	w := &World{State: opening(), Marks: map[string][]Mark{}, enemies: field.NewInspectTable()}
	base, err := layers.Parse("", layers.BaseGame, "towers.toml", ownTowers)
	if err != nil {
		return nil, err
	}
	if w.host, err = play.NewHost[*guest](runtime.GameLimits(), options...); err != nil {
		return nil, err
	}
	w.host.Use(lua.New())
	w.host.Use(layers.Extension{Check: layers.Fits[Kinds](base)})
	config.Layers = func(mods []*layers.Layer) { w.Kinds = compose(append(mods, base)...) }
	if w.Mods, err = manager.Open(ctx, w.host, play.Start, w.newGuest, config); err != nil {
		return nil, errors.Join(err, w.host.Close())
	}
	return w, nil
}

// Close ends the game.
func (w *World) Close() error { return errors.Join(w.Mods.Close(), w.host.Close()) }

type savedGame struct {
	State State
	Mods  []byte
}

// Save returns a saved game, as JSON.
func (w *World) Save(ctx context.Context) ([]byte, error) {
	var mods bytes.Buffer
	if err := w.Mods.Save(ctx, &mods); err != nil {
		return nil, err
	}
	return json.Marshal(savedGame{w.State, mods.Bytes()})
}

// Load goes on from a saved game, and says how its mods differ. An error changes nothing.
func (w *World) Load(ctx context.Context, file []byte) (manager.Report, error) {
	var saved savedGame
	if err := cmp.Or(json.Unmarshal(file, &saved), field.NewInspectTable().Set(saved.State.Enemies)); err != nil {
		return manager.Report{}, fmt.Errorf("the saved game is damaged: %w", err)
	}
	report, err := w.Mods.Load(ctx, bytes.NewReader(saved.Mods))
	if err == nil {
		w.State, w.Strides = saved.State, nil
		clear(w.Marks)
	}
	return report, err
}

// CanBuild reports whether the player can afford a tower, and a cell is free for it.
func (w *World) CanBuild(k Kind, cell image.Point) bool {
	return w.Gold >= uint32(k.Cost) && cell.In(image.Rect(0, 0, len(land[0]), len(land))) && land[cell.Y][cell.X] == '.' &&
		!slices.ContainsFunc(w.Towers, func(t Tower) bool { return t.Cell == cell })
}

// Build puts up a tower, if it can.
func (w *World) Build(k Kind, cell image.Point) {
	if w.CanBuild(k, cell) {
		w.Gold -= uint32(k.Cost)
		w.Towers = append(w.Towers, Tower{Kind: k.ID, Cell: cell})
	}
}
