// Package crosscheck holds generated bindings and the dynamic API to each other, on
// random worlds. Bindings must be compiled, so this package's test generates them
// into a program, which calls [Check].
package crosscheck

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/witgen"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

// World returns the world for a seed, and its text.
func World(seed uint64) (*wit.World, string) {
	return witgen.World(rand.New(rand.NewPCG(seed, 0)), witgen.Options{Types: 12, Funcs: 30, Handles: true})
}

// Bindings are what was generated for one [World].
type Bindings struct {
	Seed uint64
	API  runtime.API
	// Link registers the interface calls, with methods that go to [Game.Serve].
	Link func(*abi.Linker[*Game])
	// Exports returns the mod's interface calls.
	Exports func(abi.Callee) any
	// Constructors holds the function for each case of each variant, in order.
	Constructors []any
}

// A Game knows what the current call's import is to be given, and to answer.
type Game struct {
	trial
	goValues converter
	served   int
}

// A trial is one call: the mod passes args to the import, and returns its result.
type trial struct {
	f            *schema.Func
	args, result abi.Value
}

// Serve is an import by way of bindings. result points to its result, or is nil.
func (g *Game) Serve(result any, args ...any) error {
	g.served++
	for i, arg := range args {
		if err := g.goValues.check(reflect.ValueOf(arg), g.args.Index(i)); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	if result != nil {
		g.goValues.set(reflect.ValueOf(result).Elem(), g.result)
	}
	return nil
}

func serveDynamically(_ context.Context, g *Game, args []abi.Value) (abi.Value, error) {
	if g.served++; !slices.EqualFunc(args, g.args.Items(), abi.Value.Equal) {
		return abi.Value{}, fmt.Errorf("it was given %s", wave.Format(abi.RecordValue(g.args.Type(), args...)))
	}
	return g.result, nil
}

// A route is one way to make a call. Each end is paired with the other kind as
// well as its own, since a mistake in lowering could be undone in lifting.
type route struct {
	boundExport, boundImport, hooked bool
}

var routes = []route{
	{}, {boundExport: true}, {boundImport: true}, {boundExport: true, boundImport: true},
	{hooked: true}, {boundExport: true, boundImport: true, hooked: true},
}

// Check calls each function with random values, by each route and in each string
// encoding. It returns how many calls it made, and the first disagreement.
func Check(b Bindings) (calls int, err error) {
	rng := rand.New(rand.NewPCG(b.Seed, 1))
	var trials []trial
	for _, f := range slices.Repeat(b.API.Exports[0].Funcs, 10) {
		t := trial{f: f, args: witgen.Value(rng, f.ParamsType())}
		if f.Result != nil {
			t.result = witgen.Value(rng, f.Result)
		}
		trials = append(trials, t)
	}
	for _, encoding := range []component.Encoding{component.UTF8, component.UTF16, component.Latin1UTF16} {
		wasm, err := guest(b.Seed, encoding)
		if err != nil {
			return calls, err
		}
		var wantFuel []uint64
		for _, r := range routes {
			fuel, err := r.run(b, wasm, trials, wantFuel)
			if calls += len(fuel); err != nil {
				return calls, fmt.Errorf("in encoding %d, by the route %+v: %w", encoding, r, err)
			}
			wantFuel = fuel
		}
	}
	return calls, nil
}

const manifest = "id = 'guest'\nversion = '1.0.0'\napi = '1.0.0'\nentry = 'guest.wasm'"

// run returns the fuel of each trial, which must be as in wantFuel if that is not nil.
func (r route) run(b Bindings, wasm []byte, trials []trial, wantFuel []uint64) (fuel []uint64, err error) {
	ctx := context.Background()
	host, err := runtime.NewHost[*Game](b.API, runtime.DefaultLimits())
	if err != nil {
		return nil, err
	}
	defer host.Close()
	r.link(b, host.Linker())
	pkg, err := host.Load([]byte(manifest), wasm)
	if err != nil {
		return nil, err
	}
	m, err := host.Start(ctx, pkg, func(*runtime.Mod) *Game { return &Game{goValues: newConverter(b.Constructors)} })
	if err == nil && r.hooked {
		err = m.SetHook(func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
			return next(args)
		})
	}
	if err != nil {
		return nil, err
	}
	for i, t := range trials {
		m.Game.trial = t
		switch err = r.call(ctx, b, m); {
		case err != nil:
		case m.Game.served != i+1:
			err = errors.New("the import did not run exactly once")
		case wantFuel != nil && m.FuelUsed() != wantFuel[i]:
			err = fmt.Errorf("it used %d fuel, but %d by another route", m.FuelUsed(), wantFuel[i])
		}
		if err != nil {
			return fuel, fmt.Errorf("%s\nwith %s -> %s\n%w", t.f.Expanded(), wave.Format(t.args), wave.Format(t.result), err)
		}
		fuel = append(fuel, m.FuelUsed())
	}
	return fuel, nil
}

func (r route) link(b Bindings, l *abi.Linker[*Game]) {
	types, calls := b.API.Imports[0], b.API.Imports[1]
	l.Drop(types.Resource("thing"), func(context.Context, *Game, uint64) error { return nil })
	if r.boundImport {
		b.Link(l)
		return
	}
	for _, f := range calls.Funcs {
		l.Dynamic(f, serveDynamically)
	}
}

func (r route) call(ctx context.Context, b Bindings, m *runtime.Hosted[*Game]) error {
	g := m.Game
	if !r.boundExport {
		got, err := m.Call(ctx, b.API.Exports[0].Qualify(g.f.Name), g.args.Items()...)
		if err == nil && !got.Equal(g.result) {
			err = fmt.Errorf("it returned %s", wave.Format(got))
		}
		return err
	}
	method := reflect.ValueOf(b.Exports(m.Mod)).MethodByName("Call" + strings.ToUpper(g.f.Name))
	in := []reflect.Value{reflect.ValueOf(ctx)}
	for _, arg := range g.args.Items() {
		in = append(in, g.goValues.convert(method.Type().In(len(in)), arg))
	}
	out := method.Call(in)
	if err, _ := reflect.TypeAssert[error](out[len(out)-1]); err != nil || g.f.Result == nil {
		return err
	}
	return g.goValues.check(out[0], g.result)
}
