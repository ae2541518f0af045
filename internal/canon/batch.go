package canon

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Position is where a call stands in its batch. The zero Position is that of a call by itself.
type Position struct {
	Element int
	// More is set if another call follows, so that the queue is left waiting.
	More bool
	// Apart is set if each call has a budget of its own. What an element's queued calls
	// charge once it has returned then comes from another.
	Apart bool
}

// A Batch is the arguments of many calls to one export, and room for their results.
type Batch interface {
	Len() int
	// lower writes the core values of n elements from first on, each stride after the last, or
	// in place if that is 0. It returns how many came before a fault.
	lower(c *Call, first, n, stride int) int
	// lift reads their results from a driver's words, or one in place if that is nil.
	lift(c *Call, first, n int, words []uint64, inMemory bool)
}

// BatchOf returns the batch of args. lift and results are nil for an export that has no result.
func BatchOf[T, R any](args []T, lower func(*Call, T), results []R, lift func(*Call) R) Batch {
	return &batch[T, R]{args, lower, results, lift}
}

type batch[T, R any] struct {
	args     []T
	lowerOne func(*Call, T)
	results  []R
	liftOne  func(*Call) R
}

func (b *batch[T, R]) Len() int { return len(b.args) }

func (b *batch[T, R]) lower(c *Call, first, n, stride int) int {
	lower := b.lowerOne
	for i, arg := range b.args[first : first+n] {
		if lower(c, arg); c.err != nil {
			return i
		}
		c.Flat = c.Flat[stride:]
	}
	return n
}

func (b *batch[T, R]) lift(c *Call, first, n int, words []uint64, inMemory bool) {
	if b.liftOne == nil {
		return
	}
	results, lift, core := b.results[first:][:n], b.liftOne, &c.Flat[0]
	if words == nil {
		results[0] = lift(c)
		return
	}
	if inMemory {
		size := uint64(len(words) / n * wordSize)
		for i := range results {
			*core = uint64(i) * size
			results[i] = lift(c)
		}
		return
	}
	for i, word := range words[:len(results)] {
		*core = word
		results[i] = lift(c)
	}
}

// A Run is a batch that is under way, in a mod that is busy.
type Run struct {
	in     *Instance
	batch  Batch
	export int
	// next is the first element that has not been called, and end is one past the last that will be.
	next, end int

	driver *engine.Driver // nil for the plain path
	// The driver has the arguments of the elements from loaded up to loadedEnd.
	loaded, loadedEnd int
}

// BeginBatch begins a batch, which has elements, for an export that the instance has.
func (in *Instance) BeginBatch(export int, b Batch, apart bool) Run {
	in.Position, in.queue.failed, in.queue.apart = Position{Apart: apart}, 0, 0
	r := Run{in: in, batch: b, export: export, end: b.Len()}
	if fn := in.prog.exports[export]; in.mayStayInWasm() && fn.adapter == nil && fn.core > 0 && fn.postReturn == 0 && r.end > 1 {
		r.driver = in.driver(export)
	}
	return r
}

// driver returns an export's driver, or nil. Two exports may be one core function, and differ in their types.
func (in *Instance) driver(export int) *engine.Driver {
	d, known := in.drivers[export]
	if known {
		return d
	}
	fn := in.prog.exports[export]
	if description, ok := fn.driver(); ok {
		d = in.box.NewDriver(int(fn.core-1), description)
	}
	if in.drivers == nil {
		in.drivers = map[int]*engine.Driver{}
	}
	in.drivers[export] = d
	return d
}

// Done reports whether every element has been called.
func (r *Run) Done() bool { return r.next == r.end }

// EndSoon makes the next element the last.
func (r *Run) EndSoon() { r.end = min(r.end, r.next+1) }

// Step calls one or more elements, on the sandbox's fuel. It returns what all but the last
// of them used: the sandbox has what that one left, or stopped with.
func (r *Run) Step() (earlier int64, err error) {
	in, c := r.in, r.in.Export(r.export)
	if r.driver != nil && r.next >= r.loadedEnd {
		r.load()
	}
	if r.next >= r.loadedEnd {
		r.moveTo(r.next)
		r.batch.lower(c, r.next, 1, 0)
		c.Invoke()
	} else {
		in.Position.More = true
		var returned int
		returned, earlier, err = r.driver.Run(r.loaded, r.next, min(r.loadedEnd, r.end), in.Position.Apart, c.Flat)
		r.liftReturned(c.fn, returned)
		r.moveTo(r.next + returned)
		c.resume(in.returned(err))
	}
	r.batch.lift(c, r.next, 1, nil, false)
	r.next++
	return earlier, c.Finish()
}

func (r *Run) moveTo(element int) {
	r.next, r.in.Position.Element, r.in.Position.More = element, element, element+1 < r.end
	r.in.box.SetElement(element)
}

// element returns the number of the current call in its batch.
func (in *Instance) element() int { return in.box.Element(in.Position.Element) }

// load gives the driver as many arguments as it has room for, short of any that cannot cross.
func (r *Run) load() {
	n, stride := min(r.end-r.next, r.driver.Room()), r.driver.Params()
	words := r.driver.Scratch(n * stride)
	n = r.batch.lower(&Call{Flat: words}, r.next, n, stride)
	r.driver.Load(reinterpret[byte](words[:n*stride]))
	r.loaded, r.loadedEnd = r.next, r.next+n
}

// liftReturned lifts the results of the n elements that the driver has seen to their end.
func (r *Run) liftReturned(fn *function, n int) {
	if n == 0 || fn.fn.Result == nil {
		return
	}
	words, inMemory := r.driver.Results(r.next-r.loaded, n), functype.ResultInMemory(fn.fn)
	c := &Call{mem: reinterpret[byte](words)}
	c.Flat = c.scratch[:1]
	r.batch.lift(c, r.next, n, words, inMemory)
}

// End returns how many elements came before the one that failed, and what the queue charged apart.
func (r *Run) End(failed bool) (n int, apart int64) {
	n, q := r.next, &r.in.queue
	if q.failed > 0 {
		n = q.failed - 1
	} else if failed {
		n--
	}
	r.in.Position = Position{}
	r.in.box.SetElement(0)
	return n, q.apart
}

// driver says what a driver must know of an export, or false if its types rule one out.
func (f *function) driver() (d meter.Driver, ok bool) {
	if !isFlat(f.params) || functype.Mentions(f.fn, layout.Pointers|layout.Handles) {
		return d, false
	}
	t, room := f.fn.Result, maxBounds
	if t == nil {
		return d, true
	}
	if functype.ResultInMemory(f.fn) {
		d.Memory, d.Size, d.Align = *f.Memory, layout.Of(t).Size(), layout.Of(t).Align()
	}
	if d.Size > meter.MaxValueBytes {
		return d, false
	}
	if d.Bounds = boundsOf(t, 0, &room); d.Size == 0 && len(d.Bounds) == 1 {
		d.Bounds[0].Size = 4 // the whole core value counts
	}
	return d, room >= 0
}

// maxBounds limits the size of a driver.
const maxBounds = 1024

// boundsOf returns tests that only a valid value at an offset passes. It takes them from room.
func boundsOf(t *schema.Type, offset uint32, room *int) (bounds []meter.Bound) {
	l := layout.Of(t)
	if *room--; *room < 0 {
		return nil
	}
	switch {
	case t.Kind() == schema.KindChar:
		const surrogates = 0xd800 // Go looks at those that come after
		return []meter.Bound{{Offset: offset, Size: 4, Below: surrogates}}
	case t.HasCases():
		tag := meter.Bound{Offset: offset, Size: l.TagSize(), Below: uint32(len(t.Fields()))}
		for n, c := range t.Fields() {
			if c.Type == nil {
				continue
			}
			if payload := boundsOf(c.Type, offset+l.Offset(0), room); payload != nil {
				tag.Cases = append(tag.Cases, meter.Case{Tag: uint32(n), Bounds: payload})
			}
		}
		return []meter.Bound{tag}
	case t.Kind() == schema.KindRecord || t.Kind() == schema.KindTuple:
		for i, f := range t.Fields() {
			bounds = slices.Concat(bounds, boundsOf(f.Type, offset+l.Offset(i), room))
		}
	}
	return bounds
}
