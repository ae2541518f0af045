// Package town is a world with events, timers and settings, and a puppet: a mod for it
// that does whatever a test cues it to.
package town

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town/field"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

//go:generate go tool pfxgen host --out . wit

//go:embed puppet.wasm
var module []byte

// A Puppet is one build of the mod. Its whole state is one number, its total.
type Puppet struct {
	// Lacks names the exports that it is to be without.
	Lacks string
	// Edits has it export the filter on-draft.
	Edits bool
	// Library has it export the interface tally for other mods.
	Library bool
	// Unrewindable gives it code that grows a table, so that it cannot be snapshotted.
	Unrewindable bool
	// Asks is what [Ask] calls: "tally" in a dependency, or a function of the game's. Default: "echo".
	Asks string
}

var others = guest.World(`
	export lib:count/tally@1.0.0;
	export on-timer: func(name: string, tag: u64);
	export on-setting: func(key: string);
	export save: func() -> list<u8>;
	export restore: func(state: list<u8>);
	export restoring-from: func(version: string);`,
	`package lib:count@1.0.0 { interface tally { add: func(n: u32) -> u32; } }`)

var built sync.Map

// Component returns the build's component.
func (p Puppet) Component() []byte {
	if component, ok := built.Load(p); ok {
		return component.([]byte)
	}
	m, world := must.Get(wasm.Decode(module)), API
	tally := schema.FindInterface(others.Exports, "lib:count/tally@1.0.0")
	if p.Asks == "tally" {
		world.Imports = append(slices.Clip(world.Imports), tally)
	} else {
		m.Imports[0].Module, m.Imports[0].Name = field.Interface.Name, cmp.Or(p.Asks, "echo")
	}
	if p.Unrewindable {
		m.Tables = []wasm.TableType{{Elem: wasm.FuncRef}}
		grow := guest.Code().Zero(wasm.FuncRef).I32Const(1).Op(wasm.OpTableGrow, wasm.OpDrop)
		m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(wasm.FuncType{}), Code: grow.End().Bytes()})
	}
	own := *schema.FindInterface(API.Exports, "")
	own.Funcs = slices.Concat(own.Funcs, schema.FindInterface(others.Exports, "").Funcs)
	lacks := func(name string) bool {
		return slices.Contains(strings.Fields(p.Lacks), name) || name == "on-draft" && !p.Edits
	}
	own.Funcs = slices.DeleteFunc(own.Funcs, func(f *schema.Func) bool { return lacks(f.Name) })
	if world.Exports = []*schema.Interface{&own}; p.Library {
		world.Exports = append(world.Exports, &schema.Interface{Name: tally.Name, Funcs: tally.Funcs})
	}
	m.Exports = slices.DeleteFunc(m.Exports, func(e wasm.Export) bool { return lacks(e.Name) || !p.Library && e.Name == tally.Qualify("add") })
	component := must.Get(wrap.Component(m.Encode(), &world, wrap.Options{}))
	built.Store(p, component)
	return component
}

// A Handler is one of a puppet's exports.
type Handler uint32

// The handlers, numbered as in puppet.wat.
const (
	Setup Handler = iota
	Bump
	Killed
	Said // with the text's length
	Damage
	Timer   // with the tag
	Setting // with the key's length
	Tally
	Save
	Restore
	RestoringFrom // with the major version
	Draft         // with the text's length
)

// An Action is one thing for a puppet to do.
type Action struct {
	op, operand uint32
	emit        func(context.Context)
}

// Return ends a handler. A filter adds n to the amount, and tally returns it.
func Return(n uint32) Action { return Action{op: 0, operand: n} }

// Add adds to the total.
func Add(n uint32) Action { return Action{op: 1, operand: n} }

// Burn uses about that much fuel, or with 0, all that there is.
func Burn(fuel uint32) Action { return Action{op: 3, operand: fuel / 5} }

// Ask calls what [Puppet.Asks] names, and adds the result to the total.
func Ask(n uint32) Action { return Action{op: 4, operand: n} }

// After sets a timer, for fewer than 16,384 ticks.
func After(ticks, tag uint32) Action { return Action{op: 5, operand: tag<<14 | ticks} }

// Every sets one that repeats.
func Every(ticks, tag uint32) Action { return Action{op: 6, operand: tag<<14 | ticks} }

// Cancel cancels either.
func Cancel(tag uint32) Action { return Action{op: 7, operand: tag << 14} }

// Do has the game do something within one of the puppet's imports.
func Do(emit func(context.Context)) Action { return Action{op: 1, emit: emit} }

// The actions that have no operand.
var (
	Veto       = Return(1<<32 - 1) // cancels a filter
	Trap       = Action{op: 2}
	AddSetting = Action{op: 8}  // adds the setting n to the total
	Log        = Action{op: 9}  // logs "hello"
	Request    = Action{op: 10} // asks for the permission trade
)

// A Cue asks what a puppet is to do at one step of a handler.
type Cue struct {
	ID               string
	Handler          Handler
	Arg, Total, Step uint32
}

// A Game is the game's state for one puppet.
type Game struct {
	// Script answers each cue. The zero Action returns 0.
	Script func(Cue) Action
	// Dropped, if it is set, is told of each token that the puppet loses.
	Dropped func(ctx context.Context, token uint32)
}

// Cue implements [field.Host].
func (g *Game) Cue(ctx context.Context, handler, arg, total, step uint32) (uint64, error) {
	a := g.Script(Cue{runtime.Caller(ctx).ID(), Handler(handler), arg, total, step})
	if a.emit != nil {
		a.emit(ctx)
	}
	return uint64(a.operand)<<32 | uint64(a.op), nil
}

// Echo implements [field.Host].
func (*Game) Echo(_ context.Context, n uint32) (uint32, error) { return n, nil }

// Take implements [field.Host].
func (*Game) Take(_ context.Context, n uint32) (field.Token, error) { return field.Token(n), nil }

// DropToken implements [field.Host].
func (g *Game) DropToken(ctx context.Context, token field.Token) error {
	if g.Dropped != nil {
		g.Dropped(ctx, uint32(token))
	}
	return nil
}

// Meddle implements [field.Host].
func (*Game) Meddle(_ context.Context, n uint32) (uint32, error) { return n, nil }

// Trade implements [field.Host].
func (*Game) Trade(_ context.Context, n uint32) (uint32, error) { return n, nil }
