package main

import (
	_ "embed"
	"fmt"

	"github.com/pfx-mod/pfx/runtime/layers"
)

//go:embed arena.toml
var arenaFile []byte

var baseLayer = func() *layers.Layer {
	l, err := layers.Parse("bumpers", layers.BaseGame, "arena.toml", arenaFile)
	if err != nil {
		panic(err) // the file is the game's own
	}
	return l
}()

// rules are arena.toml, once mods have had their say.
type rules struct {
	Size                vec
	Engine, Glide, Kick float64
	TopSpeed            float64 `json:"top-speed"`
}

func rulesWith(mods ...*layers.Layer) (rules, error) {
	return layers.Decode[rules](layers.Compose(append(mods, baseLayer)...))
}

// Validate checks each number alone, so layers that are valid apart are valid together.
func (r rules) Validate() error {
	for _, n := range []struct {
		name               string
		value, least, most float64
	}{
		{"size.x", r.Size.X, 20, 200},
		{"size.y", r.Size.Y, 20, 200},
		{"engine", r.Engine, 0, 1},
		{"glide", r.Glide, 0, 1},
		{"kick", r.Kick, 0, 1},
		{"top-speed", r.TopSpeed, 0.1, carRadius}, // or a car could pass through another
	} {
		if n.value < n.least || n.value > n.most {
			return fmt.Errorf("`%s` must be from %v to %v", n.name, n.least, n.most)
		}
	}
	return nil
}
