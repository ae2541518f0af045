package manager_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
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
	says(t, notices[0], "`n` is back at its default, `3`", "the most allowed, 5")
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
