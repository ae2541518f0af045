package canon

import (
	"encoding/binary"
	"math/bits"
	"reflect"

	"golang.org/x/sys/cpu"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A sieve copies records that Go lays out as a mod does, a word at a time. It clears their
// padding, and notices any value that may have to be changed or refused, such as a NaN.
// It has a mesh for each word of as many records as make a whole number of words.
type sieve []mesh

// A mesh passes the bits of a word that are in keep. The word is suspect if it has a bit
// of forbidden, or if adding addend to its tested bits sets one of carries.
type mesh struct{ keep, forbidden, tested, addend, carries uint64 }

// sieveFor returns the sieve for a type, or nil if goType is laid out in another way.
func sieveFor(t *schema.Type, goType reflect.Type) sieve {
	size := layout.Of(t).Size()
	if cpu.IsBigEndian || size > meter.MaxValueBytes {
		return nil
	}
	s := make(sieve, size>>bits.TrailingZeros32(size|wordSize))
	for at := uint32(0); at < uint32(len(s))*wordSize; at += size {
		if !s.add(t, goType, at) {
			return nil
		}
	}
	return s
}

// add has s pass a value at an offset, and reports whether it can.
func (s sieve) add(t *schema.Type, goType reflect.Type, at uint32) bool {
	l := layout.Of(t)
	if goType.Size() != uintptr(l.Size()) {
		return false
	}
	var m mesh
	switch t.Kind() {
	case schema.KindRecord, schema.KindTuple:
		if goType.Kind() != reflect.Struct || goType.NumField() != len(t.Fields()) {
			return false
		}
		for i, f := range t.Fields() {
			if own := goType.Field(i); own.Offset != uintptr(l.Offset(i)) || !s.add(f.Type, own.Type, at+l.Offset(i)) {
				return false
			}
		}
		return true
	case schema.KindF32:
		m = mesh{tested: 0xff << 23, addend: 1 << 23, carries: 1 << 31}
	case schema.KindF64:
		m = mesh{tested: 0x7ff << 52, addend: 1 << 52, carries: 1 << 63}
	case schema.KindChar:
		m.forbidden = ^uint64(0x7fff) // well short of the surrogates
	case schema.KindFlags:
		m.forbidden = ^uint64(0) << len(t.Fields())
	case schema.KindEnum:
		top := uint64(1) << (8*l.Size() - 1)
		m = mesh{forbidden: top, tested: top - 1, addend: top - min(top, uint64(len(t.Fields()))), carries: top}
	default:
		if t.HasCases() {
			return false
		}
	}
	all, shift, to := ^uint64(0)>>(64-8*l.Size()), at%wordSize*8, &s[at/wordSize]
	to.keep |= all << shift
	to.forbidden |= m.forbidden & all << shift
	to.tested |= m.tested << shift
	to.addend |= m.addend << shift
	to.carries |= m.carries << shift
	return true
}

// copy copies a multiple of eight records, and reports whether none is suspect.
func (s sieve) copy(to, from []byte) bool {
	for i, m := range s {
		if !m.copy(to[i*wordSize:], from[i*wordSize:], uint(len(s)*wordSize)) {
			return false
		}
	}
	return true
}

func (m mesh) copy(to, from []byte, stride uint) bool {
	var seen, sums uint64
	to = to[:len(from)]
	for end := uint(wordSize); end <= uint(len(from)); end += stride {
		word := binary.LittleEndian.Uint64(from[end-wordSize:end]) & m.keep
		binary.LittleEndian.PutUint64(to[end-wordSize:end], word)
		seen, sums = seen|word, sums|(word&m.tested+m.addend)
	}
	return seen&m.forbidden|sums&m.carries == 0
}
