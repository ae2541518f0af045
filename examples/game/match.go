package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pfx-mod/pfx/examples/game/driver"
	"github.com/pfx-mod/pfx/examples/game/driver/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

//go:generate go tool pfxgen host --world driver --out driver wit

//go:embed wit/limits.toml
var limitsFile []byte

const (
	logLines   = 4 // how many of each mod's lines are kept
	shakeTicks = 3 // how long a car shows a collision
)

// newHost returns a host that offers mods the game's API, under its limits. Mods
// keep their files beneath data, or in their own folders if it is empty.
func newHost(data string, options ...runtime.Option) (*runtime.Host[*seat], error) {
	limits, err := runtime.ParseLimits(limitsFile)
	if err != nil {
		return nil, err
	}
	host, err := runtime.NewHost[*seat](driver.API, limits, options...)
	if err != nil {
		return nil, err
	}
	game.AddToLinker(host.Linker(), func(s *seat) game.Host { return s })
	// Any mod that declares `files` may have it. With Grants, the player would decide.
	host.Use(sandbox.New(sandbox.Config{Approve: func(p sandbox.Permission) bool { return p.Name == "files" }}))
	host.Use(files.New(files.Config{Root: data}))
	host.Use(layers.Extension{Check: layers.Fits[rules](baseLayer)})
	return host, nil
}

// A match is an arena, and the mods that drive its cars.
type match struct {
	arena   *arena
	mods    *runtime.Set[*driver.Mod[*seat]]
	seats   []*seat // one for each car, in the same order
	refused []*runtime.Refusal
	watcher *watcher // nil without -watch
}

// startMatch gives a car to each mod in dir. A bad mod is not an error: it is
// refused, or its car is a wreck from the start.
func startMatch(ctx context.Context, host *runtime.Host[*seat], dir string, seed uint64) (*match, error) {
	loaded, err := packages.LoadDir(host, dir)
	if err != nil {
		return nil, err
	}
	r, err := rulesWith(layers.Of(loaded.Packages...)...)
	if err != nil {
		return nil, err
	}
	m := &match{arena: newArena(r, seed), refused: loaded.Refused}
	mods, failed := driver.StartAll(ctx, host, loaded.Packages, m.seat)
	for _, err := range failed {
		if _, ok := errors.AsType[*runtime.ModError](err); !ok {
			return nil, err // the game's own mistake
		}
	}
	m.mods = mods
	m.review()
	return m, nil
}

// seat gives a mod a car: the one that it had, if it has left and come back.
// A framework drives nothing, so it gets a seat with no car.
func (m *match) seat(mod *runtime.Mod) *seat {
	if mod.Package().Passive() {
		return &seat{arena: m.arena, index: -1, mod: mod}
	}
	for _, s := range m.seats {
		if s.mod.ID() == mod.ID() {
			s.mod = mod
			return s
		}
	}
	s := &seat{arena: m.arena, index: m.arena.add(mod.ID()), mod: mod}
	m.seats = append(m.seats, s)
	return s
}

// tick asks every driver for its push, moves the cars, and tells the drivers
// what they hit. A call that fails has stopped its mod, which review sees.
func (m *match) tick(ctx context.Context) {
	if m.watcher != nil {
		m.swapIn(ctx)
	} else {
		m.mods.Tick()
	}
	for mod := range m.mods.Running() {
		c := mod.Game.car()
		if push, err := mod.CallBump(ctx, c.public()); err == nil {
			c.push = vec(push)
		}
		mod.Game.fuel = mod.FuelUsed()
	}
	for _, h := range m.arena.step() {
		winner, loser := m.arena.cars[h.winner].id, m.arena.cars[h.loser].id
		m.tell(ctx, winner, game.Collision{Rival: loser, Won: true})
		m.tell(ctx, loser, game.Collision{Rival: winner})
	}
	m.review()
}

func (m *match) tell(ctx context.Context, id string, hit game.Collision) {
	mod, _ := m.mods.Get(id)
	if err := mod.CallCollided(ctx, hit); err == nil {
		mod.Game.fuel += mod.FuelUsed()
		mod.Game.shake = m.arena.tick + shakeTicks
	}
}

// review collects what the mods have logged, and wrecks the cars of those that
// have stopped.
func (m *match) review() {
	for _, s := range m.seats {
		for _, line := range s.mod.TakeLog() {
			s.log = append(s.log, fmt.Sprintf("%d %s", m.arena.tick, line))
		}
		s.log = s.log[max(len(s.log)-logLines, 0):]
		s.car().wrecked = s.mod.Stopped()
	}
}

// report prints how the match stands. Two machines that print the same `mods:`
// line, after the same ticks from the same seed, print the same `state:` line.
func (m *match) report(w io.Writer) error {
	var out strings.Builder
	for _, refusal := range m.refused {
		fmt.Fprintln(&out, "refused:", refusal)
	}
	for _, s := range m.seats {
		if err := s.mod.Err(); err != nil {
			fmt.Fprintln(&out, "stopped:", err)
		}
		if held := s.permissions(); held != "" {
			fmt.Fprintf(&out, "granted: mod `%s` may use %s\n", s.mod.ID(), held)
		}
	}
	fmt.Fprintf(&out, "scores after %d ticks:\n", m.arena.tick)
	for _, c := range m.arena.standings() {
		state := "finished"
		if c.wrecked {
			state = "stopped"
		}
		fmt.Fprintf(&out, "  %-12s %4d  %s\n", c.id, c.score, state)
	}
	fmt.Fprintf(&out, "mods: %s\nstate: %x\n", m.mods.Fingerprint(), m.arena.hash())
	_, err := io.WriteString(w, out.String())
	return err
}
