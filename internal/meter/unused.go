package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// A browser's first compiler gives every operand a slot in the frame, and its stack is a
// megabyte. So operands that a branch will only throw away are dropped as they are pushed.

// dropUnused marks each instruction of whose results none is ever used.
func dropUnused(b *body) {
	var pushers []*instr // of each operand
	heights := blocks[int32]{0}
	for i := range b.code {
		in := &b.code[i]
		if in.Op == wasm.OpBr || in.Op == wasm.OpBrTable || in.Op == wasm.OpReturn || in.Op == wasm.OpUnreachable || in.isTailCall() {
			for _, pusher := range pushers[*heights.at(0):in.base] {
				pusher.discarded++
			}
			pushers = pushers[:*heights.at(0)]
			continue
		}
		pushers = pushers[:in.base]
		for range in.pushes {
			pushers = append(pushers, in)
		}
		if in.opens() {
			heights.push(in.base)
		} else if in.Op == wasm.OpEnd {
			heights.pop()
		}
	}
}

// dropResults follows an instruction. One of control only passes values on, and keeps them.
func (e *emitter) dropResults(in *instr) {
	if in.discarded == in.pushes && in.Op > wasm.OpReturn {
		for range in.discarded {
			e.Op(wasm.OpDrop)
		}
	}
}
