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

// placeDetours marks the loops that take a detour if the code yields. Inner loops have
// the first claim on the frame.
func placeDetours(b *body) {
	// One more way into a loop may copy each local that it sets. Those of 32 bits are
	// counted twice over for the ways that it has.
	wide := len(b.locals) - countNarrow(b.locals)
	open := blocks[*instr]{&b.outer}
	for i := range b.code {
		if in := &b.code[i]; in.opens() {
			open.push(in)
		} else if in.Op == wasm.OpEnd {
			l := open.pop()
			l.detour = l.Op == wasm.OpLoop && l.pushes == 0 && l.branches > 0 && b.afford(min(int(l.assigned), wide))
		}
	}
}

func (e *emitter) detours(opener *instr) bool { return opener.detour && e.group.Yield }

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
