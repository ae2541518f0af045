package crosscheck

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit/diff"
)

func TestOldModsOnGrownWorlds(t *testing.T) { checkGrowth(t, 0, 12) }

func TestOldModsOnManyGrownWorlds(t *testing.T) {
	testenv.Slow(t)
	checkGrowth(t, 12, 100)
}

// checkGrowth runs an echoing mod on its own world and on one that has grown twice. It must
// see the same values in both, and use the same fuel, and the game must see what the rules say.
func checkGrowth(t *testing.T, first, count uint64) {
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 2))
			source, _ := witgen.World(rng, witgen.Options{Types: 12, Funcs: 20, Handles: seed%2 == 0})
			older := withFilters(must.Get(source.Schema()))
			newer := witgen.Grow(rng, witgen.Grow(rng, older, "1.1.0"), "1.2.0")
			if report := diff.Compare(older, newer); report.Err() != nil || report.Needs() != "1.1.0" {
				t.Fatal(report)
			}
			wasm := must.Get(guestFor(older, component.Encoding(seed%3)))
			before, after, hooked := startEcho(t, older, wasm), startEcho(t, newer, wasm), startEcho(t, newer, wasm)
			must.Do(hooked.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
				return next(args)
			}))
			for range 10 {
				for n, f := range newer.Exports[0].Funcs {
					checkEcho(t, rng, f, older.Exports[0].Funcs[n], before, after, hooked)
				}
			}
		})
	}
}

// withFilters adds a filter for each named type that can be in one, however it grows.
func withFilters(w *schema.World) *schema.World {
	for _, i := range []*schema.Interface{w.Imports[1], w.Exports[0]} {
		for _, def := range i.Types {
			if t := def.Type; t != nil && !layout.Of(t).Contains(layout.Handles) && !namedInList(t, false) {
				i.Funcs = append(i.Funcs, &schema.Func{
					Name: "on-" + def.Name, Params: []schema.Field{{Name: "v", Type: t}}, Result: schema.Option(t),
					Meta: schema.Meta{Annotations: []schema.Annotation{{Name: "event"}}},
				})
			}
		}
	}
	return w
}

func namedInList(t *schema.Type, listed bool) bool {
	if t == nil || t.Kind() == schema.KindList {
		return t != nil && namedInList(t.Elem(), true)
	}
	return listed && t.Name() != "" || slices.ContainsFunc(t.Fields(), func(f schema.Field) bool { return namedInList(f.Type, listed) })
}

// An echoGame answers an import as it is told to, and keeps what it was given.
type echoGame struct {
	answer abi.Value
	given  []abi.Value
}

type echoMod = *runtime.Hosted[*echoGame]

func startEcho(t *testing.T, w *schema.World, wasm []byte) echoMod {
	host := must.Get(runtime.NewHost[*echoGame](*w, runtime.DefaultLimits(), runtime.WithInterpreter()))
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Linker().Drop(w.Imports[0].Resource("thing"), func(context.Context, *echoGame, uint64) error { return nil })
	for _, f := range w.Imports[1].Funcs {
		host.Linker().Dynamic(f, func(_ context.Context, g *echoGame, args []abi.Value) (abi.Value, error) {
			g.given = args
			return g.answer, nil
		})
	}
	pkg, err := host.Load([]byte(manifest), wasm)
	if err != nil {
		t.Fatal(err)
	}
	return must.Get(host.Start(t.Context(), pkg, func(*runtime.Mod) *echoGame { return &echoGame{} }))
}

func checkEcho(t *testing.T, rng *rand.Rand, f, old *schema.Func, before echoMod, adapted ...echoMod) {
	args, filter := witgen.Value(rng, f.ParamsType()), len(f.Annotations) > 0
	var answer, was abi.Value
	if f.Result != nil {
		answer = witgen.Value(rng, f.Result)
	}
	if filter {
		if was = abi.CaseValue(f.Result, 1, args.Index(0)); rng.IntN(2) == 0 {
			answer = was
		}
	}
	call := func(m echoMod, args, answer abi.Value) abi.Value {
		m.Game.answer = answer
		result, err := m.Call(t.Context(), "pfx:random/calls@1.0.0#"+f.Name, args.Items()...)
		if err != nil {
			t.Fatalf("%s: %v", f.Expanded(), err)
		}
		return result
	}
	oldArgs, oldAnswer := forOld(args, old.ParamsType()), forOld(answer, old.Result)
	call(before, oldArgs, oldAnswer)
	wantArgs, wantResult := fromOldFields(oldArgs, f.ParamsType(), f.Params, abi.Value{}), fromOld(oldAnswer, f.Result, was)
	for _, m := range adapted {
		result := call(m, args, answer)
		if given := abi.RecordValue(f.ParamsType(), m.Game.given...); !given.Equal(wantArgs) || !result.Equal(wantResult) {
			t.Fatalf("%s\nfrom %s\nsent %s -> %s\n got %s -> %s\nwant %s -> %s", f.Expanded(), old.Expanded(),
				wave.Format(args), wave.Format(answer), wave.Format(given), wave.Format(result), wave.Format(wantArgs), wave.Format(wantResult))
		}
		if filter && answer.Equal(was) && !result.Equal(was) {
			t.Fatalf("%s changed %s to %s", f.Expanded(), wave.Format(was), wave.Format(result))
		}
		if m.FuelUsed() != before.FuelUsed() {
			t.Fatalf("%s used %d fuel, but %d on the old game", f.Expanded(), m.FuelUsed(), before.FuelUsed())
		}
	}
}

// The rest is the table in docs/games/api.md, on whole values.

// fallBack returns v, or what it falls back to among the first few cases of its type.
func fallBack(v abi.Value, known int) abi.Value {
	n, payload := v.Case()
	if n < known {
		return v
	}
	t := v.Type()
	note := t.Fields()[n].Fallback
	if strings.Contains(note, "(") {
		return fallBack(must.Get(wave.Parse(t, note)), known)
	}
	n = slices.IndexFunc(t.Fields(), func(c schema.Field) bool { return "%"+c.Name == note })
	if t.Fields()[n].Type == nil {
		payload = abi.Value{}
	}
	return fallBack(abi.CaseValue(t, n, payload), known)
}

func forOld(v abi.Value, t *schema.Type) abi.Value {
	var items []abi.Value
	switch {
	case t == nil:
		return abi.Value{}
	case t.Kind() == schema.KindFlags:
		return abi.UintValue(t, v.Uint())
	case t.Kind() == schema.KindList:
		for _, item := range v.Items() {
			items = append(items, forOld(item, t.Elem()))
		}
		return abi.ListValue(t, items...)
	case t.HasCases():
		n, payload := fallBack(v, len(t.Fields())).Case()
		return abi.CaseValue(t, n, forOld(payload, t.Fields()[n].Type))
	case t.Kind() == schema.KindRecord || t.Kind() == schema.KindTuple:
		for i, f := range t.Fields() {
			items = append(items, forOld(v.Index(i), f.Type))
		}
		return abi.RecordValue(t, items...)
	}
	return v
}

// fromOld takes what v lacks from was, if that is a value.
func fromOld(v abi.Value, t *schema.Type, was abi.Value) abi.Value {
	switch {
	case t == nil:
		return abi.Value{}
	case t.Kind() == schema.KindFlags && was.Type() != nil:
		known := len(v.Type().Fields())
		return abi.UintValue(t, v.Uint()|was.Uint()>>known<<known)
	case t.Kind() == schema.KindFlags:
		return abi.UintValue(t, v.Uint())
	case t.Kind() == schema.KindList:
		items := v.Items()
		for i := range items {
			items[i] = fromOld(items[i], t.Elem(), abi.Value{})
		}
		return abi.ListValue(t, items...)
	case t.HasCases():
		n, payload := v.Case()
		var before abi.Value
		if was.Type() != nil {
			if forOld(was, v.Type()).Equal(v) {
				return was
			}
			if sent, inside := fallBack(was, len(v.Type().Fields())).Case(); sent == n {
				before = inside
			}
		}
		return abi.CaseValue(t, n, fromOld(payload, t.Fields()[n].Type, before))
	case t.Kind() == schema.KindRecord || t.Kind() == schema.KindTuple:
		return fromOldFields(v, t, t.Fields(), was)
	}
	return v
}

func fromOldFields(v abi.Value, t *schema.Type, fields []schema.Field, was abi.Value) abi.Value {
	items := make([]abi.Value, len(fields))
	for i, f := range fields {
		if was.Type() != nil {
			items[i] = was.Index(i)
		}
		switch {
		case i < v.Len():
			items[i] = fromOld(v.Index(i), f.Type, items[i])
		case was.Type() != nil:
		case f.Default != "":
			items[i] = must.Get(wave.Parse(f.Type, f.Default))
		default:
			items[i] = abi.ZeroValue(f.Type)
		}
	}
	return abi.RecordValue(t, items...)
}
