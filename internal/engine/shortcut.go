package engine

import (
	"runtime"
	"slices"

	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// shortcuts are a sandbox's part in those of its plan: see [meter.Shortcut]. If the plan
// has none, the methods for them do nothing.
type shortcuts struct {
	open                                   meter.Open
	openGlobal, queueGlobal, elementGlobal global
	queue                                  side
	readers                                []reader // by table
}

// A reader joins a table's shortcut to some rows.
type reader struct {
	side
	rows *Rows
}

// prepareShortcuts makes what the first group imports for them.
func (s *Sandbox) prepareShortcuts() (err error) {
	plan := s.program.plan.Shortcuts
	if plan == nil || s.shortcuts != nil {
		return nil
	}
	s.shortcuts = &shortcuts{readers: make([]reader, len(plan.Rows))}
	if len(plan.Entries) > 0 {
		s.shortcuts.queue, err = s.newSide(plan.Queue(), plan.QueueBytes(), side{})
	}
	return err
}

func (s *Sandbox) findShortcutGlobals() {
	if c, in := s.shortcuts, s.instances[0]; c != nil {
		c.openGlobal, c.queueGlobal, c.elementGlobal = in.global(meter.OpenGlobal), in.global(meter.QueueGlobal), in.global(meter.ElementGlobal)
	}
}

func (s *Sandbox) closeSides() {
	if c := s.shortcuts; c != nil {
		c.queue.close()
		for _, r := range c.readers {
			r.close()
		}
	}
	if s.drivers != nil {
		s.drivers.close()
	}
	s.shortcuts, s.drivers = nil, nil
}

// OpenShortcuts opens some and closes the rest, and returns those that were open. They start closed.
func (s *Sandbox) OpenShortcuts(open meter.Open) (was meter.Open) {
	if c := s.shortcuts; c != nil && c.openGlobal != nil {
		was, c.open = c.open, open
		c.openGlobal.Set(uint64(open))
	}
	return was
}

// TakeQueued moves the calls in the queue's memory to the end of words. It returns the number
// of calls that count against the queue's length, which it leaves as it was.
func (s *Sandbox) TakeQueued(words []uint64) (_ []uint64, calls int) {
	c := s.shortcuts
	if c == nil || c.queueGlobal == nil {
		return words, 0
	}
	state := c.queueGlobal.Get()
	if n := int(uint32(state)) / 8; n > 0 {
		words = slices.Grow(words, n)[:len(words)+n]
		c.queue.Read(0, bytesOf(words[len(words)-n:]))
		c.queueGlobal.Set(state &^ (1<<32 - 1))
	}
	return words, int(state >> 32)
}

// SetQueued sets that number, when the queue's memory is empty.
func (s *Sandbox) SetQueued(calls int) {
	if c := s.shortcuts; c != nil {
		c.queueGlobal.Set(uint64(calls) << 32)
	}
}

// Rows are a table in a memory that all of an engine's sandboxes can read. The collector frees them.
type Rows struct {
	side   side
	engine *Engine
	count  global
}

// NewRows returns a table with no rows, whose bytes will be fewer than most, or nil if s can have none.
func (s *Sandbox) NewRows(most uint64) *Rows {
	if s.shortcuts == nil {
		return nil
	}
	e, l := s.program.engine, newBrowserLinker()
	if !s.remote() {
		l, _ = newWazeroLinker(e.config, nil) // only a store can make it fail
	}
	m, err := new(sideCode).instantiate(l, meter.Rows(), wasm.PageSize, func(string) instance { return nil })
	free := func(m side) {
		m.close()
		l.close()
	}
	if err != nil {
		free(m)
		return nil
	}
	// Only now, so that it reserves addresses as it grows. A game may have tables for each of its mods.
	m.most = most + wasm.PageSize
	r := &Rows{side: m, engine: e, count: m.global(meter.RowsGlobal)}
	runtime.AddCleanup(r, free, m)
	return r
}

// remote reports whether a browser runs s.
func (s *Sandbox) remote() bool {
	_, local := s.program.linker.(*wazeroLinker)
	return !local
}

// Serves reports whether s can read r.
func (r *Rows) Serves(s *Sandbox) bool {
	return r.engine == s.program.engine && r.side.Remote() == s.remote()
}

// Write makes r the n rows in all, which differ from what it has only from start to end.
// If it reports false, r has no rows and is of no more use.
func (r *Rows) Write(all []byte, start, end, n int) bool {
	defer runtime.KeepAlive(r)
	ok := !r.engine.freed.Load() && r.side.reserve(uint64(len(all)+meter.RowsSlack))
	if !ok {
		start, end, n = 0, 0, 0
	}
	r.side.Write(uint64(start), all[start:end])
	r.count.Set(uint64(n))
	return ok
}

// AttachRows has the nth table's shortcut read rows, between calls, and reports whether it could.
func (s *Sandbox) AttachRows(n int, rows *Rows) bool {
	if s.shortcuts == nil {
		return false
	}
	r := &s.shortcuts.readers[n]
	if r.rows == rows {
		return true
	}
	m, err := s.newSide(s.program.plan.Shortcuts.Reader(n), 0, rows.side)
	if err != nil || m.function(meter.AttachFunc).CallWithStack((*callContext)(s), nil) != nil {
		m.close()
		return false
	}
	r.close()
	*r = reader{m, rows}
	return true
}
