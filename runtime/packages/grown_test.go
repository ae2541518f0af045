package packages_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/apifile"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// grownTally returns a later tally, with more parameters, as pfxgen would build it.
func grownTally(version, params string, add *wasm.Code) []byte {
	w := world("export lib:count/tally@"+version+";", "package lib:count@"+version+" { interface tally { add: func(n: u32, "+params+") -> u32; } }")
	return must.Get(apifile.Embed(build(w, bodies{"add": add}), w.Exports))
}

const byFive = "\n/// @default 5\nby: u32"

var multiply = code().LocalGet(0).LocalGet(1).Op(wasm.OpI32Mul)

func TestADependencyWhoseInterfaceHasGrown(t *testing.T) {
	_, app := newGame(t).pair(grownTally("1.1.0", byFive, multiply), driver)
	wantBump(t, app, 3, 15)

	g := newGame(t)
	base, app := g.pair(tally, driver)
	g.add("base@1.1.0", grownTally("1.1.0", byFive, multiply))
	must.Do(base.Swap(t.Context(), g.load().Packages[0]))
	wantBump(t, app, 4, 20)
}

func TestVersion1OfTheSectionForASharedInterface(t *testing.T) {
	const stored = `{"name":"","types":[{"kind":"u32"}],"exports":[{"name":"lib:count/tally@1.1.0","funcs":[` +
		`{"name":"add","params":[{"name":"n","type":1},{"name":"by","type":1,"default":"7"}],"result":1}]}]}`
	base := wasm.AppendCustom(grownTally("1.1.0", "by: u32", multiply), wasm.Custom{Name: "pfx:shared-api/1", Data: []byte(stored)})
	_, app := newGame(t).pair(base, driver)
	wantBump(t, app, 3, 21)
}

func TestAResultThatHasGrownBetweenMods(t *testing.T) {
	text := func(version, more string) string {
		return "package lib:count@" + version + " { interface tally { enum size { small, large" + more + " } add: func(n: u32) -> size; } }"
	}
	w := world("export lib:count/tally@1.1.0;", text("1.1.0", ",\n/// @fallback large\nhuge"))
	base := must.Get(apifile.Embed(build(w, bodies{"add": code().LocalGet(0)}), w.Exports))
	_, app := newGame(t).pair(base, build(world(takeTally+bump, text("1.0.0", "")), bodies{"bump": forward}))
	wantBump(t, app, 0, 0)
	wantBump(t, app, 2, 1)
}

func TestACallerPaysForDefaults(t *testing.T) {
	base, app := newGame(t).pair(grownTally("1.1.0", "\n/// @default \""+strings.Repeat("x", 1000)+"\"\nwhy: string", code().LocalGet(2)), driver)
	wantBump(t, app, 0, 1000)
	if own := app.FuelUsed() - base.FuelUsed(); own != 3+100+1000 {
		t.Errorf("the caller used %d", own)
	}
}

func TestGrowthThatIsRefusedBetweenMods(t *testing.T) {
	wrongDefault := strings.Replace(string(grownTally("1.1.0", byFive, multiply)), `"default":"5"`, `"default":"x"`, 1)
	for want, base := range map[string][]byte{
		"parameter by added; an old mod does not give that, so it needs a `@default`": grownTally("1.1.0", "by: u32", multiply),
		"parameter by added; an interface needs a later version in order to grow":     grownTally("1.0.0", byFive, multiply),
		"the `@default` of `by` is not valid: expected a u32":                         []byte(wrongDefault),
	} {
		g := newGame(t)
		g.add("base", base)
		g.add("app", driver, needs("base = '1'"))
		wantLoaded(t, g.load(), "base", string(runtime.RefusedType)+
			": app imports `lib:count/tally@1.0.0#add` with the wrong type, which differs in version 1.0.0 of `base`: "+want)
	}
	g := newGame(t)
	g.add("base", []byte(strings.Replace(wrongDefault, `"default"`, `"default `, 1)))
	wantLoaded(t, g.load(), "", "its section `pfx:shared-api/1` is damaged")
}
