package sim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// ending is where TestOneEnding comes to on every platform. It changes with the rules and the mods.
const ending = "wave 2, 230 gold, 20 lives, c55ba836a2d6921f"

// summary covers the state, and also what is drawn, which shows the mods' own state.
func (m *match) summary() string {
	marks := maps.Clone(m.Marks)
	maps.DeleteFunc(marks, func(_ string, own []Mark) bool { return len(own) == 0 })
	sum := sha256.Sum256(must.Get(json.Marshal([]any{m.State, marks, m.Strides})))
	return fmt.Sprintf("wave %d, %d gold, %d lives, %x", m.Wave, m.Gold, m.Lives, sum[:8])
}

func clone(s State) State {
	s.Towers, s.Enemies, s.Hits = slices.Clone(s.Towers), slices.Clone(s.Enemies), slices.Clone(s.Hits)
	return s
}

// A detour must not change how a game ends.
type detour func(*match)

func throughASave(m *match) {
	ctx, next := m.tb.Context(), newMatch(m.tb)
	if changes := must.Get(next.Load(ctx, must.Get(m.Save(ctx)))).String(); changes != "" {
		m.tb.Error(changes)
	}
	*m = *next
}

func throughARollback(m *match) {
	var mods snapshot.Snapshot
	must.Do(mods.TakeSet(m.Mods))
	state := clone(m.State)
	m.Towers[0].Kind = "ember" // a guess at a peer's move, which was wrong
	m.play(200)
	must.Do(mods.RestoreSet(m.Mods))
	m.State = state
}

func throughAReload(m *match) {
	m.edit("ember/main.lua", "-- Edit this", "-- Change this")
	m.edit("tally/main.lua", "oldest first", "newest last")
	m.edit("frost/mod.toml", "Adds a spire", "Has a spire")
	m.tb.Cleanup(func() { // they go in at the next tick
		for _, id := range []string{"ember", "tally", "frost"} {
			m.told(manager.NoticeSwapped, id)
		}
	})
}

func TestOneEnding(t *testing.T) {
	for name, detours := range map[string][]detour{
		"straight": nil, "save": {throughASave}, "rollback": {throughARollback}, "reload": {throughAReload},
		"every detour": {throughASave, throughARollback, throughAReload},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t)
			m.Build(m.Kinds["storm"], image.Pt(6, 6))
			m.play(1300)
			if len(m.Towers) != 7 || len(m.Marks["ember"]) == 0 || !slices.ContainsFunc(m.Strides, chilled) {
				t.Fatal("the detour does not come in the thick of the fight")
			}
			for _, take := range detours {
				take(m)
			}
			m.play(1000)
			m.wantAllRunning()
			if got := m.summary(); got != ending {
				t.Errorf("got %q, want %q", got, ending)
			}
		})
	}
}

func TestEachChoiceChangesTheGame(t *testing.T) {
	ctx, m := t.Context(), newMatch(t)
	m.Build(m.Kinds["storm"], image.Pt(6, 6))
	start, seen := must.Get(m.Save(ctx)), map[string]string{}
	// The choices add up, and none may leave the game as an earlier one did.
	try := func(choice string, err error) {
		must.Do(err)
		m.play(1)
		must.Get(m.Load(ctx, start))
		var course strings.Builder
		for range 30 {
			m.play(50)
			course.WriteString(m.summary())
		}
		if other, same := seen[course.String()]; same {
			t.Errorf("%q plays as %q does", choice, other)
		}
		seen[course.String()] = choice
	}
	try("nothing", nil)
	try("tally first", m.Mods.Move(ctx, "tally", 0))
	for _, row := range m.Mods.List() {
		for _, s := range row.Settings {
			if s.Type != "text" && s.Type != "boolean" {
				try(row.ID+" "+s.Key, m.Mods.Set(ctx, row.ID, s.Key, s.Next(4)))
			}
		}
	}
	try("no permission", m.Mods.Revoke(ctx, "bank"))
	for _, id := range []string{"shatter", "storm", "mortar", "ember", "frost", "tally"} {
		try(id+" off", m.Mods.Enable(ctx, id, false))
	}
	if len(m.Kinds) != 2 {
		t.Errorf("with no mods there are the towers %v", m.Kinds)
	}
}

func TestTheBugHasItsLineAndCanBeMended(t *testing.T) {
	m := newMatch(t)
	if n := m.told(manager.NoticeFailed, "herald"); n.At == nil || n.At.Line != 6 {
		t.Errorf("%v, at %v", n, n.At)
	}
	m.edit("herald/main.lua", "% #TITLES]", "% #TITLES + 1]")
	m.play(1)
	m.State = opening()
	m.play(1)
	if !slices.ContainsFunc(m.Marks["herald"], func(mark Mark) bool { return mark.Text == "THE SWARM" }) {
		t.Errorf("the wave was not announced: %v", m.notices)
	}
}

func TestNonsenseFromAModLeavesAGameThatSaves(t *testing.T) {
	m := newMatch(t)
	m.edit("herald/main.lua", "local TITLES", `
		local odd = { 0 / 0, math.huge, -math.huge, -1 }
		function on_move(s) s.length, s.enemy = odd[math.random(4)], 1 << 31 end
		function on_damage(h) h.amount, h.enemy = odd[math.random(4)], math.random(0, 1) * 0xffffffff end
		function on_draw() field.hurt(1 << 31, field.inspect(1 << 31).health) end
		local TITLES`)
	m.edit("mortar/assets/layer.toml", "reload = 110", "reload = 0")
	m.play(1000)
	m.told(manager.NoticeSwapped, "herald")
	if n := m.told(manager.NoticeRefused, "mortar"); !strings.Contains(n.Text, "a reload") {
		t.Error(n)
	}
	must.Get(m.Load(t.Context(), must.Get(m.Save(t.Context()))))
}

func TestOneModCannotCrowdOutTheOthers(t *testing.T) {
	m := newMatch(t)
	m.edit("herald/main.lua", "local TITLES", `
		function on_draw()
			local at = { x = 0, y = 0 }
			for _ = 1, 100 do screen.draw { shape = "spark", a = at, b = at, size = 1, color = 0, ticks = 255 } end
		end
		local TITLES`)
	m.play(100)
	m.wantAllRunning()
	if flood, chart := len(m.Marks["herald"]), len(m.Marks["tally"]); flood != marksEach || chart == 0 {
		t.Errorf("herald has %d marks, and tally, which draws after it, %d", flood, chart)
	}
}

func TestADamagedSaveChangesNothing(t *testing.T) {
	m := newMatch(t)
	file := string(must.Get(m.Save(t.Context())))
	m.play(100)
	before := m.summary()
	for _, bad := range []string{"", "{}", file[:len(file)/2], strings.Replace(file, `"Breed":0`, `"Breed":9`, 1)} {
		if _, err := m.Load(t.Context(), []byte(bad)); err == nil || m.summary() != before {
			t.Errorf("loading %.40q gave %v", bad, err)
		}
	}
}

func TestTheRoadTakesEveryArrow(t *testing.T) {
	arrows := len(regexp.MustCompile(`[<>^v]`).FindAllString(landFile, -1))
	if onLand := road[2 : len(road)-1]; len(onLand) != arrows {
		t.Errorf("the road has %d cells, and the land %d arrows", len(onLand), arrows)
	}
}

func TestNothingIsFusedOnArm64(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", ".")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	assembly := must.Get(build.CombinedOutput())
	if !strings.Contains(string(assembly), "FMULS") {
		t.Fatal("the compiler listed no multiplication")
	}
	for _, line := range regexp.MustCompile(`.*\bFN?M(ADD|SUB)[SD]\b.*`).FindAll(assembly, -1) {
		t.Errorf("%s", line)
	}
}
