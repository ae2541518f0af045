package manager_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/store"
)

// Whatever the player does, the manager comes to what a new start would.
func TestEveryRouteGivesWhatAFreshOpenDoes(t *testing.T) {
	seeds := uint64(8)
	if os.Getenv("PFX_SLOW") != "" {
		seeds = 60
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := &player{game: newGame(t), rng: rand.New(rand.NewPCG(seed, 14))}
			p.open()
			for range 40 {
				for range 1 + p.rng.IntN(3) {
					p.act()
				}
				must.Do(p.Rescan(p.ctx))
				p.Step(p.ctx)
				p.compare()
			}
		})
	}
}

type player struct {
	*game
	rng   *rand.Rand
	story []string
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

var playersIDs = []string{"a", "b", "c", "d", "e"}

// design returns a random build of a mod.
func (p *player) design(id string) (name string, puppet town.Puppet, lines []string) {
	name, puppet = id+pick(p.rng, "@1.0.0", "@1.1.0", "@2.0.0"), town.Puppet{Library: p.rng.IntN(4) > 0}
	if other := pick(p.rng, playersIDs...); other != id && p.rng.IntN(2) == 0 {
		need := pick(p.rng, "'1'", "'*'", "'*'", "{ optional = true }", "{ version = '2', conflict = true }")
		if lines = append(lines, needs(other+" = "+need)); need[0] == '\'' && p.rng.IntN(2) == 0 {
			puppet.Asks = "tally"
		}
	}
	return name, puppet, append(lines, pick(p.rng, "", "", setting, trading, "[sandbox]\noptional-permissions = ['trade']"))
}

func (p *player) act() {
	id := pick(p.rng, playersIDs...)
	name, puppet, lines := p.design(id)
	stock := store.New(p.dir, p.host.Limits())
	// A choice about a mod that is not there is an error, and changes nothing.
	kind := pick(p.rng, "on", "on", "off", "move", "grant", "grant", "revoke", "set", "edit", "edit", "edit", "spoil", "zip", "install", "uninstall", "remove", "remove")
	switch kind {
	case "on", "off":
		_ = p.Enable(p.ctx, id, kind == "on")
	case "move":
		_ = p.Move(p.ctx, id, p.rng.IntN(4))
	case "grant":
		_ = p.Grant(p.ctx, id, "trade")
	case "revoke":
		must.Do(p.Revoke(p.ctx, id))
	case "set":
		_ = p.Set(p.ctx, id, "n", fmt.Sprint(1+p.rng.IntN(9)))
	case "edit":
		p.add(name, puppet, lines...)
	case "spoil":
		put(filepath.Join(p.dir, id, pick(p.rng, "mod.toml", "mod.wasm")), []byte("?"))
	case "zip":
		p.remove(id).zip(id+".zip", name, puppet, lines...)
	case "install":
		e := must.Get(packages.Open(write(p.tb.TempDir(), name, plain), p.host.Limits()))
		_, _ = stock.Install(p.ctx, store.Order{Packages: []packages.Entry{e}})
	case "uninstall":
		_, _ = stock.Remove(p.ctx, id)
	case "remove":
		p.remove(id).remove(id + ".zip")
	}
	p.story = append(p.story, fmt.Sprint(kind, " ", name, " ", puppet, lines))
}

func (p *player) compare() {
	p.tb.Helper()
	fresh := p.another().open()
	defer fresh.Close()
	for _, row := range p.List() {
		if row.Status == manager.Running && row.Reason != "" {
			// It is on its last good build, which a new start refuses.
			if there := fresh.row(row.ID); there.Status == manager.Running && there.Reason == "" {
				p.tb.Fatalf("after %q, %s %s, but a new start runs it", p.story, row.ID, row.Reason)
			}
			if fresh.row(row.ID).Status != manager.Running {
				return
			}
		}
	}
	describe := func(g *game) (lines []string) {
		for _, row := range g.List() {
			lines = append(lines, fmt.Sprint(row.ID, row.Manifest.Version, row.Status, row.Reason, row.Settings))
			for _, permission := range row.Permissions {
				lines = append(lines, fmt.Sprint(permission.Name, permission.Granted))
			}
		}
		return append(lines, g.order(), g.SyncKey().String())
	}
	if diff := cmp.Diff(describe(fresh), describe(p.game)); diff != "" {
		p.tb.Fatalf("after\n%s\nthe mods differ from a new start's (-):\n%s", strings.Join(p.story, "\n"), diff)
	}
}
