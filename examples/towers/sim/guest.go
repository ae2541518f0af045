package sim

import (
	"context"

	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/examples/towers/play/screen"
	"github.com/pfx-mod/pfx/runtime"
)

// marksEach is how many marks each mod may have on the screen, so that none can crowd out another's.
const marksEach = 1000

// A guest answers one mod's calls, as wit/towers.wit describes them. It charges fuel for
// the work that they give the game, so that no mod can stall a frame.
type guest struct {
	world *World
	mod   *runtime.Mod
}

func (w *World) newGuest(mod *runtime.Mod) *guest {
	_ = mod.SetTable(w.enemies) // it fails only for another game's table, or during a call
	return &guest{w, mod}
}

// Inspect is called only for an id that the table lacks, which is as good as dead.
func (g *guest) Inspect(context.Context, uint32) (field.Enemy, error) { return field.Enemy{}, nil }

func (g *guest) Nearby(_ context.Context, at field.Vec2, radius float32, most uint32) ([]uint32, error) {
	if err := g.mod.Charge(10 * uint64(len(g.world.Enemies))); err != nil {
		return nil, err
	}
	return g.world.near(at, radius, most), nil
}

func (g *guest) Hurt(_ context.Context, enemy uint32, amount float32) error {
	if err := g.mod.Charge(5000); err != nil {
		return err
	}
	g.world.Hits = append(g.world.Hits, field.Hit{Enemy: enemy, Amount: amount})
	return nil
}

func (g *guest) Gold(context.Context) (uint32, error) { return g.world.Gold, nil }

func (g *guest) Pay(_ context.Context, amount uint32) error {
	g.world.Gold = min(g.world.Gold+amount, 99_999)
	return nil
}

func (g *guest) Draw(ctx context.Context, m screen.Mark) error { return g.Write(ctx, "", m) }

func (g *guest) Write(_ context.Context, text string, m screen.Mark) error {
	if id := g.mod.ID(); len(g.world.Marks[id]) < marksEach {
		m.Size = clamp(m.Size, 500)
		g.world.Marks[id] = append(g.world.Marks[id], Mark{Mark: m, Text: text})
	}
	return nil
}

// A Mark is on the screen until its Age reaches its Ticks.
type Mark struct {
	screen.Mark
	Text string
	Age  uint8
}

func (w *World) mark(shape screen.Shape, a, b field.Vec2, size float32, color uint32, ticks uint8) {
	m := screen.Mark{Shape: shape, A: a, B: b, Size: size, Color: color, Ticks: ticks}
	w.Marks[""] = append(w.Marks[""], Mark{Mark: m})
}
