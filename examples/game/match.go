package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/examples/game/driver"
	"github.com/pfx-mod/pfx/examples/game/driver/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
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
	host, err := driver.NewHost[*seat](limits, options...)
	if err != nil {
		return nil, err
	}
	// Any mod that declares `files` may have it. Without this, the player would decide.
	host.Use(sandbox.New(sandbox.Config{Approve: func(p sandbox.Permission) bool { return p.Name == "files" }}))
	host.Use(files.New(files.Config{Root: data}))
	host.Use(lua.New())
	host.Use(layers.Extension{Check: layers.Fits[rules](baseLayer)})
	return host, nil
}

// A match is an arena, and the mods that drive its cars.
type match struct {
	arena   *arena
	mods    *manager.Manager[*driver.Mod[*seat]]
	seats   []*seat // one for each car, in the same order
	refused []*runtime.Refusal
	news    []string // of the mods that came, went or changed, in the latest tick that had any
}

// startMatch gives a car to each mod in dir. A bad mod is not an error: it is
// refused, or its car is a wreck from the start.
//
// With watch set, the match takes each new build in dir. A driver that exports `save`
// and `restore` keeps its state, and every car keeps its place and its score.
func startMatch(ctx context.Context, host *runtime.Host[*seat], dir string, seed uint64, watch bool) (_ *match, err error) {
	dirs, embedded, err := findMods(dir)
	if err != nil {
		return nil, err
	}
	m := &match{}
	m.mods, err = manager.Open(ctx, host, driver.Start, m.seat, manager.Config{
		Dirs:     dirs,
		Embedded: embedded,
		Watch:    watch,
		Faults:   faults.Policy{Faults: 1}, // a wreck stays a wreck
		Layers: func(mods []*layers.Layer) {
			r, _ := rulesWith(mods...) // the host has refused any layer that does not fit
			if m.arena == nil {
				m.arena = newArena(r, seed)
			}
			m.arena.rules = r
		},
	})
	if err != nil {
		return nil, err
	}
	m.step(ctx)
	m.news = nil
	return m, nil
}

// seat gives a mod a car: the one that it had, if it has left and come back.
// A framework drives nothing, so it gets a seat with no car.
func (m *match) seat(mod *runtime.Mod) *seat {
	if mod.Package().Passive() {
		return &seat{arena: m.arena, index: -1, mod: mod}
	}
	if s := m.seatOf(mod.ID()); s != nil {
		s.mod = mod
		return s
	}
	s := &seat{arena: m.arena, index: m.arena.add(mod.ID()), mod: mod}
	m.seats = append(m.seats, s)
	return s
}

func (m *match) seatOf(id string) *seat {
	if i := slices.IndexFunc(m.seats, func(s *seat) bool { return s.mod.ID() == id }); i >= 0 {
		return m.seats[i]
	}
	return nil
}

// tick asks every driver for its push, moves the cars, and tells the drivers
// what they hit. A call that fails has stopped its mod, which step sees.
func (m *match) tick(ctx context.Context) {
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
	m.step(ctx)
}

func (m *match) tell(ctx context.Context, id string, hit game.Collision) {
	mod, _ := m.mods.Get(id)
	if err := mod.CallCollided(ctx, hit); err == nil {
		mod.Game.fuel += mod.FuelUsed()
		mod.Game.shake = m.arena.tick + shakeTicks
	}
}

// step ends a tick. It notes what has happened to the mods, and wrecks the cars of
// those that have stopped.
func (m *match) step(ctx context.Context) {
	var news []string
	for _, n := range m.mods.Step(ctx) {
		switch n.Kind {
		case manager.NoticeLogged:
			if s := m.seatOf(n.ID); s != nil {
				s.log = append(s.log[max(len(s.log)+1-logLines, 0):], fmt.Sprintf("%d %s", m.arena.tick, n.Text))
			}
		case manager.NoticeStopped: // the panel and the report show those
		default:
			news = append(news, n.String())
			m.refused = slices.DeleteFunc(m.refused, func(r *runtime.Refusal) bool { return n.Tick > 0 && r.ID == n.ID })
			if refusal, ok := errors.AsType[*runtime.Refusal](n.Err); ok {
				m.refused = append(m.refused, refusal)
			}
		}
	}
	if news != nil {
		m.news = news
	}
	for _, s := range m.seats {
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
