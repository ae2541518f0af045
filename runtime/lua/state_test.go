package lua_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

// tangle makes a state with every kind of value, and check prints it.
const (
	classes = `
Enemy = { hp = function(self) return self.life end } Enemy.__index = Enemy
metatables.Enemy = Enemy
state = { gone = 1, kept = 1 }
local alias = state
function on_restored() print("restored", alias == state) end
`
	tangle = `
function bump()
  local shared = { 1, 2.5, "three\0", false, math.mininteger, -0.0, math.huge }
  state.a, state.b, state.self, state.gone, state.kept = shared, shared, state, nil, 2
  state[shared], state[1.5], state.class = true, "key", Enemy
  state.boss = setmetatable({ life = 9 }, Enemy)
  for i = 1, 2000 do state.chain = { state.chain } end
  math.randomseed(42)
  return 0
end`
	check = `
function bump()
  local a, depth, link = state.a, 0, state.chain
  while link do depth, link = depth + 1, link[1] end
  print(a == state.b, state.self == state, state[a], state[1.5], state.class == Enemy, state.boss:hp(), depth)
  print(a[1], a[2], #a[3], a[4], a[5], a[6], a[7])
  print(state.gone, state.kept, state.fresh)
  local next = math.random(1 << 40)
  math.randomseed(42)
  print(next == math.random(1 << 40))
  return 0
end
state.fresh = "new"`
)

func (g *game) wantUntangled() {
	g.t.Helper()
	g.wantBump(0, 0)
	g.want("true true true key true 9 2000", "1 2.5 6 false -9223372036854775808 -0.0 inf", "nil 2 new", "true")
}

func TestStateSurvivesAReload(t *testing.T) {
	g := play(t, classes+tangle)
	g.wantBump(0, 0)
	g.rewrite("m/main.lua", required+classes+check)
	wantText(t, g.step(), "kept its state", "restored true")
	g.wantUntangled()
}

func TestStateSurvivesASavedGame(t *testing.T) {
	g := play(t, classes+tangle)
	g.wantBump(0, 0)
	var saved bytes.Buffer
	must.Do(g.Save(t.Context(), &saved))
	g = play(t, classes+check)
	must.Get(g.Load(t.Context(), &saved))
	g.step()
	g.wantUntangled()
}

// The sample is never made again: it stands for what players have stored.
func TestStateInTheFirstFormat(t *testing.T) {
	g := play(t, classes+check)
	must.Do(g.mod().Restore(t.Context(), must.Get(os.ReadFile("testdata/state-v1.bin"))))
	g.step()
	g.wantUntangled()
}

func TestStateThatCannotBeSaved(t *testing.T) {
	for script, want := range map[string]string{
		`state = { towers = { {}, { on_hit = print } } }`:            "state.towers[2].on_hit is a function, which cannot be saved",
		`state = { ["a b"] = coroutine.create(print) }`:              `state["a b"] is a thread`,
		`state = { set = { [print] = true } }`:                       "state.set has a function for a key",
		`state = 5`:                                                  "state is a number",
		`state = { f = print } for _ = 1, 99 do state = {state} end`: "state.…[1][1]",
	} {
		g := play(t, script)
		g.wantOne("could not be saved", want)
		for range 12 { // which is more errors than disable a mod
			_, err := g.mod().Save(t.Context())
			wantText(t, err, want)
		}
		g.wantBump(1, 1)
	}
}

func TestAMetatableThatIsNotKeptIsReported(t *testing.T) {
	g := play(t, "state = {} metatables.Old = {} function bump() state.a, state.b = setmetatable({ n = 1 }, {}), setmetatable({ n = 2 }, metatables.Old) return 0 end")
	g.wantBump(0, 0)
	g.rewrite("m/main.lua", required+"function bump() return state.a.n + state.b.n end")
	wantText(t, g.step(), "state.a has lost its metatable", "metatables.Old, which this script does not set")
	g.wantBump(0, 3)
}

func TestDamagedState(t *testing.T) {
	g := play(t, classes+"state.a = { 1.5, 'x', setmetatable({}, Enemy), state }")
	m := g.mod()
	good := must.Get(m.Save(t.Context()))
	for i := range good {
		changed := bytes.Clone(good)
		changed[i] ^= byte(1 + i%7)
		for n, state := range [][]byte{good[:i], changed} {
			if err := m.Restore(t.Context(), state); !errors.Is(err, runtime.CauseScript) && (err != nil || n == 0) {
				t.Fatalf("at byte %d: got %v", i, err)
			}
			must.Do(m.Swap(t.Context(), m.Package()))
		}
	}
}

func TestTheMetatableOfStateItself(t *testing.T) {
	const counter = `
local Counter = { add = function(self) self.n = self.n + 1 return self.n end }
Counter.__index, metatables.Counter = Counter, Counter
function bump() state = state or setmetatable({ n = 0 }, Counter) return state:add() end`
	g := play(t, counter)
	g.wantBump(0, 1)
	g.rewrite("m/main.lua", required+counter+"\n")
	g.wantOne("kept its state")
	g.wantBump(0, 2)

	// One that the script has just given it stands.
	g.rewrite("m/main.lua", required+counter+"\nstate = setmetatable({}, { __index = { add = function(self) return self.n + 10 end } })")
	g.wantOne("kept its state")
	g.wantBump(0, 12)
}

func TestRestoredTablesHaveTheirFinalizers(t *testing.T) {
	const script = `
local finalized = 0
metatables.M = { __gc = function() finalized = finalized + 1 end }
state = {}
function bump(n)
  for i = 1, n do state[i] = setmetatable({ {}, "e" .. i }, metatables.M) end
  if n == 0 then state = { table.unpack(state, 1, 10) } collectgarbage() end
  return finalized
end`
	first, second := play(t, script), play(t, script)
	first.wantBump(5000, 0)
	must.Do(second.mod().Restore(t.Context(), must.Get(first.mod().Save(t.Context()))))
	second.wantBump(0, 4990)
}

func TestWhatCanBeSavedCanBeRestored(t *testing.T) {
	for _, item := range []string{
		`{ x = i, y = 1.5, name = "e" .. #state }`, `{ a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9 }`,
		`{ 1, 2, 3, 4, 5, 6, 7, 8, 9 }`, `{ [0] = true, [10] = 1, [2.5] = 2 }`, `setmetatable({ n = 1 }, metatables.M)`,
		`setmetatable({ n = 1 }, metatables.Finalized)`,
	} {
		const class = "metatables.M, metatables.Finalized = {}, { __gc = function() end } "
		m := play(t, class+"state = {} function bump(n) for i = 1, n do state[#state + 1] = "+item+" end return 0 end")
		var largest []byte
		for {
			m.wantBump(500, 0)
			state, err := inner.Of(m.mod().Mod).TrySave(t.Context())
			if err != nil {
				break
			}
			largest = state
		}
		if err := play(t, class).mod().Restore(t.Context(), largest); err != nil {
			t.Errorf("%s: %v", item, err)
		}
	}
}
