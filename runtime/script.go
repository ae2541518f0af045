package runtime

import (
	"context"
	"errors"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
)

// This file is what differs for a mod whose entry is a script: see package script.

// An interpreter is an [Extension] that runs scripts. Interpret returns nil for an entry that
// is not of its kind, and its error refuses the mod.
type interpreter interface {
	Interpret(*Source, script.Request) (*script.Program, error)
}

// interpret returns the program for a mod, if one of the extensions runs its entry. The code
// that it compiled to try the scripts stays open until done is called.
func (h *hostCore) interpret(ctx context.Context, s *Source, request script.Request, extensions []Extension) (p *script.Program, done func(), _ *Refusal) {
	var tried []*engine.Program
	done = func() {
		for _, code := range tried {
			code.Close()
		}
	}
	request.Fuel, request.Limits = h.limits.startBudget(), h.limits.forEngine()
	request.Try = func(p *script.Program) (*engine.Sandbox, error) {
		options := h.limits.forCompiler()
		options.Shortcuts = canon.ShortcutsOf(p.Plan)
		code, err := h.engine.Load(ctx, p.Digest, &p.Plan.Graph, p.Entries, options)
		if err != nil {
			return nil, badComponent(s.manifest.Entry, err)
		}
		tried = append(tried, code)
		return code.NewSandbox(request.Limits, noGame{ctx})
	}
	for _, e := range extensions {
		if r, ok := e.(script.Resolver); ok {
			request.Dependencies = append(request.Dependencies, r.Dependencies()...)
		}
		if pin, ok := e.(script.Pin); ok && request.Interpreter == nil {
			request.Interpreter = pin.Interpreter()
		}
	}
	for _, e := range extensions {
		if i, ok := e.(interpreter); ok {
			if p, err := i.Interpret(s, request); p != nil || err != nil {
				return p, done, asRefusal(err)
			}
		}
	}
	return nil, done, nil
}

// noGame is the host of a script that is being tried.
type noGame struct{ context.Context }

func (noGame) CallHost(int, []uint64) error { return errors.New("there is no game yet") }
func (g noGame) Poll() error                { return g.Err() }

// A mod is disabled by the last of mostErrors uncaught errors within errorWindow ticks.
const (
	mostErrors  = 10
	errorWindow = 3600
)

// raised fills in e if a trap was the way out of an error that the mod's script did not catch.
func (m *Mod) raised(e *ModError, trap *engine.Trap) bool {
	p := m.code.Load().script
	if p == nil || m.box == nil || m.box.Fuel() < 0 {
		return false
	}
	raised := p.Raised(m.box, trap)
	if raised == nil {
		return false
	}
	e.Cause, e.what = CauseScript, "raised an error ("+text.Safe(text.Cut(raised.Text, maxMessage))+")"
	e.Message = text.SafeLines(text.Cut(raised.Traceback, maxMessage))
	e.locateInScript(raised.Frames)
	return true
}

// maxScriptFrames is how many of a script's frames a stop reports.
const maxScriptFrames = 24

func (e *ModError) locateInScript(frames []script.Frame) {
	for _, f := range frames[:min(len(frames), maxScriptFrames)] {
		e.Backtrace = append(e.Backtrace, Frame{Name: frameName(f.Name), File: frameName(f.File), Line: f.Line})
	}
	if len(e.Backtrace) > 0 {
		e.At = &e.Backtrace[0]
	}
}

func (m *Mod) captureScript(s *inner.ScriptState, now uint64) {
	*s = inner.ScriptState{ErrorAges: s.ErrorAges[:0]}
	if p := m.code.Load().script; p != nil {
		s.Interpreter, s.World = p.Interpreter, p.World
	}
	for _, tick := range m.errorTicks {
		if now-tick < errorWindow {
			s.ErrorAges = append(s.ErrorAges, now-tick)
		}
	}
}

// boot starts an instance, and then its script if it has one.
func (p *Package) boot(inst *canon.Instance) error {
	if err := inst.Start(); err != nil || p.script == nil {
		return err
	}
	return p.script.Boot(inst.Sandbox(), p.limits.forEngine())
}

// Script returns the program that runs the mod's scripts, or nil.
func (p probe) Script() *script.Program { return p.code.Load().script }
