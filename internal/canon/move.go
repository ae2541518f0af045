package canon

import (
	"bytes"
	"strings"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A place is where a value lies: in the Call's memory, or among its core values. It is
// small enough for Go to keep in registers, which halves the interpreter's time.
type place struct {
	c    *Call
	addr uint32 // an index in c.Flat, if flat
	flat bool
}

// valuesPerPoll is how many values move between components in about a millisecond.
const valuesPerPoll = 1 << 16

// move is the interpreter: it lifts a value of type t from one place and lowers
// it to another. Either may be in a mod or in a heap.
func move(t *schema.Type, to, from place) {
	if to.c.in != nil && from.c.in != nil {
		// Between two components the mod picks the types, and a byte may hide a
		// hundred nested tuples, so it pays for each value as well.
		from.c.charge(1)
		if from.c.in.moved++; from.c.in.moved%valuesPerPoll == 0 {
			from.c.poll()
		}
	}
	if from.c.err != nil {
		return
	}
	switch kind := t.Kind(); {
	case kind == schema.KindString:
		to.putSpan(moveText(to.c, from.c, from.span()))
	case kind == schema.KindList:
		to.putSpan(moveList(t.Elem(), to.c, from.c, from.span()))
	case kind == schema.KindRecord || kind == schema.KindTuple:
		slot := 0
		for i, f := range t.Fields() {
			move(f.Type, to.part(slot, layout.Of(t).Offset(i)), from.part(slot, layout.Of(t).Offset(i)))
			flat, _ := layout.Of(f.Type).Flat()
			slot += len(flat)
		}
	case t.HasCases():
		n := from.getCase(t)
		to.putCase(t, n)
		if payload := t.Fields()[n].Type; payload != nil {
			move(payload, to.payload(t), from.payload(t))
		}
	default:
		to.put(layout.Of(t).Size(), moveScalar(t, to.c, from.c, from.get(layout.Of(t).Size())))
	}
}

func moveScalar(t *schema.Type, to, from *Call, core uint64) uint64 {
	switch t.Kind() {
	case schema.KindBool:
		return LowerBool(LiftBool(core))
	case schema.KindS8:
		return uint64(uint32(int8(core)))
	case schema.KindS16:
		return uint64(uint32(int16(core)))
	case schema.KindF32:
		return LowerF32(LiftF32(core))
	case schema.KindF64:
		return LowerF64(LiftF64(core))
	case schema.KindChar:
		return LowerChar(from.LiftChar(core))
	case schema.KindFlags:
		return core & (1<<len(t.Fields()) - 1)
	case schema.KindOwn:
		if h := from.LiftOwn(t.Resource(), core); from.err == nil {
			return to.LowerOwn(t.Resource(), h)
		}
	case schema.KindBorrow:
		if h := from.LiftBorrow(t.Resource(), core); from.err == nil {
			return to.LowerBorrow(t.Resource(), h)
		}
	}
	return core & (1<<(8*layout.Of(t).Size()) - 1)
}

// sharesMemory reports whether c and other are the ends of a component's call to itself.
// One's realloc can then change or move what the other reads.
func (c *Call) sharesMemory(other *Call) bool {
	return c.memory != nil && c.memory == other.memory && c.err == nil
}

func moveText(to, from *Call, s Span) Span {
	text := from.liftText(s)
	if !from.sharesMemory(to) {
		return to.lowerText(text)
	}
	text.text = strings.Clone(text.text)
	defer from.resume(nil)
	return to.lowerText(text)
}

func moveList(elem *schema.Type, to, from *Call, s Span) Span {
	size := layout.Of(elem).Size()
	n := from.liftElements(s, size, layout.Of(elem).Align())
	if from.err != nil {
		return Span{}
	}
	out := to.lowerElements(n, size, layout.Of(elem).Align())
	if from.sharesMemory(to) {
		from.resume(nil)
	}
	if kind := elem.Kind(); kind >= schema.KindS8 && kind <= schema.KindF64 {
		if to.err == nil && n > 0 {
			numbers := from.view(s.Addr, s.Len*size)
			if from.sharesMemory(to) {
				numbers = bytes.Clone(numbers)
			}
			to.writeNumbers(out.Addr, numbers, size, kind >= schema.KindF32)
		}
		return out
	}
	if movePacked(elem, to, out.Addr, from, s) {
		return out
	}
	for i := uint32(0); i < s.Len && from.err == nil; i++ {
		move(elem, place{c: to, addr: out.Addr + i*size}, place{c: from, addr: s.Addr + i*size})
	}
	return out
}

// part returns the place that lies so many slots, or else bytes, into p.
func (p place) part(slots int, bytes uint32) place {
	if p.flat {
		return place{p.c, p.addr + uint32(slots), true}
	}
	return place{c: p.c, addr: p.addr + bytes}
}

// item returns the place of item i in a list of elem.
func item(elem *schema.Type, c *Call, list Span, i uint32) place {
	return place{c: c, addr: list.Addr + i*layout.Of(elem).Size()}
}

// getCase returns which of t's cases is at p.
func (p place) getCase(t *schema.Type) uint32 {
	return p.c.LiftCase(p.get(layout.Of(t).TagSize()), uint32(len(t.Fields())))
}

// putCase puts case n of t at p, but for its payload.
func (p place) putCase(t *schema.Type, n uint32) {
	if flat, _ := layout.Of(t).Flat(); p.flat {
		clear(p.c.Flat[p.addr:][:len(flat)])
	}
	p.put(layout.Of(t).TagSize(), uint64(n))
}

// payload returns the place of the payload of whichever of t's cases is at p.
func (p place) payload(t *schema.Type) place { return p.part(1, layout.Of(t).Offset(0)) }

func (p place) get(size uint32) uint64 {
	switch {
	case p.flat:
		return p.c.Flat[p.addr]
	case size == 1:
		return p.c.Load8(p.addr)
	case size == 2:
		return p.c.Load16(p.addr)
	case size == 4:
		return p.c.Load32(p.addr)
	}
	return p.c.Load64(p.addr)
}

func (p place) put(size uint32, core uint64) {
	switch {
	case p.flat:
		p.c.Flat[p.addr] = core
	case size == 1:
		p.c.Store8(p.addr, core)
	case size == 2:
		p.c.Store16(p.addr, core)
	case size == 4:
		p.c.Store32(p.addr, core)
	default:
		p.c.Store64(p.addr, core)
	}
}

func (p place) span() Span {
	if p.flat {
		return SpanOf(p.c.Flat[p.addr], p.c.Flat[p.addr+1])
	}
	return p.c.LoadSpan(p.addr)
}

func (p place) putSpan(s Span) {
	if p.flat {
		p.c.Flat[p.addr], p.c.Flat[p.addr+1] = s.Flat()
		return
	}
	p.c.StoreSpan(p.addr, s)
}

// paramsIn returns where the mod put the parameters of an import.
func (c *Call) paramsIn() place {
	if isFlat(c.fn.params) {
		return place{c: c, flat: true}
	}
	return c.pointed(c.fn.params, 0)
}

// paramsOut makes room for the parameters of an export.
func (c *Call) paramsOut() place {
	t := c.fn.params
	if isFlat(t) {
		return place{c: c, flat: true}
	}
	addr := c.Alloc(layout.Of(t).Size(), layout.Of(t).Align())
	c.Flat[0] = uint64(addr)
	return place{c: c, addr: addr}
}

// resultIn returns where the mod put the result of an export.
func (c *Call) resultIn() place {
	if functype.ResultInMemory(c.fn.fn) {
		return c.pointed(c.fn.fn.Result, 0)
	}
	return place{c: c, flat: true}
}

// resultOut returns where the mod wants the result of an import.
func (c *Call) resultOut() place {
	if functype.ResultInMemory(c.fn.fn) {
		return c.pointed(c.fn.fn.Result, c.fn.resultSlot())
	}
	return place{c: c, flat: true}
}

// resultSlot returns which parameter of an import points to room for its result.
func (f *function) resultSlot() int {
	if flat, ok := layout.Of(f.params).Flat(); ok {
		return len(flat)
	}
	return 1
}

func (c *Call) pointed(t *schema.Type, slot int) place {
	return place{c: c, addr: c.Region(c.Flat[slot], layout.Of(t).Size(), layout.Of(t).Align())}
}
