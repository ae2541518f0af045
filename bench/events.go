package main

import (
	_ "embed"
	"fmt"
	"testing/fstest"

	"github.com/pfx-mod/pfx/bench/api/events"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

//go:embed guests/events.wasm
var eventsMod []byte

type listener = *events.Mod[*player]

// openListeners returns a manager of n mods, and the first of them.
func (l *lab) openListeners(n int) (*manager.Manager[listener], listener) {
	folders := fstest.MapFS{}
	for i := range n {
		id := fmt.Sprint("mod-", i)
		folders[id+"/mod.toml"], folders[id+"/mod.wasm"] = &fstest.MapFile{Data: manifest(id)}, &fstest.MapFile{Data: eventsMod}
	}
	mods := must(manager.Open(ctx, l.host(standard, events.API), events.Start, newPlayer, manager.Config{Embedded: folders}))
	keep(l, mods)
	first, _ := mods.Get("mod-0")
	return mods, first
}

// keep checks that a new manager's mods have all started, and has it last as long as the current scope.
func keep[M runtime.Member](l *lab, mods *manager.Manager[M]) {
	l.later(func() { check(mods.Close()) })
	for _, notice := range mods.Step(ctx) {
		check(notice.Err)
	}
}

func eventsRow(l *lab) {
	mods, m := l.openListeners(1)
	const direct = "pfx, calling the export"
	l.compare(contest{work: "a notification to one listener", ours: local("pfx", func(n int) uint64 {
		for range n {
			events.EmitKilled(ctx, mods, 7)
		}
		return 0
	}), peers: []side{local(direct, func(n int) uint64 {
		for range n {
			check(m.CallOnKilled(ctx, 7))
		}
		return 0
	}).within(1.3)}})

	hit := events.Hit{Enemy: 7, Amount: 3}
	l.compare(contest{work: "a small record through one filter", ours: local("pfx", func(n int) uint64 {
		var answer events.Hit
		for range n {
			answer, _ = events.EmitDamage(ctx, mods, hit)
		}
		return uint64(answer.Amount)
	}), peers: []side{local(direct, func(n int) uint64 {
		var answer events.Hit
		for range n {
			answer, _ = must(m.CallOnDamage(ctx, hit)).Get()
		}
		return uint64(answer.Amount)
	}).within(1.3)}})
	l.noAllocations("those two events, allocations", func() {
		events.EmitKilled(ctx, mods, 7)
		events.EmitDamage(ctx, mods, hit)
	})

	const due = 100
	ticking := func(name string, waiting uint32) side {
		mods, m := l.openListeners(1)
		check(m.CallSetTimers(ctx, waiting, 1<<31))
		check(m.CallSetTimers(ctx, due, 1))
		return local(name, func(n int) uint64 {
			before := must(m.CallFired(ctx))
			for range n {
				mods.Step(ctx)
			}
			return uint64(must(m.CallFired(ctx))-before) / uint64(n)
		})
	}
	l.compare(contest{work: "each of 100 timers due in a tick, with 100,000 waiting", per: due, ours: ticking("pfx", 100_000), peers: []side{
		ticking("pfx, with none waiting", 0).within(1.3),
	}})
}

func managerRow(l *lab) {
	const crowd = 1000
	mods, _ := l.openListeners(crowd)
	l.under(5, contest{work: "an event that none of 1,000 mods hears", ours: local("pfx", func(n int) uint64 {
		for range n {
			events.EmitSpawned(ctx, mods, 7)
		}
		return 0
	})})
	l.under(20, contest{work: "an idle Step, for each of 1,000 mods", per: crowd, ours: repeating("pfx", func() uint64 { return uint64(len(mods.Step(ctx))) })})
	l.noAllocations("an idle Step, allocations", func() { mods.Step(ctx) })
}

// under measures work that has no peer, and is to take less than so many nanoseconds.
func (l *lab) under(goal float64, c contest) {
	took := l.measure(c)[0].ours
	l.table.note(c.work, duration(took), "< "+duration(goal), took < goal)
}
