package sim

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/examples/towers/play"
	"github.com/pfx-mod/pfx/examples/towers/play/field"
	"github.com/pfx-mod/pfx/examples/towers/play/screen"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// breeds are in the order of field.Breed: the mite, the wasp and the scarab.
var breeds = [...]struct{ health, speed float32 }{{10, 1.25}, {7, 1.75}, {70, 0.875}}

// Tick plays a sixtieth of a second, and returns what has happened to the mods.
func (w *World) Tick(ctx context.Context) (notices []manager.Notice) {
	w.ModTime = 0
	for id, marks := range w.Marks {
		for i := range marks {
			marks[i].Age++
		}
		w.Marks[id] = slices.DeleteFunc(marks, func(m Mark) bool { return m.Age >= m.Ticks })
	}
	if w.Lives == 0 {
		w.State = opening()
		at := field.Vec2{X: 480, Y: 340}
		banner := screen.Mark{Shape: screen.ShapeLabel, A: at, B: at, Size: 48, Color: 0xff6b87, Ticks: 255}
		w.Marks[""] = []Mark{{Mark: banner, Text: "The keep has fallen"}}
	}
	cleared := !slices.ContainsFunc(w.Enemies, func(e field.Enemy) bool { return e.Health > 0 })
	if cleared {
		w.muster()
	}
	w.timed(func() {
		_ = w.enemies.Set(w.Enemies) // it fails only for an unknown breed
		if cleared {
			play.EmitWave(ctx, w.Mods, w.Wave)
		}
		notices = w.Mods.Step(ctx)
	})
	for i := range w.Towers {
		w.fire(ctx, &w.Towers[i])
	}
	w.strike(ctx)
	w.march(ctx)
	w.timed(func() { play.EmitDraw(ctx, w.Mods) })
	return notices
}

func (w *World) timed(calls func()) {
	start := time.Now()
	calls()
	w.ModTime += time.Since(start)
}

// muster lines up the next wave, which is longer and hardier, before the road's start.
func (w *World) muster() {
	const order = "00000020000111110000000200111" // of the breeds
	w.Wave++
	w.Enemies, w.Hits = make([]field.Enemy, 30+30*w.Wave), nil
	for id := range w.Enemies {
		breed := field.Breed(order[id%len(order)] - '0')
		health := breeds[breed].health * float32(4+2*w.Wave)
		w.Enemies[id] = field.Enemy{Breed: breed, At: road[0], Health: health, FullHealth: health, Walked: float32(-18 * id)}
	}
}

func onRoad(e *field.Enemy) bool { return e.Health > 0 && e.Walked > 2*Cell }

// fire has a tower shoot the leading enemy in its range, if it is ready.
func (w *World) fire(ctx context.Context, t *Tower) {
	if t.Wait > 0 {
		t.Wait--
		return
	}
	k, origin := w.Kinds[t.Kind], Middle(t.Cell)
	near := w.near(origin, k.Range, math.MaxUint32)
	if k.ID == "" || len(near) == 0 {
		return
	}
	target := slices.MaxFunc(near, func(a, b uint32) int { return cmp.Compare(w.Enemies[a].Walked, w.Enemies[b].Walked) })
	t.Aim, t.Wait = w.Enemies[target].At, k.Reload-1
	if mod, ok := w.Mods.Get(k.Mod); ok && mod.HasFire() {
		shot := field.Shot{Tower: k.ID, Origin: origin, Target: target, Range: k.Range, Damage: k.Damage}
		w.timed(func() { _ = mod.CallFire(ctx, shot) }) // the next Step tells of a fault
		return
	}
	w.mark(screen.ShapeBeam, Mix(origin, t.Aim, 0.15), t.Aim, 2+k.Splash/30, k.Color, 12)
	w.mark(screen.ShapeSpark, t.Aim, t.Aim, 14+k.Splash, k.Color, 24)
	w.mark(screen.ShapeRing, t.Aim, t.Aim, k.Splash, k.Color, 24)
	for _, id := range w.near(t.Aim, k.Splash, math.MaxUint32) {
		w.Hits = append(w.Hits, field.Hit{Enemy: id, Amount: k.Damage})
	}
}

func (w *World) near(at field.Vec2, radius float32, most uint32) (ids []uint32) {
	for id := 0; id < len(w.Enemies) && uint32(len(ids)) < most; id++ {
		e := &w.Enemies[id]
		if x, y := at.X-e.At.X, at.Y-e.At.Y; onRoad(e) && float32(x*x)+float32(y*y) <= radius*radius {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

// strike lands the hits, as the mods have filtered them. Any that they deal meanwhile wait a tick.
func (w *World) strike(ctx context.Context) {
	hits := w.Hits
	w.Hits = nil
	w.timed(func() { hits, _ = play.EmitDamageEach(ctx, w.Mods, hits) }) // a cancelled one comes back as zero
	var killed []uint32
	for _, hit := range hits {
		if hit.Enemy >= uint32(len(w.Enemies)) || !onRoad(&w.Enemies[hit.Enemy]) {
			continue
		}
		e := &w.Enemies[hit.Enemy]
		e.Health -= clamp(hit.Amount, e.Health)
		if e.Health == 0 {
			w.Gold += 2
			killed = append(killed, hit.Enemy)
			w.mark(screen.ShapeRing, e.At, e.At, 18, 0xffd166, 18)
		}
	}
	w.timed(func() { play.EmitKilledEach(ctx, w.Mods, killed) })
}

// march moves each enemy, as far as the mods let it.
func (w *World) march(ctx context.Context) {
	w.Strides = w.Strides[:0]
	for id := range w.Enemies {
		if e := &w.Enemies[id]; onRoad(e) {
			w.Strides = append(w.Strides, field.Stride{Enemy: uint32(id), Length: breeds[e.Breed].speed})
		} else if e.Health > 0 { // it is queueing, out of sight
			e.Walked += breeds[field.BreedMite].speed
		}
	}
	var strides []field.Stride
	w.timed(func() { strides, _ = play.EmitMoveEach(ctx, w.Mods, w.Strides) })
	for i, s := range strides {
		id := w.Strides[i].Enemy // whatever a mod has made of it
		e := &w.Enemies[id]
		e.Walked += clamp(s.Length, Cell)
		e.At = Place(int(id), e.Walked)
		w.Strides[i].Tint = s.Tint
		if e.Walked >= roadLength {
			e.Health, w.Lives = 0, max(w.Lives, 1)-1
			w.mark(screen.ShapeRing, e.At, e.At, 90, 0xff5c7a, 40)
		}
	}
}
