package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/tape"
	"github.com/pfx-mod/pfx/runtime/mods/log"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// A player acts the game's part in a recording.
type player struct {
	Options
	Report
	*reader
	game             *standin.Game
	pkg              *runtime.Package
	imports, exports map[string]function
	olderRules       bool

	mod     *runtime.Mod // nil until the first event
	current tape.Event   // the call or the start
	args    abi.Value    // of the call
	marked  snapshot.Snapshot
}

// A function is one of the API's, or the drop of one of its resources.
type function struct {
	params, result *schema.Type
	drops          *schema.Resource
}

func listFuncs(side []*schema.Interface) map[string]function {
	funcs := map[string]function{}
	for _, i := range side {
		for _, f := range i.Funcs {
			funcs[i.Qualify(f.Name)] = function{params: f.ParamsType(), result: f.Result}
		}
		for _, def := range i.Types {
			if r := def.Resource; r != nil {
				funcs[i.Qualify("[resource-drop]"+r.Name)] = function{params: schema.Tuple(schema.Own(r)), drops: r}
			}
		}
	}
	return funcs
}

// errHalt ends a call that the recording says no more about.
var errHalt = errors.New("the replay ends here")

func (p *player) play(ctx context.Context) error {
	for p.next.Kind != "" && p.Difference == nil {
		last := p.current.Tick
		p.current, p.args = p.advance(), abi.Value{}
		// Budgets are recorded, so ticks matter only to the log and to the count of a script's errors.
		if p.mod != nil {
			inner.Of(p.mod).Skip(p.current.Tick - last)
		}
		if err := cmp.Or(ctx.Err(), p.perform(ctx)); err != nil {
			return err
		}
		if p.mod != nil && p.After != nil {
			p.After(p.mod)
		}
	}
	p.CutOff = p.CutOff || p.torn && p.Difference == nil
	return cmp.Or(ctx.Err(), p.err)
}

func (p *player) perform(ctx context.Context) error {
	switch e := p.current; {
	case e.Kind == tape.KindStart:
		return p.start(ctx)
	case e.Kind == tape.KindSnapshot:
		return p.restore(ctx)
	case e.Kind == tape.KindMark && p.mod != nil:
		return p.marked.Take(p.mod)
	case e.Kind == tape.KindUndo && p.mod != nil:
		p.undo()
	case e.Kind == tape.KindCall && p.mod != nil:
		p.call(ctx)
	case e.Kind == tape.KindStop:
		p.interrupt(e)
	default:
		p.fail(p.line-1, fmt.Errorf("an event of the kind `%s` is out of place", e.Kind))
	}
	return nil
}

// attach begins the replay proper.
func (p *player) attach(m *runtime.Mod) error {
	if p.mod = m; p.Before == nil {
		return nil
	}
	return p.Before(m)
}

// launch starts the mod, and returns why that failed.
func (p *player) launch(ctx context.Context, prepare func(*runtime.Mod)) error {
	return p.game.StartWith(ctx, p.pkg, func(m *runtime.Mod) {
		_ = m.SetHook(p.hook) // it cannot fail before the start
		prepare(m)
	})
}

func (p *player) start(ctx context.Context) error {
	if p.Fault != nil {
		p.Restarts = append(p.Restarts, p.Fault)
	}
	p.Fault, p.Interrupted = nil, ""
	var failed, err error
	if p.mod == nil {
		failed = p.launch(ctx, func(m *runtime.Mod) { err = p.attach(m) })
	} else {
		failed = p.mod.Swap(ctx, p.pkg)
	}
	if err == nil {
		p.conclude(nil, abi.Value{}, failed)
	}
	return err
}

func (p *player) restore(ctx context.Context) error {
	if p.Rebuilt {
		return errors.New("the recording holds a snapshot, which fits only the very package that was recorded; record from the mod's start to replay on another build")
	}
	stored := p.current.Snapshot
	s, err := snapshot.Read(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		return err
	}
	m := p.mod
	if m == nil {
		// This start may well fail on its imports' zeros, which the restore undoes.
		_ = p.launch(ctx, func(started *runtime.Mod) { m = started })
		m.TakeLog()
	}
	if err := s.Restore(m); err != nil {
		return err
	}
	p.Interrupted = ""
	p.Fault, _ = errors.AsType[*runtime.ModError](m.Err())
	if p.mod == nil {
		return p.attach(m)
	}
	return nil
}

func (p *player) undo() {
	p.Fault, p.Interrupted = nil, ""
	if err := p.marked.Restore(p.mod); err != nil {
		p.fail(p.line-1, err)
	}
}

func (p *player) call(ctx context.Context) {
	f, args, ok := p.unpackCall(p.exports, p.current)
	if !ok {
		return
	}
	p.args = args
	p.Calls++
	var result abi.Value
	var err error
	if f.drops != nil {
		err = args.Index(0).Handle().Drop(ctx, f.drops)
	} else {
		result, err = p.mod.Call(ctx, p.current.Func, args.Items()...)
	}
	p.conclude(f.result, result, err)
}

func (p *player) unpackCall(funcs map[string]function, e tape.Event) (f function, args abi.Value, ok bool) {
	if f, ok = funcs[e.Func]; !ok {
		p.fail(p.line, fmt.Errorf("its API has no `%s`", e.Func))
		return f, args, false
	}
	args, ok = p.unpack(e.Args, f.params)
	return f, args, ok
}

func (p *player) unpack(v tape.Packed, t *schema.Type) (abi.Value, bool) {
	value, err := v.Unpack(p.mod, t)
	if err != nil {
		p.fail(p.line, err)
	}
	return value, err == nil
}

// interrupted reports whether the next event is a stop that came from outside the mod, or
// from a rule for the stack that has since changed.
func (p *player) interrupted() bool {
	cause := p.next.Cause
	return p.next.Kind == tape.KindStop &&
		(cause == runtime.CauseDeadline || cause == runtime.CauseDisabled || cause == runtime.CausePlatform || cause == runtime.CauseStack && p.olderRules)
}

func (p *player) interrupt(stop tape.Event) {
	if p.Interrupted = brief(string(stop.Cause)); stop.Error != nil {
		p.Interrupted = brief(*stop.Error)
	}
}

func (p *player) hook(x abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
	switch {
	case p.mod == nil:
		return next(args)
	case p.interrupted():
		return abi.Value{}, errHalt
	case !x.Import:
		inner.Of(p.mod).SetBudget(p.current.Fuel)
		inner.Of(p.mod).Instance().Position = canon.Position(p.current.Batch)
		return next(args)
	case p.Difference != nil || !p.expectImport(tape.NameOf(canon.Crossing(x)), args):
		if p.Difference.pastFault() {
			return next(args) // with zeros for answers, to see whether it fails after all
		}
		return abi.Value{}, errHalt
	}
	answer := p.advance()
	if x.Interface == log.Interface {
		_, _ = next(args) // for Options.After to take, and it cannot fail
	}
	if answer.Fuel > 0 {
		_ = p.mod.Charge(answer.Fuel) // a mod that cannot pay stops of itself
	}
	switch {
	case answer.Panicked:
		panic("the game panicked here when this was recorded")
	case answer.Error != nil:
		return abi.Value{}, errors.New(*answer.Error)
	}
	if result, ok := p.unpack(answer.Result, x.Func.Result); ok && !p.interrupted() {
		return result, nil
	}
	return abi.Value{}, errHalt
}

// expectImport reports whether the next event is that call to the game.
func (p *player) expectImport(name string, args abi.Value) bool {
	if p.next.Kind == tape.KindImport && p.next.Func == name {
		if _, want, ok := p.unpackCall(p.imports, p.next); ok && want.Equal(args) {
			return true
		}
	}
	p.differ("called " + showCall(name, args))
	return false
}

// conclude compares the end of a call or the start with the next event.
func (p *player) conclude(t *schema.Type, result abi.Value, err error) {
	stop, stopped := errors.AsType[*runtime.ModError](err)
	used := p.mod.FuelUsed()
	if err == nil || stopped && stop.Cause != runtime.CauseDisabled {
		p.Fuel += used
	}
	switch want := p.next; {
	case p.Difference.pastFault():
		p.Fault = stop
	case p.Difference != nil:
	case p.interrupted():
		p.interrupt(p.advance())
	case errors.Is(err, errHalt):
	case stopped:
		at := tape.PlaceOf(stop)
		repeats := want.Kind == tape.KindStop && want.Cause == stop.Cause && (p.Rebuilt || want.Fuel == stop.Fuel && want.At == at)
		if repeats && stop.Cause == runtime.CauseScript && !p.mod.Stopped() {
			p.Errors = append(p.Errors, stop)
		} else {
			p.Fault = stop
		}
		if repeats {
			p.advance()
		} else {
			p.differ(showStop(stop.Cause, stop.Fuel, at))
		}
	case err != nil:
		if p.differ("could not be called: " + err.Error()); p.Difference != nil {
			p.Difference.atFault = false // it never got that far
		}
	case want.Kind == tape.KindReturn && (p.Rebuilt || want.Fuel == used) && p.returns(t, result):
		p.advance()
	default:
		p.differ(showReturn(result, used))
	}
}

func (p *player) returns(t *schema.Type, result abi.Value) bool {
	want, ok := p.unpack(p.next.Result, t)
	return ok && want.Equal(result)
}

// differ notes that the mod did something other than the next event, if there is one.
func (p *player) differ(replayed string) {
	d := &Difference{Tick: p.current.Tick, Replayed: replayed, atFault: p.next.Kind == tape.KindStop}
	if p.current.Kind == tape.KindCall {
		d.Call, d.Func = p.Calls, showCall(p.current.Func, p.args)
	}
	switch e := p.next; e.Kind {
	case "":
		p.CutOff = true
		return
	case tape.KindImport:
		if _, args, ok := p.unpackCall(p.imports, e); ok {
			d.Recorded = "called " + showCall(e.Func, args)
		}
	case tape.KindReturn:
		if result, ok := p.unpack(e.Result, p.exports[p.current.Func].result); ok {
			d.Recorded = showReturn(result, e.Fuel)
		}
	case tape.KindStop:
		d.Recorded = showStop(e.Cause, e.Fuel, e.At)
	default:
		p.fail(p.line, errors.New("a call has no end"))
	}
	p.Difference = d
}
