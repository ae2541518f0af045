package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

func boundaryAttacks() []attack { return slices.Concat(badValues(), blunders()) }

// badValues break the canonical ABI.
func badValues() []attack {
	bad := func(name, saying string, g *guest) attack {
		a := attack{name: name, want: runtime.CauseTrap, saying: saying, mod: g.wrapped}
		if slices.ContainsFunc(g.Exports, func(e wasm.Export) bool { return e.Name == "speak" }) {
			a.play = speak
		}
		return a
	}
	speaking := func(address int32) *guest { return newGuest().export("speak", i32s(0, 1), push(address)) }
	token := code().Call(newToken)
	inspect := func(ctx context.Context, _ *arena, m *mod) error { return m.CallInspect(ctx, 7) }
	return []attack{
		bad("bad UTF-8", "UTF-8", running(push(0, 2).Call(takeText)).data("\xc0\x80")),
		bad("a surrogate in UTF-8", "UTF-8", running(push(0, 3).Call(logLine)).data("\xed\xa0\x80")),
		bad("bad UTF-8 in a result", "UTF-8", speaking(0).data("\x08\x00\x00\x00\x01\x00\x00\x00\xff")),
		bad("a lone surrogate in UTF-16", "UTF-16", running(push(0, 1).Call(takeText)).data("\x00\xd8").with(func(g *guest) { g.encoding = component.UTF16 })),
		bad("a surrogate for a char", "char", running(push(0xd800).Call(takeChar))),
		bad("a char past Unicode", "char", running(push(-1).Call(takeChar))),
		bad("a discriminant one past the end", "discriminant", running(push(0, 1).Call(takeShapes)).data("\x03")),
		bad("an unaligned list", "unaligned", running(push(4, 1).Call(takeNumbers))),
		bad("an unaligned result", "unaligned", speaking(2)),
		bad("a result past the end", "out of bounds", speaking(65532)),
		bad("an empty string past the end", "out of bounds", running(push(65537, 0).Call(takeText))),
		bad("realloc that points past the end", "realloc", running(push(16, 0).Call(giveBytes)).realloc(push(65530))),
		bad("realloc that calls an import", "cannot leave", running(push(1, 0).Call(giveBytes)).realloc(push(1, 0).Call(giveBytes).I32Const(0))),
		bad("post-return that calls an import", "cannot leave", speaking(0).export("cabi_post_speak", i32s(1, 0), code().Call(ping))),

		bad("handle zero", "unknown handle", running(push(0).Call(dropToken))),
		bad("a forged handle", "unknown handle", running(join(drop(join(token)), push(2).Call(dropToken)))),
		bad("a handle dropped twice", "unknown handle", running(join(token).Call(dropToken).I32Const(1).Call(dropToken))),
		bad("a relic passed for a token", "wrong type", running(push(1).Call(newRelic).Call(dropToken))),
		bad("a token opened as a relic", "wrong type", running(drop(join(token).Call(relicRep)))),
		bad("a handle lent and given at once", "borrowed", running(join(token, push(1)).Call(takePair))),
		{name: "a borrow that is kept", want: runtime.CauseTrap, saying: "not dropped", play: inspect, mod: newGuest().export("inspect", i32s(1, 0), code()).wrapped},
		{name: "a borrow that is given away", want: runtime.CauseTrap, saying: "passed as owned", play: inspect,
			mod: newGuest().export("inspect", i32s(1, 0), join(token).LocalGet(0).Call(takePair)).wrapped},
		{
			name: "another mod's handle", want: runtime.CauseTrap, saying: "unknown handle", mod: running(push(1).Call(dropToken)).wrapped,
			play: func(ctx context.Context, a *arena, m *mod) error {
				must.Do(a.add("owner", running(drop(join(token))).wrapped()).CallRun(ctx))
				return m.CallRun(ctx)
			},
		},

		{name: "a component that calls itself without end", want: runtime.CauseDepth, mod: fixture("reenter")},
		{name: "an import exported as it is", want: runtime.RefusedFeature, mod: fixture("reexport")},
		{name: "an import lifted with no code between", mod: fixture("relift"), play: func(ctx context.Context, _ *arena, m *mod) error {
			if n, err := m.CallRoll(ctx); err != nil || n != theSeed || m.FuelUsed() != 100 {
				return fmt.Errorf("it gave %d for %d fuel, and error %w", n, m.FuelUsed(), err)
			}
			return nil
		}},
		{name: "a log line that takes over the terminal", mod: running(push(0, int32(len(terminalCodes))).Call(logLine)).data(terminalCodes).wrapped},
	}
}

func panics(context.Context, *state) error { panic("the game's bug") }

func overcharges(_ context.Context, s *state) error {
	for range 20 {
		_ = s.mod.Charge(math.MaxUint64) // ignoring this must not save the mod
	}
	return nil
}

// blunders are the game's own, which a mod can provoke.
func blunders() []attack {
	// The mod goes on to use its memory and the game, which a close must not have freed.
	provoke := func() []byte {
		return running(drop(code().Call(newToken)).Call(blunder).I32Const(0).I32Const(1).Mem(wasm.OpI32Store, 0).Call(ping)).wrapped()
	}
	reenter := func(ctx context.Context, s *state) error {
		if _, err := s.mod.Call(ctx, "run"); !errors.Is(err, runtime.ErrBusy) {
			return fmt.Errorf("entering the mod again gave %w", err)
		}
		return nil
	}
	closeMod := func(_ context.Context, s *state) error { return s.mod.Close() }
	return []attack{
		{name: "an import that panics", want: runtime.CauseError, saying: "escape.panics", mod: provoke, blunder: panics},
		{name: "an import that panics in a start function", want: runtime.CauseError, saying: "the game's bug", blunder: panics,
			mod: newGuest().fn(void, code().Call(blunder)).starting().wrapped},
		{name: "an import that follows a nil pointer", want: runtime.CauseError, saying: "nil pointer", mod: provoke,
			blunder: func(ctx context.Context, _ *state) error { return new(state).Blunder(ctx) }},
		{name: "an import that repeats a mod's words in its error", want: runtime.CauseError, saying: `\x1b`, mod: provoke,
			blunder: func(context.Context, *state) error { return errors.New(strings.Repeat(terminalCodes, 100_000)) }},
		{name: "an import that enters its mod again", mod: provoke, blunder: reenter},
		{name: "two goroutines in one mod", mod: provoke, blunder: func(_ context.Context, s *state) error {
			done := make(chan error)
			go func() { done <- reenter(context.Background(), s) }()
			return <-done
		}},
		{name: "an import that closes its mod", want: runtime.CauseDisabled, mod: provoke, blunder: closeMod},
		{name: "an import that closes its mod as it starts", want: runtime.CauseDisabled, blunder: closeMod,
			mod: newGuest().fn(void, code().Call(blunder)).starting().wrapped},
		{name: "an import that closes its package", mod: provoke, blunder: func(_ context.Context, s *state) error {
			s.mod.Package().Close()
			collect()
			return nil
		}},
		{name: "an import that closes the host", want: runtime.CauseDisabled, apart: true, mod: provoke, blunder: func(_ context.Context, s *state) error {
			defer collect()
			return s.arena.host.Close()
		}},
	}
}
