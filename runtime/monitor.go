package runtime

import (
	"context"
	"time"
)

// A monitor is a Mod as its instance sees it: a [canon.Monitor].
type monitor Mod

func (s *monitor) Context() context.Context {
	if s.imports.Context == nil {
		s.imports.Context = &scope{s.ctx, (*Mod)(s)}
	}
	return s.imports.Context
}

func (s *monitor) Poll() error {
	if s.owed.Load() != 0 {
		_ = s.inst.Charge(uint64(s.owed.Swap(0))) // the instance notices if it is left with less than none
	}
	switch {
	case s.closing.Load():
		return CauseDisabled
	case !s.timed:
		return nil
	case s.ctx.Err() != nil && s.grace.spent():
		return interruption{s.ctx.Err()}
	case s.timeLimit > 0 && time.Until(s.deadline) < 0:
		return interruption{context.DeadlineExceeded}
	case s.timeLimit > 0 || !s.grace.polled.IsZero():
		s.box.PauseBatch() // for the next call to get its own deadline, or not to be made
	}
	return nil
}

func (s *monitor) Excuse(calls int) (done func()) {
	if s.timeLimit <= 0 {
		return func() {}
	}
	began := time.Now()
	return func() {
		took := time.Since(began)
		if took/time.Duration(calls) > s.timeLimit {
			took = s.timeLimit * time.Duration(calls)
		}
		s.deadline = s.deadline.Add(took)
	}
}

// An interruption is a deadline's or a context's ending a call.
type interruption struct{ error }

// A call whose context ends gets graceTime more, so that a short one finishes. No
// wait between two polls counts for more than graceStep, or a mod would be stopped
// because the system had put its thread aside.
const (
	graceTime = 10 * time.Millisecond
	graceStep = time.Millisecond
)

// A grace measures how long a call has run since its context ended.
type grace struct {
	polled time.Time
	used   time.Duration
}

func (g *grace) spent() bool {
	now := time.Now()
	if !g.polled.IsZero() {
		g.used += min(now.Sub(g.polled), graceStep)
	}
	g.polled = now
	return g.used >= graceTime
}
