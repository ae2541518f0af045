package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	gopherlua "github.com/yuin/gopher-lua"

	"github.com/pfx-mod/pfx/bench/api/entities"
	"github.com/pfx-mod/pfx/bench/api/entities/field"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/lua"
)

var (
	//go:embed guests/entities.wasm
	entitiesMod []byte
	//go:embed guests/entities.lua
	entitiesSource string
)

const (
	population = 5000
	reach      = 40
)

// A battle is a game's entities. wasmtime/src/entities.rs has the same.
type battle struct {
	ids, targets               []uint32
	positions, healths, speeds []float32
	soldiers                   []field.Soldier
}

func newBattle() *battle {
	b := &battle{speeds: make([]float32, population)}
	for id := range uint32(population) {
		b.ids, b.targets = append(b.ids, id), append(b.targets, id*7%population)
		b.positions, b.healths = append(b.positions, float32(id%1000)), append(b.healths, float32(id*37%101))
		b.soldiers = append(b.soldiers, field.Soldier{X: float32(id % 61), Y: float32(id % 17), Armour: uint16(id % 100), Team: field.Team(min(id%3, 1))})
	}
	return b
}

func (b *battle) Position(_ context.Context, id uint32) (float32, error) { return b.positions[id], nil }
func (b *battle) Health(_ context.Context, id uint32) (float32, error)   { return b.healths[id], nil }
func (b *battle) Target(_ context.Context, id uint32) (uint32, error)    { return b.targets[id], nil }

func (b *battle) Inspect(_ context.Context, id uint32) (field.Soldier, error) {
	return b.soldiers[id], nil
}

func (b *battle) Push(_ context.Context, id uint32, speed float32) error {
	b.speeds[id] = speed
	return nil
}

func (b *battle) Order(_ context.Context, id uint32, c field.Command) error {
	b.speeds[id] = speedFor(c)
	return nil
}

func speedFor(c field.Command) float32 {
	if c.Action == field.ActionAttack {
		return c.X
	}
	return c.Y
}

// frames returns a side that plays frames of b, each of which adds to the answer.
func (b *battle) frames(name string, frame func() uint64) side {
	return local(name, func(n int) (answer uint64) {
		clear(b.speeds)
		for range n {
			answer = frame()
		}
		for id := 0; id < population; id += 47 {
			answer += uint64(2*b.speeds[id] + 2000)
		}
		return answer
	})
}

// A flock is one mod in a battle.
type flock struct{ *entities.Mod[*battle] }

// loadFlock returns a function that starts the mod.
func (l *lab) loadFlock(limits runtime.Limits, entry string, code []byte) func() flock {
	host := must(entities.NewHost[*battle](limits))
	host.Use(lua.New())
	l.later(func() { check(host.Close()) })
	pkg := must(host.Load(bytes.Replace(manifest("flock"), []byte("mod.wasm"), []byte(entry), 1), code))
	return func() flock {
		return flock{must(entities.Start(ctx, host, pkg, func(*runtime.Mod) *battle { return newBattle() }))}
	}
}

// fuelOf returns what a frame costs, which must not change when a hook makes it take the plain path.
func fuelOf(start func() flock, play func(flock) side) uint64 {
	fast, plain := start(), start()
	check(plain.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		return next(args)
	}))
	if play(fast).turn(1).answer != play(plain).turn(1).answer || fast.FuelUsed() != plain.FuelUsed() {
		check(fmt.Errorf("the plain path differs, and used %d fuel for %d", plain.FuelUsed(), fast.FuelUsed()))
	}
	return fast.FuelUsed()
}

// frames gives each frame one tick.
func (f flock) frames(name string, frame func() uint64) side {
	return f.Game.frames(name, func() uint64 {
		f.Tick()
		return frame()
	})
}

// allowing returns GameLimits, with more fuel if a tick's does not cover a frame, and then says how much.
func allowing(frame uint64) (limits runtime.Limits, saying string) {
	const step = 10_000_000
	limits = runtime.GameLimits()
	need := frame + frame/8 // a collector's work varies
	if perTick, most := limits.Fuel.Amounts(); need > perTick {
		need = (need/step + 1) * step
		limits.Fuel, saying = runtime.Banked(need, most+need), fmt.Sprintf(", with %dM fuel a tick", need/1_000_000)
	}
	return limits, saying
}

// updating publishes every row anew in each frame, as thinking does.
func (f flock) updating() side {
	b, positions, healths := f.Game, field.NewPositionTable(), field.NewHealthTable()
	check(errors.Join(f.SetTable(positions), f.SetTable(healths)))
	return f.frames("pfx", func() uint64 {
		check(errors.Join(positions.Set(b.positions), healths.Set(b.healths)))
		must(f.CallUpdateEach(ctx, b.ids))
		return 0
	})
}

func (f flock) thinking() side {
	b, targets, soldiers := f.Game, field.NewTargetTable(), field.NewInspectTable()
	check(errors.Join(f.SetTable(targets), f.SetTable(soldiers)))
	return f.frames("pfx", func() (armoured uint64) {
		check(errors.Join(targets.Set(b.targets), soldiers.Set(b.soldiers)))
		for _, yes := range must(f.CallThinkEach(ctx, b.ids, reach)) {
			if yes {
				armoured++
			}
		}
		return armoured
	})
}

func (f flock) updatingByHand() side {
	b, list := f.Game, make([]entities.Entity, population)
	return f.frames("pfx, a list each way", func() uint64 {
		for id := range list {
			list[id] = entities.Entity{ID: uint32(id), Position: b.positions[id], Health: b.healths[id]}
		}
		for _, shove := range must(f.CallUpdateAll(ctx, list)) {
			b.speeds[shove.ID] = shove.Speed
		}
		return 0
	})
}

// playing serves the same API to gopher-lua, and calls one export for each entity.
func (s script) playing(export string) side {
	b := newBattle()
	teams := []gopherlua.LValue{gopherlua.LString("red"), gopherlua.LString("blue")}
	s.SetGlobal("field", s.SetFuncs(s.NewTable(), map[string]gopherlua.LGFunction{
		"position": func(s *gopherlua.LState) int { s.Push(gopherlua.LNumber(b.positions[s.CheckInt(1)])); return 1 },
		"health":   func(s *gopherlua.LState) int { s.Push(gopherlua.LNumber(b.healths[s.CheckInt(1)])); return 1 },
		"target":   func(s *gopherlua.LState) int { s.Push(gopherlua.LNumber(b.targets[s.CheckInt(1)])); return 1 },
		"push":     func(s *gopherlua.LState) int { b.speeds[s.CheckInt(1)] = float32(s.CheckNumber(2)); return 0 },
		"inspect": func(s *gopherlua.LState) int {
			soldier, t := &b.soldiers[s.CheckInt(1)], s.CreateTable(0, 4)
			t.RawSetString("x", gopherlua.LNumber(soldier.X))
			t.RawSetString("y", gopherlua.LNumber(soldier.Y))
			t.RawSetString("armour", gopherlua.LNumber(soldier.Armour))
			t.RawSetString("team", teams[soldier.Team])
			s.Push(t)
			return 1
		},
		"order": func(s *gopherlua.LState) int {
			t := s.CheckTable(2)
			c := field.Command{X: float32(t.RawGetString("x").(gopherlua.LNumber)), Y: float32(t.RawGetString("y").(gopherlua.LNumber))}
			if t.RawGetString("action").(gopherlua.LString) == "attack" {
				c.Action = field.ActionAttack
			}
			b.speeds[s.CheckInt(1)] = speedFor(c)
			return 0
		},
	}))
	f, ids := s.GetGlobal(export), make([]gopherlua.LValue, population) // so that no call boxes its id
	for id := range ids {
		ids[id] = gopherlua.LNumber(id)
	}
	return b.frames(bareLua, func() (armoured uint64) {
		for _, id := range ids {
			if export == "update" {
				check(s.CallByParam(gopherlua.P{Fn: f, Protect: true}, id))
			} else if s.call(f, id, gopherlua.LNumber(reach)) == gopherlua.LTrue {
				armoured++
			}
		}
		return armoured
	})
}

// entitiesRow is a frame: for each entity, one export that calls two getters and one command.
func entitiesRow(l *lab) {
	command(l.pfxgen(), "build", "guests/flock", "--wit", "guests/entities/wit", "--out", filepath.Join(l.dir, "built"))
	perCall := runtime.GameLimits()
	perCall.Fuel = runtime.PerCall(standard.fuel)
	for _, guest := range []struct {
		language, entry string
		code            []byte
		// How many times as fast as each peer it is to be.
		wasmtime, guarded, bare float64
	}{
		{"Rust", "mod.wasm", entitiesMod, 5, 5, 5},
		{"Go", "mod.wasm", must(os.ReadFile(filepath.Join(l.dir, "built", "flock", "flock.wasm"))), 0, 2, 2},
		{"Lua", "main.lua", []byte(entitiesSource), 0, 1, 0},
	} {
		if !l.kernels.MatchString(guest.language) {
			continue
		}
		l.scoped(func() {
			start := l.loadFlock(perCall, guest.entry, guest.code)
			compare := func(work, export string, play func(flock) side, others ...func(flock) side) {
				fuel := fuelOf(start, play)
				limits, allowance := allowing(fuel)
				startOurs := l.loadFlock(limits, guest.entry, guest.code)
				peers := l.gophers(entitiesSource, guest.guarded, func(s script) side { return s.playing(export) })
				if guest.bare > 0 {
					peers[1] = peers[1].beaten(guest.bare)
				}
				if guest.wasmtime > 0 {
					peers = append(peers, l.onWasmtime(export, guest.code, population).beaten(guest.wasmtime))
				}
				peers = append(peers, play(start()).named("pfx, with fuel per call"))
				for _, other := range others {
					peers = append(peers, other(startOurs()))
				}
				work = fmt.Sprintf("%s, each of 5,000 entities, %s", guest.language, work)
				l.compare(contest{work: work + allowance, per: population, ours: play(startOurs()), peers: peers, cpu: true})
				l.table.print(line{work: work + ": fuel", ours: fmt.Sprint(fuel / population)})
			}
			compare("numbers", "update", flock.updating, flock.updatingByHand)
			compare("records (held out)", "think", flock.thinking)
		})
	}
}
