//go:build pfxgen

package maps

import (
	"internal/abi"
	"unsafe"
)

// A large map is many tables that fill at the same pace, so all of them split within a few ticks,
// at a cost that no bank of fuel covers. Here each splits when it is from a half to
// seven eighths full, which spreads that work evenly over the map's growth.

func (m *Map) installTableSplit(old, left, right *table) {
	left.splitEarly()
	right.splitEarly()
	m.stock_installTableSplit(old, left, right)
}

func (t *table) splitEarly() {
	t.early = uint8(min(rand()%192, uint64(t.growthLeft/4)*3/2))
	t.growthLeft -= 2 * uint16(t.early)
}

func (t *table) maxGrowthLeft() uint16 { return t.stock_maxGrowthLeft() - 2*uint16(t.early) }

func (t *table) tombstones() uint16 { return t.stock_tombstones() - 2*uint16(t.early) }

// moveIn copies a key or an element from the table that t replaces. The collector need not be
// told: it will scan that table, which is shaded as it is unlinked. But the first entries
// of a small map may come from a stack.
func (t *table) moveIn(typ *abi.Type, dst, src unsafe.Pointer) {
	if t.capacity < maxTableCapacity {
		typedmemmove(typ, dst, src)
		return
	}
	type bytes [max(abi.MapMaxKeyBytes, abi.MapMaxElemBytes)]byte
	copy((*bytes)(dst)[:typ.Size_], (*bytes)(src)[:])
}
