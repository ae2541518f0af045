package manager_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
)

func TestASettingGoesInAtTheNextStep(t *testing.T) {
	g := newGame(t).add("a", plain, setting).on("a", town.Setting, town.AddSetting).start()
	before := g.SyncKey()
	must.Do(g.Set(g.ctx, "a", "n", " 7 "))
	equal(t, "before the step", g.do("a", town.AddSetting), 2)
	equal(t, "the key before the step", g.SyncKey(), before)

	g.wantHeard("a:1", func() { g.steps(1) })
	g.wantTotal("a", 9)
	if g.SyncKey() == before {
		t.Error("the key does not cover the setting")
	}
	equal(t, "in the next run", g.another().start().do("a", town.AddSetting), 7)

	must.Do(g.Set(g.ctx, "a", "n", "7"))
	g.wantHeard("", func() { g.steps(1) })
	must.Do(g.Set(g.ctx, "a", "n", "2"))
	g.steps(1)
	equal(t, "the key at the default again", g.SyncKey(), before)
}

func TestTheNextValueOfASetting(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		typ, value  string
		least, most float64
		n           int
		want        string
	}{
		{"boolean", "true", 0, 0, -1, "false"}, {"boolean", "false", 0, 0, 1, "true"}, {"boolean", "true", 0, 0, 2, "true"},
		{"choice", "a", 0, 0, -1, "c"}, {"choice", "c", 0, 0, 5, "b"},
		{"integer", "9", 1, 10, 1, "10"}, {"integer", "9", 1, 10, 5, "10"}, {"integer", "1", 1, 10, -1, "1"}, {"integer", "3", 0.5, 10, -9, "1"},
		{"integer", "9007199254740993", -inf, inf, 2, "9007199254740995"}, {"integer", "9223372036854775807", -inf, inf, 1, "9223372036854775807"},
		{"number", "0.2", 0, 1, 1, "0.3"}, {"number", "0.1", -1, 1, -1, "0"}, {"number", "0.25", 0, 1, 0, "0.25"}, {"number", "0.95", 0, 0.97, 1, "0.97"},
		{"number", "0.002", 0, 0.01, 1, "0.003"}, {"number", "500", 0, 1000, -1, "400"}, {"number", "2", -inf, inf, 1, "2.1"}, {"number", "2", 2, 2, 1, "2"},
		{"text", "1", 0, 9, 1, "1"},
	} {
		s := manager.Setting{Type: c.typ, Value: c.value, Min: c.least, Max: c.most, Choices: []string{"a", "b", "c"}}
		equal(t, fmt.Sprint(c), s.Next(c.n), c.want)
	}
}

func TestABadValueIsAnError(t *testing.T) {
	g := newGame(t).add("a", plain, setting).start()
	says(t, g.Set(g.ctx, "a", "n", "11"), "more than the most allowed, 10")
	says(t, g.Set(g.ctx, "a", "n", "2.5"), "not a whole number")
	says(t, g.Set(g.ctx, "a", "m", "1"), "no setting `m`")
	g.steps(1)
	equal(t, "the value", g.row("a").Settings[0].Value, "2")
}

func TestAValueThatAnUpdateForbidsFallsBack(t *testing.T) {
	g := newGame(t).add("a", plain, setting).start()
	must.Do(g.Set(g.ctx, "a", "n", "9"))
	g.steps(1)
	notices := g.add("a@1.1.0", plain, "[settings.n]\ndefault = 3\nmax = 5").rescan("a warning, a swapped")
	says(t, notices[0], "`n` back at its default, `3`", "the most allowed, 5")
	equal(t, "the value", g.do("a", town.AddSetting), 3)

	g.add("a", plain, setting).rescan("a swapped")
	equal(t, "after going back to the old version", g.row("a").Settings[0].Value, "9")
}

func TestReadingASettingWronglyStopsTheMod(t *testing.T) {
	g := newGame(t).add("none", plain).add("text", plain, "[settings.n]\ndefault = 'x'").start()
	_, err := g.doing("none", town.AddSetting)
	says(t, err, "no setting `n`")
	_, err = g.doing("text", town.AddSetting)
	says(t, err, "is read with `text`, and not `integer`")
}

func TestChoicesThatWereTypedByHand(t *testing.T) {
	const declared = "[settings.max-speed]\ndefault = 1"
	for choices, want := range map[string][2]string{
		`"settings": [{"mod": "my-hud", "values": {"max_speed": 5}}]`:                                                {"5", ""},
		`"settings": [{"mod": "my-hud", "values": {"retired": 5}}], "off": ["hud"]`:                                  {"1", ""},
		`"settings": [{"mod": "my-hud", "values": {"max_speed": 5, "max-speed": 6}}]`:                                {"1", "are the same key"},
		`"settings": [{"mod": "my-hud", "values": {"Max-Sped": 5}}]`:                                                 {"1", "did you mean `max-speed`?"},
		`"settings": [{"mod": "my_hud", "values": {"max-speed": 5}}]`:                                                {"1", "the choices for `my_hud`"},
		`"settings": [{"mod": "my-hud", "values": {"max-speed": 5}}, {"mod": "my-hud", "values": {"max-speed": 6}}]`: {"5", "its settings twice"},
		`"off": ["ｍｙ-hud."]`: {"1", "write its id exactly"},
		`"off": ["My HUD"]`:  {"1", "the choices for `My HUD`"},
	} {
		g := newGame(t).add("my-hud", plain, declared)
		put(filepath.Join(g.config.Home, "mods.json"), []byte(`{"version": 1, `+choices+`}`))
		if g.open(); want[1] == "" {
			g.step("my-hud started")
		} else {
			says(t, g.step("my-hud warning, my-hud started")[0], want[1])
		}
		equal(t, choices, g.row("my-hud").Settings[0].Value, want[0])

		must.Do(g.Set(g.ctx, "my-hud", "max_speed", "7"))
		g.steps(1)
		equal(t, "after Set", g.row("my-hud").Settings[0].Value, "7")
	}
}

func TestAChoiceInTwoLetterCasesIsNotLost(t *testing.T) {
	g := newGame(t).add("a", plain)
	put(filepath.Join(g.config.Home, "mods.json"), []byte(`{"version": 1, "Off": ["a"], "off": []}`))
	says(t, g.open().Step(g.ctx)[0], "`off` appears twice", "mods.json.damaged-1")
}

func TestAKeyInBothSpellingsIsRefused(t *testing.T) {
	g := newGame(t).add("a", plain, "[settings]\na-b.default = 1\na_b.default = 2").add("b", plain, "[events]\non-damage.priority = 1\non_damage.priority = 2")
	for _, n := range g.open().step("a refused, b refused") {
		says(t, n, "are the same key")
	}
}

// A state may rest on a setting, as a timer's period does, so the mod must hear of a change that came after it.
func TestAModHearsOfSettingsThatChangedSinceItsStateWasSaved(t *testing.T) {
	set := func(g *game) {
		must.Do(g.Set(g.ctx, "a", "n", "7"))
		g.Step(g.ctx)
	}
	load := func(g *game) {
		saved := g.save()
		set(g)
		g.load(saved)
	}
	routes := map[string]func(*game){
		"load":               load,
		"load, save, load":   func(g *game) { load(g); g.load(g.save()) },
		"load and roll back": func(g *game) { load(g); s := g.snapshot(); g.steps(1); must.Do(s.RestoreSet(g)) },
		"load and restart":   func(g *game) { load(g); g.steps(1); g.crash("a") },
		"restart":            func(g *game) { set(g); g.crash("a") },
		"off and on": func(g *game) {
			must.Do(g.Enable(g.ctx, "a", false))
			set(g)
			must.Do(g.Enable(g.ctx, "a", true))
		},
		"update": func(g *game) { must.Do(g.add("a@1.1.0", plain, "[settings.n]\ndefault = 7").Rescan(g.ctx)) },
	}
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			g := newGame(t).add("a", plain, setting, "[settings.other]\ndefault = true").on("a", town.Setting, town.AddSetting).start()
			route(g)
			g.wantHeard("a:1", func() { g.Step(g.ctx) })
			g.wantTotal("a", 7)
			g.wantHeard("", func() { g.load(g.save()); g.steps(1) })
		})
	}
}

func TestASettingThatChangedSinceASaveIsHeardInThePhaseOfAStep(t *testing.T) {
	var phases []string
	g := newGame(t).add("a", plain, setting).on("a", town.Setting, town.Do(func(ctx context.Context) {
		phases = append(phases, *ctx.Value(inner.PhaseKey{}).(*string))
	}))
	g.ctx = checks.WithPhase(g.ctx, "setup")
	saved, playing := g.start().save(), checks.WithPhase(g.ctx, "play")
	must.Do(g.Set(g.ctx, "a", "n", "7"))
	g.Step(playing)
	g.load(saved)
	g.Step(playing)
	equal(t, "the phases", phases, []string{"play", "play"})
}
