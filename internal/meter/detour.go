package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// In code that yields, the check at the head of a loop holds a call. Left there, it costs
// the loop a jump and its registers on every pass. A detour takes it past the loop's end,
// and comes back as one more branch to the head:
//
//	block $done
//	  loop $head
//	    block $detour
//	      br_if $detour, if overspent
//	      ... br $done
//	    end
//	    refuel; br $head
//	  end
//	end

// hasDetour reports whether an instruction is a loop that takes a detour if the code yields.
func (in *instr) hasDetour() bool { return in.Op == wasm.OpLoop && in.pushes == 0 && in.branches > 0 }

func (e *emitter) detours(opener *instr) bool { return opener.hasDetour() && e.group.Yield }

// openDetour starts a loop, at which nothing is owed, and returns its level.
func (e *emitter) openDetour(t wasm.BlockType) uint32 {
	e.enter(wasm.OpBlock, t)
	e.enter(wasm.OpLoop, t)
	e.enter(wasm.OpBlock, wasm.Void)
	e.takeDetour(0)
	return e.level - 1
}

// takeDetour writes a loop's fuel check. Nothing may be owed.
func (e *emitter) takeDetour(label uint32) {
	e.LocalGet(e.fuel).I64Const(0).Op(wasm.OpI64LtS).BrIf(label)
}

func (e *emitter) closeDetour(loop *instr) {
	e.Br(2)
	e.leave()
	e.refuel(loop.Offset, 0)
	e.Br(0)
	e.leave()
	e.leave()
}
