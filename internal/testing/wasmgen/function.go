package wasmgen

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// maxCost is the cost past which a function makes no more calls.
const maxCost = 20_000

// A function is a body in the making.
type function struct {
	*module
	wasm.Code
	index uint32
	typ   wasm.FuncType

	localTypes []wasm.ValType
	// vars are the locals that code may set, by type.
	vars map[wasm.ValType][]uint32
	// base is a local that always holds a good address, and bits one whose bits
	// decide branches.
	base, bits uint32
	labels     []label

	// size is the number of statements still to make.
	size int
	// cost is as for a callee. The code being made may run repeats times.
	cost, repeats int
	// isLeaf forbids calls.
	isLeaf bool
}

func (m *module) defineFunc(index uint32) {
	f := &function{module: m, index: index, typ: m.funcs[index].FuncType, vars: map[wasm.ValType][]uint32{}, repeats: 1}
	f.labels = []label{{types: f.typ.Results}}
	f.isLeaf = slices.Contains(m.leaves, index) || m.oneIn(8)
	for _, t := range f.typ.Params {
		f.addVar(t)
	}
	switch {
	case index == m.last(reportFunc):
		f.report()
	case index == m.shim:
		for i := range f.typ.Params {
			f.LocalGet(uint32(i))
		}
		f.I32Const(0).CallIndirect(m.AddType(f.typ), callTable)
		f.cost = m.funcs[0].cost
	case index == m.last(entryFunc):
		f.isLeaf = false
		f.body(m.live+m.IntN(16), 30+m.IntN(60))
	case slices.Contains(m.leaves, index) || m.oneIn(2):
		f.body(0, m.IntN(6))
	default:
		f.body(m.live+m.IntN(16), 10+m.IntN(40))
	}

	def := wasm.Func{Type: m.AddType(f.typ), Code: f.End().Bytes()}
	for _, t := range f.localTypes[len(f.typ.Params):] {
		def.Locals = append(def.Locals, wasm.Locals{Count: 1, Type: t})
	}
	m.Funcs = append(m.Funcs, def)
	m.funcs[index].cost = f.cost
}

func (f *function) addLocal(t wasm.ValType) uint32 {
	f.localTypes = append(f.localTypes, t)
	return uint32(len(f.localTypes) - 1)
}

func (f *function) addVar(t wasm.ValType) uint32 {
	local := f.addLocal(t)
	f.vars[t] = append(f.vars[t], local)
	return local
}

// variable returns a local of a type, which code may set.
func (f *function) variable(t wasm.ValType) uint32 {
	if len(f.vars[t]) == 0 {
		return f.addVar(t)
	}
	return pick(f.generator, f.vars[t]...)
}

// body loads live locals, runs size statements, and records the locals.
func (f *function) body(live, size int) {
	f.size = size
	f.base, f.bits = f.addLocal(wasm.I32), f.addLocal(wasm.I32)
	f.GlobalGet(f.cursor).I32Const(f.Int32() | 1).Op(wasm.OpI32Mul).I32Const(11).Op(wasm.OpI32Rotl)
	for _, param := range f.vars[wasm.I32] {
		f.LocalGet(param).Op(wasm.OpI32Xor)
	}
	f.LocalSet(f.bits)
	for range live {
		f.piece(nil, func() {
			t := pick(f.generator, f.types...)
			f.initial(t)
			f.LocalSet(f.addVar(t))
		})
	}
	if f.index == f.last(entryFunc) {
		for i := int(f.seed % Cycle); i < len(fixedOps); i += Cycle {
			f.piece(nil, func() {
				f.apply(fixedOps[i], 0)
				f.consume(fixedOps[i].Info().Out)
			})
		}
	}
	for f.size > 0 {
		f.statement()
	}
	if live > 0 || f.oneIn(2) {
		f.record()
	}
	if f.oneIn(3) {
		f.piece(nil, f.exit)
	}
	f.values(f.typ.Results, f.nesting)
}

// initial pushes a value that a compiler cannot foresee.
func (f *function) initial(t wasm.ValType) {
	address := func() *wasm.Code { return f.I32Const(16 * f.Int32N(dataSize/16)) }
	switch ordinary := !f.oneIn(f.edgeOdds); {
	case t.IsRef():
		f.constant(&f.Code, t)
	case t == wasm.F32 && ordinary:
		address().Mem(wasm.OpI32Load16S, 2).Op(wasm.OpF32ConvertI32S)
	case t == wasm.F64 && ordinary:
		address().Mem(wasm.OpI32Load, 4).Op(wasm.OpF64ConvertI32S)
	default:
		address().Mem(opsOf[t].load, 0)
	}
}

// record writes most locals to the ring. It leaves some out, since a meter may
// treat a value differently if its bits are never seen.
func (f *function) record() {
	slot := uint32(0)
	for _, t := range allTypes {
		for _, local := range f.vars[t] {
			if !f.oneIn(10) {
				f.write(&slot, t, func() { f.LocalGet(local) })
			}
		}
	}
	f.advance(slot)
}

// write stores the value that push gives in the next slot past the cursor.
func (f *function) write(slot *uint32, t wasm.ValType, push func()) {
	f.piece(nil, func() {
		f.GlobalGet(f.cursor)
		push()
		if t.IsRef() {
			f.Op(wasm.OpRefIsNull)
			t = wasm.I32
		}
		store := opsOf[t].store
		f.Mem(store, ringStart+uint32(f.unit)*(ringSize+ringGap)+*slot)
		*slot += uint32(store.Info().Width)
	})
}

func (f *function) advance(size uint32) {
	f.piece(nil, func() {
		f.GlobalGet(f.cursor).I32Const(int32(size)).Op(wasm.OpI32Add)
		f.mask(ringSize).GlobalSet(f.cursor)
	})
}

// mask brings an i32 below n, a power of two.
func (f *function) mask(n int32) *wasm.Code { return f.I32Const(n - 1).Op(wasm.OpI32And) }

// report writes the globals and the state of the tables to the ring.
func (f *function) report() {
	slot := uint32(0)
	for i, g := range f.globalTypes {
		f.write(&slot, g.Type, func() { f.GlobalGet(uint32(i)) })
	}
	for table := range uint32(len(f.Tables)) {
		f.write(&slot, wasm.I32, func() { f.Table(wasm.OpTableSize, table) })
	}
	for i := range int32(tableSize) {
		f.write(&slot, wasm.FuncRef, func() { f.I32Const(i).Table(wasm.OpTableGet, leafTable) })
	}
	f.advance(slot)
}
