package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pfx-mod/pfx/bench/api/gopher"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/gomod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// An arena is a game in which nothing can be hurt.
type arena struct{}

func (arena) Health(context.Context, uint32) (float32, error) { return 1, nil }
func (arena) Hurt(context.Context, gopher.Hit) error          { return nil }

type gopherMod = *gopher.Mod[arena]

// goRow measures what is particular to a mod in Go, under GameLimits.
func goRow(l *lab) {
	folder, api := gomod.Build(ctx, filepath.Join(l.dir, "gomod"), os.Stderr)
	host := must(gopher.NewHost[arena](runtime.GameLimits(), runtime.WithCache("")))
	l.later(func() { check(host.Close()) })
	pkg := must(host.LoadFolder(folder))
	start := func() gopherMod {
		m := must(gopher.Start(ctx, host, pkg, nil))
		l.later(func() { check(m.Close()) })
		return m
	}
	l.goEvent(start())
	l.goVariant(folder, api)
	l.goHeaps(start)
	l.goHold("a Go mod's endless loop holds a frame", start(), 1<<4)
	l.goHold("the same, through 64 MiB in random order", start(), 1<<21)
}

func (l *lab) goEvent(m gopherMod) {
	var fuel, calls uint64
	l.under(250, contest{work: "an event with a record and a string, to Go", ours: local("pfx", func(n int) uint64 {
		for range n {
			m.Tick()
			check(m.CallOnHit(ctx, gopher.Hit{Enemy: 7, Amount: 3}, "longsword"))
			fuel += m.FuelUsed()
		}
		calls += uint64(n)
		return 0
	})})
	l.table.note("that event, fuel", fmt.Sprint(fuel/calls), "≤ 1200", fuel/calls <= 1200)
}

func (l *lab) goVariant(folder string, api runtime.API) {
	game := must(standin.New(api, runtime.GameLimits(), runtime.WithCache("")))
	defer game.Close()
	m := must(game.Start(ctx, must(game.LoadFolder(folder))))
	fuel := func(export string, n int) float64 {
		call := must(wave.ParseCall(api.Exports, fmt.Sprintf(`%s(e%d({who: "abc", x: 1, y: 2, z: 3, stop: true}))`, export, n)))
		for range 2 { // the first may grow the stack
			must(m.Call(ctx, call.Name, call.Args...))
		}
		return float64(m.FuelUsed())
	}
	ratio := fuel("echo-wide", gomod.Wide-1) / fuel("echo-narrow", 1)
	l.table.note("270 cases through Go ÷ 2 cases, fuel", figure(ratio), "≤ 1.5", ratio <= 1.5)
}

// goHeaps grows each shape of heap, and notes the most of its bank that any has needed.
func (l *lab) goHeaps(start func() gopherMod) {
	_, bank := runtime.GameLimits().Fuel.Amounts()
	least, shapes := bank, gomod.Shapes
	if l.quick {
		shapes = shapes[:1]
	}
	for shape := range shapes {
		l.scoped(func() {
			m := start()
			for range shapes[shape].Ticks {
				m.Tick()
				check(m.CallGrow(ctx, uint32(shape), gomod.PerTick, false))
				least = min(least, m.FuelLeft())
			}
		})
	}
	l.table.note("a Go mod grows to 32 MiB, bank needed", fmt.Sprintf("%dM", (bank-least)/1e6+1), "≤ 50M", bank-least <= 50e6)
}

// goHold times a walk round a ring of that many objects, until a full bank is spent.
func (l *lab) goHold(work string, m gopherMod, objects uint32) {
	for done := uint32(0); done < objects; done += gomod.Tangled {
		for range 10 {
			m.Tick()
		}
		check(m.CallTangle(ctx, objects))
	}
	for range 10 {
		m.Tick()
	}
	began := time.Now()
	err := m.CallWalk(ctx)
	took := time.Since(began)
	if stop, ok := errors.AsType[*runtime.ModError](err); !ok || stop.Cause != runtime.CauseFuel {
		check(fmt.Errorf("the walk ended with %w", err))
	}
	l.table.add(work, []result{{ours: float64(took)}})
}
