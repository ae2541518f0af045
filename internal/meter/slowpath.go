package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// In code that yields, the check at the head of a loop holds a call. Left there, it costs
// the loop a jump and its registers on every pass. So that slow path is moved past the loop's
// end, and comes back as one more branch to the head:
//
//	block $done
//	  loop $head
//	    block $slow
//	      br_if $slow, if overspent
//	      ... br $done
//	    end
//	    refuel; br $head
//	  end
//	end

// hasSlowPath reports whether an instruction is a loop whose slow path is out of line if the code yields.
func (in *instr) hasSlowPath() bool { return in.Op == wasm.OpLoop && in.pushes == 0 && in.branches > 0 }

func (e *emitter) outlinesSlowPath(opener *instr) bool { return opener.hasSlowPath() && e.group.Yield }

// openYieldingLoop starts a loop, at which nothing is pending, and returns its level.
func (e *emitter) openYieldingLoop(t wasm.BlockType) uint32 {
	e.enter(wasm.OpBlock, t)
	e.enter(wasm.OpLoop, t)
	e.enter(wasm.OpBlock, wasm.Void)
	e.branchToSlowPath(0)
	return e.level - 1
}

// branchToSlowPath writes a loop's fuel check. Nothing may be pending.
func (e *emitter) branchToSlowPath(label uint32) {
	e.LocalGet(e.fuel).I64Const(0).Op(wasm.OpI64LtS).BrIf(label)
}

func (e *emitter) closeYieldingLoop(loop *instr) {
	e.Br(2)
	e.leave()
	e.refuel(loop.Offset, 0)
	e.Br(0)
	e.leave()
	e.leave()
}
