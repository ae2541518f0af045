package canon

import (
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/meter"
)

// A queue holds a mod's calls to @queued imports until they run. The mod pays for the
// crossing as it makes each, and for what the game charges as each runs.
type queue struct {
	// words has the calls that Go holds, laid out as [meter.QueueEntry] says. Any that a
	// shortcut holds come after them.
	words []uint64
	// calls counts both, as of when Go last looked.
	calls int
	// failed is the element that made the call which has failed, plus one, or 0.
	failed int
	// apart is what calls have charged to budgets of their own: see [Position.Apart].
	apart int64
}

// gather takes over the calls that shortcuts have queued.
func (in *Instance) gather() {
	q := &in.queue
	var calls int
	q.words, calls = in.box.TakeQueued(q.words)
	q.calls = max(q.calls, calls)
}

// enqueue is a call to a queued import.
func (in *Instance) enqueue(index int, stack []uint64) error {
	if err := in.Charge(importFuel); err != nil {
		return in.settle(err)
	}
	q, b := &in.queue, &in.prog.builtins[index]
	args := stack[:min(b.words, len(stack))]
	if params := layout.Of(b.lowered.params); b.spilled {
		c := in.newCall(b.lowered)
		if c.resume(nil); !c.region("a pointer", uint32(stack[0]), uint64(params.Size()), params.Align()) {
			return in.settle(c.err)
		}
		args = make([]uint64, b.words)
		copy(reinterpret[byte](args), c.view(uint32(stack[0]), params.Size()))
	}
	in.gather()
	q.words = append(append(q.words, meter.QueueEntry(index, in.element())), args...)
	if q.calls++; q.calls == meter.QueueLength {
		return in.drain()
	}
	in.box.SetQueued(q.calls)
	return nil
}

// returned follows the mod's code, which gave err. It runs the queue, unless a batch goes on.
func (in *Instance) returned(err error) error {
	if !in.prog.routed || err == nil && in.Position.More {
		return err
	}
	if err == nil {
		return in.drain()
	}
	// The calls came before the stop, so their failure comes first. If the stop left no
	// fuel for what they charge, they get a budget.
	left := in.box.Fuel()
	if left < 0 {
		in.box.SetFuel(in.FullBudget)
	}
	failed := in.runQueue()
	if left < 0 && in.box.Fuel() >= 0 {
		in.box.SetFuel(-1)
		if failed != nil {
			in.box.SetFuel(0) // or the stop would be put down to fuel
		}
	}
	if failed != nil {
		return failed
	}
	return err
}

// EndCall runs whatever is still queued at the end of a call, a batch or the start, which
// gave err. It returns the first fault.
func (in *Instance) EndCall(err error) error {
	in.Position.More = false
	return in.returned(err)
}

// drain runs the queue while the mod's call is under way.
func (in *Instance) drain() error {
	if in.gather(); in.queue.calls == 0 {
		return nil
	}
	if err := in.runQueue(); err != nil || in.ImportCache.NeedsPoll.Load() {
		return in.settle(err)
	}
	return nil
}

// runQueue runs the calls in order, and drops those after one that fails.
func (in *Instance) runQueue() error {
	q := &in.queue
	if in.gather(); q.calls == 0 {
		return nil
	}
	words := q.words
	q.words, q.calls = words[:0], 0
	in.box.SetQueued(0)

	current := in.element()
	if _, first := meter.SplitQueueEntry(words[0]); first < current {
		defer in.Monitor.Excuse(current - first)()
	}
	if in.Position.Apart {
		own := in.box.Fuel()
		in.box.SetFuel(in.FullBudget)
		var err error
		words, err = in.runQueued(words, current, true)
		if left := in.box.Fuel(); left >= 0 {
			q.apart += in.FullBudget - left
			in.box.SetFuel(own)
		}
		if err != nil {
			return err
		}
	}
	_, err := in.runQueued(words, current+1, false)
	return err
}

// A cursor is a queued import's place in the queue. Its Call's Flat has the rest of that.
type cursor struct {
	entry uint64 // the first word of the current call
	// [Call.Next] stops short of a call whose first word is not below limit.
	limit uint64
	words uint // of a call's arguments
	// alone is set if its calls must each be served afresh.
	alone bool
}

// Next moves c on to the following call in the queue, and reports whether it could. It can
// if that is to the same import, and the last has left nothing to settle.
func (c *Call) Next() bool {
	q := &c.queued
	if q.words >= uint(len(c.Flat)) {
		return false
	}
	entry := c.Flat[q.words]
	if entry >= q.limit || uint32(entry) != uint32(q.entry) || c.in.Owed.Load() != 0 {
		return false
	}
	q.entry = entry
	c.Flat = c.Flat[q.words+1:]
	return true
}

// runQueued runs calls up to the first of the element end, and returns the rest. With renew,
// each element's have a full budget.
func (in *Instance) runQueued(words []uint64, end int, renew bool) (_ []uint64, err error) {
	var c *Call
	defer func() {
		if value := recover(); value != nil {
			err = panicked(c.name(), value)
		}
		if err != nil {
			_, element := meter.SplitQueueEntry(c.queued.entry)
			in.queue.failed = element + 1
		}
	}()
	limit, ctx := meter.QueueEntry(0, end), in.Monitor.Context()
	charged := -1 // the element whose budget is short of full
	for len(words) > 0 && words[0] < limit {
		index, element := meter.SplitQueueEntry(words[0])
		if charged >= 0 && element != charged {
			in.queue.apart += in.FullBudget - in.box.Fuel()
			in.box.SetFuel(in.FullBudget)
			charged = -1
		}
		c = in.importCall(index)
		q, spilled := &c.queued, in.prog.builtins[index].spilled
		c.Flat, c.begun, q.entry, q.limit = words[1:], ctx, words[0], limit
		if q.alone || charged >= 0 {
			q.limit = 0
		}
		if words = words[1+q.words:]; spilled {
			c.spill()
		}
		if err := c.serve(c); err != nil || c.err != nil || in.Owed.Load() != 0 {
			if err = in.settleQueued(c, err); err != nil {
				return nil, err
			}
			if renew {
				_, charged = meter.SplitQueueEntry(q.entry)
			}
		}
		if q.limit != 0 {
			words = c.Flat[q.words:]
		}
	}
	return words, nil
}

// spill makes c's core values the memory that its arguments lie in.
func (c *Call) spill() {
	c.memory, c.mem, c.scratch[0] = nil, reinterpret[byte](c.Flat[:c.queued.words]), 0
	c.Flat = c.scratch[:1]
}

// settleQueued takes what a queued call charged, and returns its fault.
func (in *Instance) settleQueued(c *Call, err error) error {
	unpaid := in.Charge(uint64(in.Owed.Swap(0)))
	switch {
	case c.err != nil:
		return c.err
	case err != nil:
		return &ImportError{Func: c.name(), Err: err}
	}
	return unpaid
}
