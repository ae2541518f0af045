package wasmgen

import (
	"encoding/binary"
	"math"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// Edge cases, as bits. Each is used with either sign.
var (
	edgesF32 = []uint64{
		0x7fc00000, 0x7fc00001, 0x7fa00000, 0x7f800001, 0x7fffffff, // NaNs, quiet and signaling
		0x7f800000, 0x7f800000, 0, 0, 1, 0x00800000, 0x7f7fffff, // infinity, zero and their neighbors
		0x3f000000, 0x3fc00000, 0x40200000, 0x4b000001, 0x4f000000, 0x4f800000, 0x5f000000, // ties; the ends of integers
	}
	edgesF64 = []uint64{
		0x7ff8 << 48, 0x7ff8<<48 | 1, 0x7ff4 << 48, 0x7ff0<<48 | 1, math.MaxInt64,
		0x7ff0 << 48, 0x7ff0 << 48, 0, 0, 1, 0x0010 << 48, 0x7ff0<<48 - 1,
		0x3fe0 << 48, 0x3ff8 << 48, 0x4004 << 48, 0x4330<<48 | 1, 0x41e0 << 48, 0x41f0 << 48, 0x43e0 << 48,
	}
	edgesInt = []uint64{0, 1, 1, 2, 7, 8, 16, 31, 32, 33, 63, 64, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1<<63 - 1, 1 << 63}
)

// scalar returns the bits of a number.
func (g *generator) scalar(t wasm.ValType) uint64 {
	edge, sign := g.oneIn(g.edgeOdds), g.Uint64N(2)
	// A division is rounded alike on every CPU, and fills the fraction.
	ordinary := float64(g.IntN(4000)-1000) / float64(1+g.IntN(30))
	switch {
	case t == wasm.F32 && edge:
		return pick(g, edgesF32...) | sign<<31
	case t == wasm.F32:
		return uint64(math.Float32bits(float32(ordinary)))
	case t == wasm.F64 && edge:
		return pick(g, edgesF64...) | sign<<63
	case t == wasm.F64:
		return math.Float64bits(ordinary)
	}
	n := g.Uint64() >> pick(g, 0, 0, 56)
	if edge {
		n = pick(g, edgesInt...)
	}
	if sign == 1 {
		n = -n
	}
	if t == wasm.I32 {
		return uint64(uint32(n))
	}
	return n
}

// vector returns lanes of one type.
func (g *generator) vector() (v [16]byte) {
	t := pick(g, scalars...)
	for b := v[:0]; len(b) < len(v); {
		if t == wasm.I32 || t == wasm.F32 {
			b = binary.LittleEndian.AppendUint32(b, uint32(g.scalar(t)))
		} else {
			b = binary.LittleEndian.AppendUint64(b, g.scalar(t))
		}
	}
	return v
}

func (g *generator) bytes(size int) []byte {
	var b []byte
	for len(b) < size {
		v := g.vector()
		b = append(b, v[:]...)
	}
	return b
}

// constant adds a constant instruction to c.
func (m *module) constant(c *wasm.Code, t wasm.ValType) *wasm.Code {
	switch {
	case t == wasm.V128:
		return c.V128Const(m.vector())
	case t == wasm.FuncRef && !m.oneIn(4):
		return c.Index(wasm.OpRefFunc, pick(m.generator, m.leaves...))
	case t.IsRef():
		return c.Zero(t)
	default:
		return c.Instr(&wasm.Instr{Op: opsOf[t].constant, Bits: m.scalar(t)})
	}
}

// opsOf has the basic instructions of each type of number.
var opsOf = map[wasm.ValType]struct{ constant, load, store wasm.Op }{
	wasm.I32:  {wasm.OpI32Const, wasm.OpI32Load, wasm.OpI32Store},
	wasm.I64:  {wasm.OpI64Const, wasm.OpI64Load, wasm.OpI64Store},
	wasm.F32:  {wasm.OpF32Const, wasm.OpF32Load, wasm.OpF32Store},
	wasm.F64:  {wasm.OpF64Const, wasm.OpF64Load, wasm.OpF64Store},
	wasm.V128: {wasm.OpV128Const, wasm.OpV128Load, wasm.OpV128Store},
}
