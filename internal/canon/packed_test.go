package canon

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func TestWhatIsPacked(t *testing.T) {
	wide := schema.Tuple(schema.U64, schema.F64)
	for range 4 {
		wide = schema.Tuple(wide, wide)
	}
	for typ, want := range map[*schema.Type]uint64{
		schema.Tuple(schema.U8, schema.S8, schema.U8): 0,
		packedType: 0b1001,
		wide:       0x8888_8888_8888_8888,
	} {
		if floats, ok := layout.Of(typ).Packed(); !ok || floats != want {
			t.Errorf("%s: got %#b, %t; want %#b", typ, floats, ok, want)
		}
	}
	for _, typ := range []*schema.Type{
		schema.Tuple(schema.U8, schema.U16), schema.Tuple(schema.F64, schema.F32), schema.Tuple(wide, schema.U64),
		schema.Tuple(schema.Char), schema.Bool, schema.Flags("", "a"), schema.Option(schema.U8), schema.String,
	} {
		if _, ok := layout.Of(typ).Packed(); ok {
			t.Errorf("%s is taken to be packed", typ)
		}
	}
}

var packedType = schema.Tuple(schema.F32, schema.S32, schema.F64)

type packed struct {
	F0 float32
	F1 int32
	F2 float64
}

func loadPacked(c *Call, addr uint32) packed {
	return packed{LiftF32(c.Load32(addr)), int32(c.Load32(addr + 4)), LiftF64(c.Load64(addr + 8))}
}

func storePacked(c *Call, addr uint32, v packed) {
	c.Store32(addr, LowerF32(v.F0))
	c.Store32(addr+4, uint64(v.F1))
	c.Store64(addr+8, LowerF64(v.F2))
}

// Each way of copying packed records gives the same bits as going through them.
func TestPackedListsAgreeWithPlainOnes(t *testing.T) {
	const size, align, floats = 16, 8, 0b1001
	rng := rand.New(rand.NewPCG(1, 2))
	word := func() uint32 { return rng.Uint32() | [...]uint32{0, 0, 0xff << 23, 0x7ff << 20}[rng.IntN(4)] }
	for _, n := range []uint32{1, 4, 5, 255, 256, 257, 1000} {
		list, raw, s := make([]packed, n), &Call{mem: make([]byte, n*size)}, Span{0, n}
		for i := range n {
			a, b, c := word(), word(), uint64(word())<<32|uint64(word())
			list[i] = packed{math.Float32frombits(a), int32(b), math.Float64frombits(c)}
			raw.Store64(i*size, uint64(a)|uint64(b)<<32)
			raw.Store64(i*size+8, c)
		}
		want, lowered, moved := &Call{}, &Call{}, &Call{}
		LowerList(want, list, size, align, storePacked)
		LowerPacked(lowered, list, size, align, floats, storePacked)
		moveList(packedType, moved, raw, s)
		if bytes.Equal(raw.mem, want.mem) && n > 5 {
			t.Errorf("no NaN among %d records", n)
		}
		if !bytes.Equal(lowered.mem, want.mem) || !bytes.Equal(moved.mem, want.mem) {
			t.Errorf("%d records were lowered or moved differently", n)
		}
		if !bytes.Equal(bytesOf(LiftPacked(raw, s, size, align, floats, loadPacked)), bytesOf(LiftList(raw, s, size, align, loadPacked))) {
			t.Errorf("%d records were lifted differently", n)
		}
	}

	short := &Call{mem: make([]byte, 9*size)}
	if got := LiftPacked(short, Span{0, 10}, size, align, floats, loadPacked); len(got) != 0 || short.err == nil {
		t.Errorf("a list out of bounds gave %d records and the error %v", len(got), short.err)
	}
}
