package layers_test

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/layers"
)

func ExampleCompose() {
	base := must.Get(layers.Parse("game", layers.BaseGame, "units.toml", []byte("[tank]\nhp = 100\nspeed = 3")))
	mod := must.Get(layers.Parse("heavy", layers.ContentPack, "units.json", []byte(`{"tank": {"hp": 250}}`)))
	view := layers.Compose(base, mod)

	type unit struct{ HP, Speed int }
	fmt.Printf("%+v\n", must.Get(layers.Decode[unit](view, "tank")))
	for f := range view.Fields() {
		fmt.Println(f.Path, "is from", f.Layer)
	}
	// Output:
	// {HP:250 Speed:3}
	// tank.hp is from heavy
	// tank.speed is from game
}
