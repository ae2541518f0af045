// Package record writes down all that passes between a game and a mod, for package
// replay and `pfxgen replay` to repeat with no game. It is apart from them so that a
// game which only records links nothing that stands in for one.
//
// A recording has the API's types, the limits, and every call with its tick and budget. For each
// import it has the arguments, the answer or error, and the fuel charged. So it has whatever the
// game told the mod, and should be treated as private.
//
// Under a manager, events, timers, settings and loaded games reach a mod as calls, and are recorded
// like any others. A save that leaves no trace is left out. Each restore of a snapshot adds that
// whole snapshot. A mod that is not being recorded pays nothing for this package.
package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/pfx-mod/pfx/internal/apifile"
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/snapfile"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
)

// A Recorder writes down what happens to one mod. The mod computes the same and
// pays the same fuel, but its calls take longer.
type Recorder struct {
	mod       *runtime.Mod
	pkg       *runtime.Package
	script    *script.Program
	out       *json.Encoder
	firstTick uint64
	starting  bool
	marked    *inner.State[runtime.ModError] // the state at the latest mark
	err       error                          // the first, after which nothing is written
}

// Start begins recording m to w. Call it while making the game's state for the mod,
// to record from its start, or between calls, to begin with a snapshot. Only the first
// kind can be replayed on a rebuilt mod.
//
// Each event is one Write, made as it happens, so a file is good up to a crash. A buffered
// writer is faster, and loses its tail. A restart or a restore is recorded too. A manager's
// reload begins a new part of the recording, as does another Start on the same writer. Any
// other swap to another package ends it.
func Start(m *runtime.Mod, w io.Writer) (*Recorder, error) {
	r := &Recorder{mod: m, out: json.NewEncoder(w), firstTick: inner.Of(m).Ticks()}
	if r.beginPart(); r.err != nil {
		return nil, r.failure()
	}
	if err := inner.Of(m).Watch((*watcher)(r), true); err != nil {
		return nil, err
	}
	return r, nil
}

// beginPart writes the header for the mod's present package.
func (r *Recorder) beginPart() {
	pkg, probe := r.mod.Package(), inner.Of(r.mod)
	api := probe.Program().API()
	if r.script = probe.Script(); r.script != nil && pkg.Passive() {
		// A passive mod is excused the game's exports, so api lacks them. Its interpreter is
		// still bound to them, as it must be in a replay. So take the interpreter's, and add
		// the functions outside any interface, such as save.
		api.Exports = slices.Concat(r.script.Exports, slices.DeleteFunc(slices.Clone(api.Exports), func(i *schema.Interface) bool { return i.Name != "" }))
	}
	r.pkg, r.err = pkg, r.out.Encode(tape.Header{
		Format: tape.Format, Version: tape.Version, Rules: meter.RulesVersion, Mod: r.mod.ID(), Fingerprint: pkg.Fingerprint(),
		Fuel: probe.FullBudget(), Limits: pkg.Limits(), API: apifile.Store(api), FollowsLimit: true,
		Script: tape.ScriptOf(r.script),
	})
}

// Close ends the recording, between calls, and returns whatever cut it short. That
// never stops the mod. Close does not close the writer.
func (r *Recorder) Close() error {
	if err := inner.Of(r.mod).Unwatch((*watcher)(r)); err != nil {
		return err
	}
	return r.failure()
}

func (r *Recorder) failure() error {
	if r.err == nil {
		return nil
	}
	return fmt.Errorf("the recording of mod `%s` ended early: %w", r.mod.ID(), r.err)
}

// A watcher is a Recorder as its mod sees it.
type watcher Recorder

func (w *watcher) write(e tape.Event) {
	if w.err == nil {
		w.err = w.out.Encode(e)
	}
}

func (w *watcher) tick() uint64 { return inner.Of(w.mod).Ticks() - w.firstTick }

func (w *watcher) Starting() {
	switch pkg := w.mod.Package(); {
	case w.err != nil || pkg.Fingerprint() == w.pkg.Fingerprint() && pkg.Limits() == w.pkg.Limits() && sameScript(w.script, inner.Of(w.mod).Script()):
	case inner.Of(w.mod).Companion() != nil: // the game has no chance to begin another recording
		(*Recorder)(w).beginPart()
	default:
		w.err = fmt.Errorf("it was swapped for the package %.12s", pkg.Fingerprint())
	}
	w.starting = true
	w.write(tape.Event{Kind: tape.KindStart, Tick: w.tick()})
}

// sameScript reports whether two programs, which may be nil, have the same interpreter and dependencies.
func sameScript(a, b *script.Program) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Sync, b.Sync)
}

func (w *watcher) Settled(used uint64, why *runtime.ModError) {
	if why != nil {
		w.write(tape.Event{Kind: tape.KindStop, Fuel: why.Fuel, Cause: why.Cause, At: tape.PlaceOf(why), Error: new(why.Error())})
	} else if w.starting {
		w.write(tape.Event{Kind: tape.KindReturn, Fuel: used})
	}
	w.starting = false
}

func (w *watcher) Marked(s *inner.State[runtime.ModError]) {
	w.marked = s
	w.write(tape.Event{Kind: tape.KindMark, Tick: w.tick()})
}

func (w *watcher) Restored(s *inner.State[runtime.ModError]) {
	if s == w.marked { // unlike a snapshot, this fits any build
		w.write(tape.Event{Kind: tape.KindUndo, Tick: w.tick()})
		return
	}
	if w.err != nil {
		return
	}
	var b bytes.Buffer
	stored := snapfile.Mod{ID: w.mod.ID(), State: *s}
	if w.script != nil && bytes.Equal(s.Script.Interpreter, w.script.Interpreter) {
		stored.Script.Interpreter = nil // the header has it
	}
	_, w.err = (&snapfile.File{Mods: []snapfile.Mod{stored}}).WriteTo(&b)
	w.write(tape.Event{Kind: tape.KindSnapshot, Tick: w.tick(), Snapshot: b.Bytes()})
}

func (w *watcher) Cross(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error) {
	switch {
	case w.err != nil:
		return next(args)
	case x.Import:
		return w.crossImport(x, args, next)
	}
	budget := w.mod.FuelLeft()
	w.write(tape.Event{
		Kind: tape.KindCall, Tick: w.tick(), Func: tape.NameOf(x), Args: tape.Pack(w.mod, args), Fuel: budget,
		Batch: tape.Batch(inner.Of(w.mod).Instance().Position),
	})
	result, err := next(args)
	if err == nil {
		w.write(tape.Event{Kind: tape.KindReturn, Result: tape.Pack(w.mod, result), Fuel: budget - w.mod.FuelLeft()})
	}
	return result, err
}

func (w *watcher) crossImport(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error) {
	e := tape.Event{Kind: tape.KindImport, Func: tape.NameOf(x), Args: tape.Pack(w.mod, args), Panicked: true}
	owed := inner.Of(w.mod).Owed()
	defer func() {
		e.Fuel = inner.Of(w.mod).Owed() - owed
		w.write(e)
	}()
	result, err := next(args)
	if e.Panicked = false; err != nil {
		e.Error = new(err.Error())
	} else {
		e.Result = tape.Pack(w.mod, result)
	}
	return result, err
}
