// Package replay repeats, with no game, what package record wrote down of a mod.
// So a player's bug report becomes a test:
//
//	report, err := replay.File(ctx, "testdata/crash.jsonl", "mods/rammer", replay.Options{})
//	if err != nil || !report.Fixed() {
//		t.Fatal(err, report)
//	}
//
// Results, imports with their arguments, and a fault's cause are compared with the recording. For
// the very package that was recorded, so are each call's fuel and a fault's place. Another build gets
// each call's recorded budget, and cannot replay a recording that holds a snapshot.
//
// The limits are the recording's own, so a stranger's may ask for a long run or a large memory. One
// that was made under older rules replays with the largest stack limit, and one made under newer
// rules is refused. docs/reference/formats.md has the format.
package replay

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
)

// Options adjust a replay. The zero value is the usual one.
type Options struct {
	// Host has options for the host that stands in for the game.
	Host []runtime.Option
	// Before is given the mod before the first thing that was recorded, as for a profile.
	Before func(*runtime.Mod) error
	// After is given the mod after each call, as to take its log.
	After func(*runtime.Mod)
}

// File is [Run] for a recording in a file.
func File(ctx context.Context, recording, mod string, o Options) (*Report, error) {
	file, err := os.Open(recording)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Run(ctx, file, mod, o)
}

// Run repeats a recording on the mod at a path, which is a mod's folder or a .wasm. The
// API and the limits are the recorded ones, and imports give their recorded answers. It
// goes on until the recording ends or the mod does something else.
//
// A recording has a part for each build that a manager reloaded. Run takes the latest that
// is of this build, or else the last.
//
// A fault of the mod's is in the report. The error is for a damaged recording, a
// [*runtime.Refusal], or the end of ctx.
func Run(ctx context.Context, recording io.Reader, mod string, o Options) (*Report, error) {
	parts, recording, err := listParts(recording)
	if err != nil {
		return nil, err
	}
	n, err := choose(parts, mod)
	if err != nil {
		return nil, err
	}
	h := parts[n].Header
	game, err := parts[n].game(o.Host)
	if err != nil {
		return nil, err
	}
	defer game.Close()
	pkg, err := game.LoadPath(mod)
	if err != nil {
		return nil, err
	}
	p := &player{Options: o, reader: parts[n].events(recording), game: game, pkg: pkg, imports: listFuncs(game.API().Imports), exports: listFuncs(game.API().Exports)}
	p.olderRules = h.Rules < meter.RulesVersion
	if len(parts) > 1 {
		p.Part, p.Parts = n+1, len(parts)
	}
	p.Rebuilt = pkg.Fingerprint() != h.Fingerprint
	if err := p.play(ctx); err != nil {
		return nil, err
	}
	return &p.Report, nil
}

func newGame(h tape.Header, options []runtime.Option) (*standin.Game, error) {
	api, err := h.API.Load()
	if err != nil {
		return nil, err
	}
	// The recording has the call to @start as it has any other, so the host must not make it too.
	for _, i := range api.Exports {
		for _, f := range i.Funcs {
			if n := slices.IndexFunc(f.Annotations, func(a schema.Annotation) bool { return a.Name == "start" }); n >= 0 {
				f.Annotations[n].Name = script.RecordedStart
			}
		}
	}
	h.Limits.Fuel, h.Limits.Deadline = runtime.PerCall(max(h.Fuel, uint64(max(h.Limits.StartFuel, 0)))), 0
	// Older rules weighed frames otherwise, and must not stop a call that finished.
	if h.Rules < meter.RulesVersion {
		h.Limits.StackBytes = meter.MaxStackBytes
	}
	game, err := standin.New(api, h.Limits, options...)
	if err != nil && h.Rules < meter.RulesVersion {
		h.Limits.StackBytes = engine.MaxInterpretedStackBytes
		game, err = standin.New(api, h.Limits, options...)
	}
	if err != nil {
		return nil, err
	}
	game.Use(recordedTerms{builtLimit: !h.FollowsLimit, script: cmp.Or(h.Script, &tape.Script{}), api: api})
	return game, nil
}

// recordedTerms stands in for the game's extensions, whose work is in the recorded
// API and limits.
type recordedTerms struct {
	inner.KeepsGates
	builtLimit bool
	script     *tape.Script
	api        runtime.API
}

// Interpreter implements [script.Pin].
func (t recordedTerms) Interpreter() []byte { return t.script.Interpreter }

// Dependencies implements [script.Resolver].
func (t recordedTerms) Dependencies() []*script.Dependency {
	return t.script.Dependencies(t.api.Imports)
}

func (recordedTerms) Tables() []string { return []string{inner.AnyTable} }

func (t recordedTerms) Admit(c *runtime.Candidate) error {
	c.Passive = c.Passive && t.script.Interpreter != nil // unless it is a script, what it was excused is not in the API
	inner.Of(c).KnowsLocal, inner.Of(c).KeepsBuiltLimit = true, t.builtLimit
	for _, i := range c.API.Imports {
		for _, f := range i.Funcs {
			inner.Of(c).Guard(f, nil) // a recorded answer needs no permission
		}
	}
	return nil
}
