package gomod_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/gomod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/snapshot"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A player calls one instance, each time in a new tick.
type player struct {
	*testing.T
	*runtime.Mod
	api runtime.API
}

func (p player) try(format string, args ...any) (string, error) {
	call := must.Get(wave.ParseCall(p.api.Exports, fmt.Sprintf(format, args...)))
	p.Tick()
	result, err := p.Call(p.Context(), call.Name, call.Args...)
	if err != nil || result.Type() == nil {
		return "", err
	}
	return wave.Format(result), nil
}

func (p player) want(result, format string, args ...any) {
	p.Helper()
	if got, err := p.try(format, args...); err != nil || got != result {
		p.Fatalf("%s = %s, %v; want %s", fmt.Sprintf(format, args...), got, err, result)
	}
}

// cost returns the mean fuel of a call, so that it has its share of rare work.
func (p player) cost(result, call string) (sum uint64) {
	p.Helper()
	p.want(result, "%s", call)
	for range 100 {
		p.want(result, "%s", call)
		sum += p.FuelUsed()
	}
	return sum / 100
}

func TestGoMod(t *testing.T) {
	testenv.Slow(t)
	var warnings strings.Builder
	folder, api := gomod.Build(t.Context(), t.TempDir(), &warnings)
	if warnings.Len() > 0 {
		t.Fatal(&warnings)
	}
	limits := runtime.GameLimits()
	limits.StartFuel = 1 << 40 // for the mod's save, which checks its heap
	game := must.Get(standin.New(api, limits, runtime.WithCache("")))
	t.Cleanup(func() { must.Do(game.Close()) })
	pkg := must.Get(game.LoadFolder(folder))
	run := func(name string, test func(player)) {
		t.Run(name, func(t *testing.T) {
			m := must.Get(game.Start(t.Context(), pkg))
			defer m.Close()
			t.Parallel()
			test(player{t, m, api})
		})
	}
	run("crossings", testCrossings)
	run("goroutines", testGoroutines)
	run("recursion", testRecursion)
	run("rewind", testRewind)
	run("system", func(p player) {
		p.want(`"true true true [GOMEMLIMIT=100663296] 2000 open /file: Bad file number"`, "stat()")
	})
	run("endless loop", func(p player) {
		p.want("", "tangle(1024)")
		_, err := p.try("walk()")
		if stop, ok := errors.AsType[*runtime.ModError](err); !ok || stop.Cause != runtime.CauseFuel || stop.Fuel > 50_000_000 {
			p.Error(err)
		}
	})
	run("large copies", func(p player) {
		for _, shift := range []int{-1 << 20, -1<<20 + 8, -1, 0, 1, 1<<20 - 8, 1 << 20, 1<<20 + 3} {
			for _, size := range []int{1 << 20, 1<<20 - 1, 1<<19 + 255} {
				p.want("true", "copies(%d, %d)", shift, size)
			}
		}
	})
	// Nothing else is allocated, to pay for freeing the arrays that these outgrow.
	for _, kind := range []string{"records", "columns", "text"} {
		run("appending "+kind, func(p player) {
			for range 33 * 16 {
				p.want("", "extend(%q, 65536)", kind)
			}
		})
	}
	run("garbage in many calls", testManyCalls)
	for shape := range gomod.Shapes {
		run(gomod.Shapes[shape].Name, func(p player) { testHeap(p, shape) })
	}
}

func testCrossings(p player) {
	if fuel := p.cost("", `on-hit({enemy: 1, amount: 2}, "longsword")`); fuel > 1000 {
		p.Errorf("an event costs %d", fuel)
	}
	if fuel := p.cost("", "update(1)"); fuel > 1200 {
		p.Errorf("an export with three imports costs %d", fuel)
	}
	const payload = `({who: "abc", x: 1, y: 2, z: 3, stop: true})`
	narrow := p.cost("e1"+payload, "echo-narrow(e1"+payload+")")
	for _, n := range []int{0, gomod.Wide / 2, gomod.Wide - 1} {
		value := fmt.Sprint("e", n, payload)
		if wide := p.cost(value, "echo-wide("+value+")"); wide > narrow*3/2 {
			p.Errorf("case %d of %d costs %d, and one of 2 costs %d", n, gomod.Wide, wide, narrow)
		}
	}
	for n := range 300 { // on both sides of the length at which strings share a block
		value := fmt.Sprintf(`e1({who: "%s", x: 0, y: 0, z: 0, stop: false})`, strings.Repeat(string(rune('a'+n%26)), n))
		p.want(value, "echo-narrow(%s)", value)
	}
}

func testGoroutines(p player) {
	idle := p.cost("0", "steps()")
	for _, c := range [][2]string{{"one", "1"}, {"many", "1000"}, {"chain", "200"}, {"workers", "0"}, {"jobs", "300"}} {
		p.want("", "spawn(%q)", c[0])
		p.want(c[1], "steps()")
	}
	if fuel := p.cost("0", "steps()"); fuel != idle {
		p.Errorf("a call costs %d with goroutines that wait, and %d with none", fuel, idle)
	}
	p.want("", `spawn("yielder")`)
	must.Get(p.try("steps()"))
	for range 100 {
		if steps := must.Get(p.try("steps()")); steps != "1" && steps != "2" {
			p.Fatalf("a goroutine that yields took %s steps in a call", steps)
		}
	}
}

func testRecursion(p player) {
	for _, how := range []string{"at once", "after a collection", "in a worker"} {
		for _, depth := range []int{900, 900, 1200, 1500, 3000, 3000, 10, 3000} {
			p.want(fmt.Sprint(depth), "recurse(%q, %d)", how, depth)
		}
	}
	_, err := p.try(`recurse("at once", 100000000)`)
	if stop, ok := errors.AsType[*runtime.ModError](err); !ok || stop.Cause != runtime.CauseDepth {
		p.Errorf("with no end: %v", err)
	}
}

// testRewind takes a snapshot in the middle of a collection, and goes on from it twice.
func testRewind(p player) {
	grow := func(ticks int) (fuel uint64) {
		for range ticks {
			p.want("", "grow(0, 500, false)")
			fuel += p.FuelUsed()
		}
		return fuel
	}
	grow(300)
	var taken snapshot.Snapshot
	must.Do(taken.Take(p.Mod))
	first := grow(300)
	must.Do(taken.Restore(p.Mod))
	if second := grow(300); first != second {
		p.Errorf("the same ticks cost %d and %d", first, second)
	}
}

// testManyCalls grows a list to 32 MiB, among six times as much garbage, in 250 calls a tick.
// Work that is done at each call, and not for each byte, would come all in one tick.
func testManyCalls(p player) {
	call := must.Get(wave.ParseCall(p.api.Exports, "litter(2)"))
	for range gomod.Shapes[0].Ticks {
		p.Tick()
		for range gomod.PerTick / 2 {
			if _, err := p.Call(p.Context(), call.Name, call.Args...); err != nil {
				p.Fatal(err)
			}
		}
		if p.FuelLeft() < 25_000_000 {
			p.Fatalf("a tick left %d in the bank", p.FuelLeft())
		}
	}
}

// testHeap grows to 32 MiB, and then replaces objects for as long as two collections take.
func testHeap(p player, shape int) {
	least := p.FuelLeft()
	grow := func(churn bool) {
		p.want("", "grow(%d, %d, %t)", shape, gomod.PerTick, churn)
		least = min(least, p.FuelLeft())
	}
	for range gomod.Shapes[shape].Ticks {
		grow(false)
	}
	collections := func() int { return must.Get(strconv.Atoi(must.Get(p.try("collections()")))) }
	for last := collections() + 2; collections() < last; {
		for range 50 {
			grow(true)
		}
	}
	state, err := p.Save(p.Context())
	if err != nil {
		p.Fatal(err)
	}
	live := must.Get(strconv.Atoi(string(state)))
	if p.Logf("%.1f MiB, and at least %dM in the bank", float64(live)/(1<<20), least/1e6); live < 32<<20 {
		p.Error("too little is alive")
	}
}
