package canon

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func TestListsOfFloatsAgreeWithSingleOnes(t *testing.T) {
	agree(t, schema.F32, func(c *Call, addr uint32) float32 { return LiftF32(c.Load32(addr)) })
	agree(t, schema.F64, func(c *Call, addr uint32) float64 { return LiftF64(c.Load64(addr)) })
}

func agree[T Number](t *testing.T, elem *schema.Type, load func(*Call, uint32) T) {
	size, rng := layout.Of(elem).Size(), rand.New(rand.NewPCG(1, 2))
	for _, n := range []uint32{1, 7, 8, 15, 16, 17, 100, 1023, 1024, 5001} {
		for _, rarity := range []int{1, 3, 200} {
			raw, s := &Call{mem: make([]byte, size+n*size)}, Span{size, n} // not aligned to a block
			list := reinterpret[T](raw.mem[size:])
			for i := range list {
				list[i] = T(rng.NormFloat64())
			}
			for addr := size; addr < size+n*size; addr += 4 {
				if rng.IntN(rarity) == 0 { // a NaN, an infinity or a very large number, of either sign
					raw.Store32(addr, [...]uint64{0xff << 23, 0x7ff << 20, 0xfe << 23}[rng.IntN(3)]|rng.Uint64N(2)<<31|rng.Uint64N(3))
				}
			}
			want, lowered, moved := bytesOf(LiftList(raw, s, size, size, load)), &Call{}, &Call{}
			LowerNumbers(lowered, list)
			moveList(elem, moved, raw, s)
			for way, got := range map[string][]byte{"lifted": bytesOf(LiftNumbers[T](raw, s)), "lowered": lowered.mem, "moved": moved.mem} {
				if !bytes.Equal(got, want) {
					t.Errorf("%d of %s, one in %d unusual, were %s differently", n, elem, rarity, way)
				}
			}
			if n > 99 && rarity == 1 && bytes.Equal(want, bytesOf(list)) {
				t.Errorf("no NaN among %d of %s", n, elem)
			}
		}
	}
}
