package manager_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func (g *game) snapshot() *snapshot.Snapshot {
	var s snapshot.Snapshot
	must.Do(s.TakeSet(g))
	return &s
}

func (g *game) hashes() map[string]uint64 { return maps.Collect(g.snapshot().Hashes()) }

func TestTimersGoOnInASavedGame(t *testing.T) {
	g := newGame(t).add("bank", plain).on("bank", town.Setup, town.Every(10, 1)).on("bank", town.Timer, town.Add(1)).start()
	g.steps(104)
	later := g.another().start()
	equal(t, "the report", later.load(g.save()), manager.Report{})
	later.steps(94)
	later.wantTotal("bank", 19)
	later.steps(1)
	later.wantTotal("bank", 20)
}

func TestARestartGoesOnFromTheLastGoodState(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Timer).start()
	g.do("a", town.Add(5), town.Every(1000, 1))
	g.steps(600)
	g.do("a", town.Add(1), town.Cancel(1), town.After(1, 2))
	g.crash("a")
	g.step("a restarted")
	g.wantTotal("a", 5)
	g.wantHeard("a:1", func() { g.steps(1000) })

	later := g.another().start()
	later.load(g.save())
	later.wantTotal("a", 5)
	later.crash("a")
	later.step("a restarted")
	later.wantTotal("a", 5)
}

func TestOnePeerMaySaveAlone(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, g *game) {
		g.add("lib", library).add("user", user, needs("lib = '1'")).
			on("user", town.Save, town.Add(1), town.Ask(1), town.After(1, 1), kill(1)).on("lib", town.Tally, town.Add(1)).on("lib user", town.Killed, town.Add(1)).start()
		peer := g.another().start()
		for _, p := range []*game{g, peer} {
			p.do("user", town.Add(3))
		}
		g.save()
		for range 2 {
			equal(t, "the hashes", g.hashes(), peer.hashes())
			for _, p := range []*game{g, peer} {
				p.crash("user")
				p.step("user restarted")
			}
		}
	})
}

func TestLoadReportsWhatDiffers(t *testing.T) {
	g := newGame(t).add("same removed updated failing", plain).add("stateless", town.Puppet{Lacks: "save"}).start()
	saved := g.save()
	g.remove("removed").add("updated@1.1.0 added", plain).on("failing", town.Restore, town.Trap)
	later := g.another().start()
	report := later.load(saved)
	equal(t, "the report", report, manager.Report{
		Added: []string{"added"}, Removed: []string{"removed"}, Updated: []string{"updated"}, Stateless: []string{"stateless"}, Failed: []string{"failing"},
	})
	equal(t, "its text", report.String(), "added: `added`; removed: `removed`; updated: `updated`; failed to load: `failing`")
	says(t, later.step("failing stopped"), "could not be loaded")
}

func TestAModThatIsOffAtTheSaveAndAtTheLoadIsNotRemoved(t *testing.T) {
	const sample = "testdata/save-v1-absent.bin"
	g := newGame(t).add("lib", library).add("user", user, needs("lib = '1'")).start()
	running := g.save()
	must.Do(g.Enable(g.ctx, "lib", false))
	g.Step(g.ctx)
	if *writeSample {
		must.Do(os.WriteFile(sample, g.save(), 0o666))
	}
	off := g.save()
	equal(t, "off at both", g.load(off), manager.Report{})
	equal(t, "the same in the sample", g.load(must.Get(os.ReadFile(sample))), manager.Report{})
	equal(t, "off since", g.load(running).Removed, []string{"lib", "user"})
	equal(t, "gone since", g.remove("user").another().start().load(off).Removed, []string{"user"})
}

func TestWhatAnAddedModLeavesWaitingDoesNotDependOnTheGameThatALoadEnds(t *testing.T) {
	g := newGame(t, fuel(runtime.PerCall(1e6)))
	saved := g.another().start().save()
	played := g.add("a", plain).on("a", town.Setup, kill(1), kill(2), kill(3)).on("a", town.Killed, town.Burn(999_700)).open()
	played.do("a", kill(4))
	fresh := g.another().open()
	played.load(saved)
	fresh.load(saved)
	equal(t, "the hashes", played.hashes(), fresh.hashes())
}

func TestAModLearnsWhichVersionSavedItsState(t *testing.T) {
	g := newGame(t).add("a@3.0.0", plain).start()
	saved := g.save()
	g.on("a", town.RestoringFrom).add("a@4.0.0", plain)
	g.wantHeard("a:3", func() { g.rescan("a swapped") })
	g.wantHeard("a:3", func() { g.load(saved) })
	g.wantHeard("a:4", func() { g.load(g.save()) })
}

func TestStateIsCarriedOnThroughAnyNumberOfSaves(t *testing.T) {
	for name, ways := range map[string]struct{ away, back func(*game) }{
		"off":               {func(g *game) { must.Do(g.open().Enable(g.ctx, "a", false)) }, func(g *game) { must.Do(g.open().Enable(g.ctx, "a", true)) }},
		"missing":           {func(g *game) { g.remove("a") }, func(g *game) { g.add("a", plain) }},
		"refused":           {func(g *game) { g.add("a", town.Puppet{Lacks: "bump"}) }, func(g *game) { g.add("a", plain) }},
		"failing to start":  {func(g *game) { g.on("a", town.Setup, town.Trap) }, func(g *game) { g.on("a", town.Setup) }},
		"failing to take":   {func(g *game) { g.on("a", town.Restore, town.Trap) }, func(g *game) { g.on("a", town.Restore) }},
		"failing to save":   {func(g *game) { g.on("a", town.Save, town.Trap) }, func(g *game) { g.on("a", town.Save) }},
		"looping in save":   {func(g *game) { g.on("a", town.Save, town.Burn(0)) }, func(g *game) { g.on("a", town.Save) }},
		"without its state": {func(g *game) { g.add("a@2.0.0", town.Puppet{Lacks: "save restore"}) }, func(g *game) { g.add("a", plain) }},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, fuel(runtime.PerCall(1e6))).add("a b", plain).on("a", town.Timer, town.Add(100)).start()
			g.do("a", town.Add(7), town.After(50, 1))
			saved := g.save()
			play := func() *game {
				run := g.another().open()
				run.Step(g.ctx)
				run.load(saved)
				run.Step(g.ctx)
				saved = run.save()
				return run
			}
			ways.away(g.another())
			for range 3 {
				play()
			}
			ways.back(g.another())
			run := play()
			run.wantTotal("a", 7)
			run.steps(50)
			run.wantTotal("a", 107)
		})
	}
}

func TestAStoppedModIsSavedAsItLastWas(t *testing.T) {
	g := newGame(t).add("a", plain)
	g.config.Faults.Faults = 1
	g.start().bump("a", 3)
	g.save()
	g.bump("a", 1)
	g.crash("a")
	g.step("a stopped")
	g.load(g.save())
	g.wantTotal("a", 3)
}

func TestAFailingSaveIsANoticeAndStopsNothing(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.bump("a", 3)
	g.on("a", town.Save, town.Add(1), town.Trap).save()
	says(t, g.step("a warning"), "could not be saved", "last good state")
	g.wantTotal("a", 3)
}

func TestASaveThatRunsOutOfFuelNamesTheRemedy(t *testing.T) {
	g := newGame(t, fuel(runtime.PerCall(1e6)), func(l *runtime.Limits) { l.StartFuel = 0 }).add("a", plain).start()
	g.on("a", town.Save, town.Burn(0)).save()
	says(t, g.step("a warning"), "ran out of fuel", "it must save less, or the game must raise `start_fuel`")
}

func TestTheSampleWithSettingsOpens(t *testing.T) {
	const sample = "testdata/save-v1-settings.bin"
	g := newGame(t).add("a", plain, setting).on("a", town.Setting, town.AddSetting).start()
	if *writeSample {
		g.bump("a", 10)
		must.Do(os.WriteFile(sample, g.save(), 0o666))
	}
	must.Do(g.Set(g.ctx, "a", "n", "7"))
	g.steps(1)
	g.load(must.Get(os.ReadFile(sample)))
	g.steps(1)
	g.wantTotal("a", 17)
}

func TestASwapSaysWhenTheStateIsNotTheLatest(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.bump("a", 3)
	g.with("a", town.Save, func(c town.Cue) []town.Action {
		if c.Total == 3 {
			return []town.Action{town.Trap}
		}
		return nil
	})
	says(t, g.add("a@1.1.0", plain).rescan("a warning, a swapped")[1], "was swapped and went back to its last good state")
	g.wantTotal("a", 0)
	says(t, g.add("a@1.2.0", plain).rescan("a swapped")[0], "was swapped and kept its state")
}

func TestWaitingEventsAreSaved(t *testing.T) {
	g := newGame(t, fuel(runtime.PerCall(1e6))).add("listener raiser", plain).on("listener", town.Said, town.Burn(999_700)).start()
	say := func(text string) town.Action {
		return town.Do(func(ctx context.Context) { town.EmitSaid(ctx, nil, text) })
	}
	g.do("raiser", say("a"), say("\"é\"\n"), say(""))
	later := g.another().start()
	later.load(g.save())
	later.wantHeard("listener:5 listener:0", func() {
		for range 3 {
			later.Step(g.ctx)
		}
	})
}

func TestADamagedStreamChangesNoMod(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.do("a", town.Add(1), town.Every(5, 1))
	saved := g.save()
	g.bump("a", 1)
	before := g.hashes()
	for i := range saved {
		flipped := slices.Clone(saved)
		flipped[i] ^= 0x10
		for _, bad := range [][]byte{saved[:i], flipped} {
			if _, err := g.Load(g.ctx, bytes.NewReader(bad)); err == nil {
				t.Fatalf("a stream that is damaged at %d was loaded", i)
			}
		}
	}
	if _, err := g.Load(g.ctx, bytes.NewReader(saved[:len(saved)-1])); !errors.Is(err, manager.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	equal(t, "the hashes", g.hashes(), before)
}

func TestLoadReadsNothingPastTheEnd(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	r := bytes.NewReader(append(g.save(), "the game's own"...))
	must.Get(g.Load(g.ctx, r))
	equal(t, "the rest", string(must.Get(io.ReadAll(r))), "the game's own")
}

func TestSaveAndLoadRefuseWithinACall(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	saved := g.save()
	g.do("a", town.Do(func(ctx context.Context) {
		_, err := g.Load(ctx, bytes.NewReader(saved))
		if !errors.Is(err, runtime.ErrBusy) || !errors.Is(g.Save(ctx, io.Discard), runtime.ErrBusy) {
			t.Errorf("got %v", err)
		}
	}))
}

var writeSample = flag.Bool("write-sample", false, "write the sample of a saved game")

func TestTheSampleOfASavedGameOpens(t *testing.T) {
	const sample = "testdata/save-v1.bin"
	g := newGame(t, fuel(runtime.PerCall(1e6))).add("a b gone", plain).on("a", town.Timer).on("b", town.Killed, town.Burn(999_700)).start()
	if *writeSample {
		g.do("a", town.Add(7), town.Every(2, 5), kill(1), kill(2))
		g.do("gone", town.Add(9))
		must.Do(os.WriteFile(sample, g.save(), 0o666))
	}
	g.remove("gone")
	g = g.another().start()
	report := g.load(must.Get(os.ReadFile(sample)))
	equal(t, "the removed mods", report.Removed, []string{"gone"})
	g.wantTotal("a", 7)
	g.wantHeard("b:2 a:5", func() { g.steps(2) })
	g.add("gone", plain).rescan("gone started")
	g.wantTotal("gone", 9)
}

func TestAPeerThatSavedRevivesAStoppedModAsTheOthersDo(t *testing.T) {
	turn := func(g *game, on bool) {
		must.Do(g.Enable(g.ctx, "a", on))
		g.Step(g.ctx)
	}
	for name, revive := range map[string]func(*game){
		"updated":    func(g *game) { g.add("a@1.0.1", plain).rescan("a swapped") },
		"off and on": func(g *game) { turn(g, false); turn(g, true) },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t).add("a", plain)
			g.config.Faults.Faults, g.config.Home = 1, ""
			peers := []*game{g.start(), g.another().start()}
			for _, p := range peers {
				if p.bump("a", 3); p == g {
					p.save()
				}
				p.crash("a")
				p.step("a stopped")
				revive(p)
			}
			equal(t, "the hashes", g.hashes(), peers[1].hashes())
		})
	}
}

func TestAStoppedModThatIsTurnedOffIsSavedAsItLastWas(t *testing.T) {
	g := newGame(t).add("a", plain)
	g.config.Faults.Faults, g.config.Home = 1, ""
	g.start().bump("a", 3)
	g.save()
	g.crash("a")
	must.Do(g.Enable(g.ctx, "a", false))
	g.step("a stopped, a removed")
	later := g.another().start()
	later.load(g.save())
	later.wantTotal("a", 3)
}

func TestASnapshotFromLaterOutdatesWhatWasSaved(t *testing.T) {
	g := newGame(t).add("a", plain)
	g.config.Faults.Faults = 1
	ahead := g.another().start()
	ahead.bump("a", 7)
	ahead.steps(600)
	ahead.crash("a")
	g.start().save()
	must.Do(ahead.snapshot().RestoreSet(g))
	g.load(g.save())
	g.wantTotal("a", 7)
}

func TestARollbackUndoesARestartThatFailed(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.do("a", town.Add(3), town.After(1, 1))
	before := g.snapshot()
	g.on("a", town.Timer, town.Trap).on("a", town.Setup, town.Trap).step("a stopped")
	must.Do(before.RestoreSet(g))
	g.on("a", town.Timer).on("a", town.Setup).step("")
	g.crash("a")
	g.step("a restarted")
	g.wantTotal("a", 0) // as on a peer that did not guess wrong, and so took no checkpoint
}

func TestACheckpointWaitsForAContextThatHasNotEnded(t *testing.T) {
	g := newGame(t).add("a", plain).start()
	g.bump("a", 3)
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	for range 600 {
		g.Step(ended)
	}
	g.steps(1)
	g.crash("a")
	g.step("a restarted")
	g.wantTotal("a", 3)
}

func TestSaveAlwaysHasTheValuesOfOpen(t *testing.T) {
	g := newGame(t).add("a", plain)
	plainCtx := g.ctx
	g.ctx = checks.WithSide(g.ctx, checks.Server)
	g.start().on("a", town.Save, town.Do(func(ctx context.Context) {
		if err := checks.OnSide(ctx, checks.Server); err != nil {
			t.Error(err)
		}
	}))
	g.wantHeard("a:0", func() { must.Do(g.Save(plainCtx, io.Discard)) })
}

func TestSaveDeliversNothing(t *testing.T) {
	g := newGame(t).add("a", plain).on("a", town.Save, kill(2)).add("b", plain).on("b", town.Killed).start()
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	town.EmitKilled(ended, g, 1)
	g.wantHeard("a:0", func() { g.save() })
}

func TestALocalModGoesOnFromItsLatestState(t *testing.T) {
	g := newGame(t).add("hud", town.Puppet{Lacks: "on-damage"}, local).start()
	turn := func(on bool) {
		must.Do(g.Enable(g.ctx, "hud", on))
		g.Step(g.ctx)
	}
	turn(false)
	g.load(g.save())
	before := g.snapshot()
	turn(true)
	g.bump("hud", 3)
	must.Do(before.RestoreSet(g))
	turn(false)
	turn(true)
	g.wantTotal("hud", 3)
}
