package layout

import "slices"

// A packed type is at most maxWords words, so that one uint64 can mark its floats.
const word, maxWords = 4, 64

// Scalar returns the layout of a bool, a char, flags or a handle.
func Scalar(size uint32, c Contents) Layout {
	return Layout{size: size, align: size, flat: []Core{I32}, contents: c, depth: 1}
}

// Number returns the layout of an integer or a float.
func Number(size uint32, core Core) Layout {
	l := Layout{size: size, align: size, flat: []Core{core}, depth: 1, packed: true}
	if core == F32 || core == F64 {
		l.contents, l.floats = Floats, 1<<(size/word-1)
	}
	return l
}

// List returns the layout of a list, or of a string if elem is nil.
func List(elem *Layout) Layout {
	l := containing(elem)
	l.size, l.align, l.flat = 8, 4, []Core{I32, I32}
	l.contents |= Pointers
	return l
}

// Record returns the layout of a record or a tuple.
func Record(fields []*Layout) Layout {
	l := containing(fields...)
	l.align, l.flat = 1, []Core{}
	l.offsets = make([]uint32, len(fields))
	for i, f := range fields {
		l.offsets[i] = alignUp(l.size, f.align)
		l.size = min(l.offsets[i]+f.size, MaxSize)
		l.align = max(l.align, f.align)
		if l.flat == nil || f.flat == nil || len(l.flat)+len(f.flat) > MaxFlatParams {
			l.flat = nil
		} else {
			l.flat = append(l.flat, f.flat...)
		}
	}
	l.size = alignUp(l.size, l.align)
	l.flat = slices.Clip(l.flat)
	l.floats, l.packed = packing(fields, l.size)
	return l
}

func packing(fields []*Layout, size uint32) (floats uint64, ok bool) {
	if size > word*maxWords {
		return 0, false
	}
	var unpadded uint32
	for _, f := range fields {
		if !f.packed {
			return 0, false
		}
		floats |= f.floats << (unpadded / word)
		unpadded += f.size
	}
	return floats, unpadded == size
}

// Variant returns the layout of a type with cases. A case with no payload is nil.
func Variant(payloads []*Layout) Layout {
	l := containing(payloads...)
	l.tagSize, l.flat = tagSize(len(payloads)), []Core{I32}
	size, align := uint32(0), uint32(1)
	for _, p := range payloads {
		if p != nil {
			size, align = max(size, p.size), max(align, p.align)
			l.joinCase(p.flat)
		}
	}
	l.offsets = []uint32{alignUp(l.tagSize, align)}
	l.align = max(align, l.tagSize)
	l.size = min(alignUp(l.offsets[0]+size, l.align), MaxSize)
	l.flat = slices.Clip(l.flat)
	return l
}

func tagSize(cases int) uint32 {
	switch {
	case cases <= 1<<8:
		return 1
	case cases <= 1<<16:
		return 2
	}
	return 4
}

// joinCase widens the slots after the tag until they can also carry payload.
func (l *Layout) joinCase(payload []Core) {
	if l.flat == nil || payload == nil || 1+len(payload) > MaxFlatParams {
		l.flat = nil
		return
	}
	narrow := func(c Core) bool { return c == I32 || c == F32 }
	for i, c := range payload {
		switch slot := i + 1; {
		case slot == len(l.flat):
			l.flat = append(l.flat, c)
		case l.flat[slot] == c:
		case narrow(l.flat[slot]) && narrow(c):
			l.flat[slot] = I32
		default:
			l.flat[slot] = I64
		}
	}
}

func alignUp(n, align uint32) uint32 { return (n + align - 1) &^ (align - 1) }

// containing starts the layout of a type with those parts, any of which may be nil.
func containing(parts ...*Layout) (l Layout) {
	for _, p := range parts {
		if p != nil {
			l.contents |= p.contents
			l.depth = max(l.depth, p.depth)
		}
	}
	l.depth++
	return l
}
