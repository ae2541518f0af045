package meter

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The bits of a NaN that arithmetic makes differ from CPU to CPU, but whether the
// result is a NaN does not. So a result is left alone while it feeds only more
// arithmetic, and is made canonical on its way to whatever can see its bits.
//
// That is sound only if every NaN in the value came from arithmetic. Where it may
// also hold one whose bits must be kept, such as a loaded one, the arithmetic that
// feeds it is made canonical instead.

// A taint says what NaNs a value may hold, when read as floats of either width.
type taint uint8

const (
	arithmetic32 taint = 1 << iota // made by arithmetic, and not yet canonical
	arithmetic64
	kept32 // with bits that must be kept
	kept64

	arithmetic = arithmetic32 | arithmetic64
	kept       = kept32 | kept64
)

// A floatOp says how an instruction treats NaNs. The zero value sees the bits of its
// operands, and pushes a value whose bits must be kept.
type floatOp struct {
	// ignores is the width of the NaNs whose bits in an operand make no difference.
	ignores taint
	// makes is the taint of the result, if computed is set.
	makes    taint
	computed bool
	// passes is set if the result has the bits of an operand, but for the sign.
	passes bool
}

var floatOps = func() (ops [wasm.NumOps]floatOp) {
	widths := map[string]taint{"f32": arithmetic32, "f32x4": arithmetic32, "f64": arithmetic64, "f64x2": arithmetic64}
	for op := range wasm.Ops() {
		// Names run result.verb_operand, or type.verb where the two types are one.
		result, rest, _ := strings.Cut(op.Info().Name, ".")
		words := strings.Split(rest, "_")
		out := widths[result]
		in := out
		if i := slices.IndexFunc(words, func(w string) bool { return widths[w] != 0 }); i >= 0 {
			in = widths[words[i]]
		}
		// A vector's lanes, read at the other width, are just bits.
		var across taint
		if strings.Contains(result, "x") {
			across = kept &^ (out << 2)
		}
		switch words[0] {
		case "add", "sub", "mul", "div", "sqrt", "min", "max", "ceil", "floor", "nearest", "trunc", "demote", "promote":
			if ops[op].ignores = in; out != 0 {
				ops[op].makes, ops[op].computed = out|across, true
			}
		case "eq", "ne", "lt", "gt", "le", "ge":
			ops[op].ignores = in
		case "convert":
			ops[op] = floatOp{makes: across, computed: true}
		case "neg", "abs":
			// A vector's lanes may have been made at another width.
			ops[op].passes = out != 0 && across == 0
		}
	}
	return ops
}()

// placeNaNs marks the values to be made canonical.
func placeNaNs(b *body) {
	if !b.makesNaNs {
		return
	}
	f := flow{body: b, nodes: []node{noNaN: {}, keptNaN: {taint: kept}}}
	if !f.trace() {
		for i := range b.code {
			b.code[i].nans = floatOps[b.code[i].Op].makes & arithmetic
		}
		return
	}
	f.spread()
	// Fixing the makers of one value may spare the uses of others, so it comes first.
	for _, u := range f.uses {
		n := &f.nodes[u.node]
		if n.taint&arithmetic&^u.ignores == 0 || n.canonical {
			continue
		}
		// A move weighs nothing, but its canonical copy may wait in the native frame.
		if !n.taint.fixable() || u.waits && b.code[u.pusher].isMove() && !b.afford(sizeOfValue(b.pushedType(&b.code[u.pusher]))) {
			f.canonicalizeSources(u.node)
		}
	}
	for _, u := range f.uses {
		if n := &f.nodes[u.node]; n.taint&arithmetic&^u.ignores != 0 && !n.canonical {
			b.code[u.pusher].nans = n.taint & arithmetic
		}
	}
}

// fixable reports whether making all NaNs of one width canonical is right.
func (t taint) fixable() bool { return t&^kept64 == arithmetic32 || t&^kept32 == arithmetic64 }

func constTaint(in *wasm.Instr) (t taint) {
	for _, half := range []uint64{in.Bits, binary.LittleEndian.Uint64(in.Vec[:]), binary.LittleEndian.Uint64(in.Vec[8:])} {
		if uint32(half)<<1 > 0xff<<24 || uint32(half>>32)<<1 > 0xff<<24 {
			t |= kept32
		}
		if half<<1 > 0x7ff<<53 {
			t |= kept64
		}
	}
	return t
}
