package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// Go's compiler makes every jump a trip through a table at the head of the function:
//
//	loop $head
//	  block $second
//	    block $first
//	      local.get $pc; br_table $first $second
//	    end
//	    ... i32.const 1; local.set $pc; br $head ...
//	  end
//	end
//
// A jump to a block that is still open is threaded: it makes the loop's fuel check, pays
// for the local.get and the br_table, and branches to where they would lead.

// threadJumps marks each br that is such a jump.
func threadJumps(b *body) {
	type block struct {
		at int
		// table is the position of a loop's br_table, or 0 if it does not start with one.
		table int
	}
	open := blocks[block]{{at: -1}}
	for i := range b.code {
		switch in := &b.code[i]; {
		case in.opens():
			open.push(block{i, b.dispatchAfter(i)})
		case in.Op == wasm.OpEnd:
			open.pop()
		case in.Op == wasm.OpBr && open.at(in.Index).table != 0:
			loop := open.at(in.Index)
			value, set, get, table := &b.code[i-2], &b.code[i-1], &b.code[loop.table-1], &b.code[loop.table]
			if value.Op != wasm.OpI32Const || set.Op != wasm.OpLocalSet || set.Index != get.Index {
				continue
			}
			label := table.Index
			if n := uint32(value.Bits); n < uint32(len(table.Labels)) {
				label = table.Labels[n]
			}
			// The blocks are one after another, so the nth within the loop is n places on.
			nth := loop.table - 2 - loop.at - int(label)
			if nth > 0 && nth <= int(in.Index) && open.at(in.Index-uint32(nth)).at == loop.at+nth {
				in.threaded = int32(nth)
				b.code[loop.at].threadedBranches++
				b.code[loop.at+nth].predecessors++
			}
		}
	}
}

// dispatchAfter returns the position of a br_table, if the instruction at a position is a
// loop that only opens blocks and reads a local before that. Otherwise it returns 0.
func (b *body) dispatchAfter(at int) int {
	plain := func(op wasm.Op) bool { return b.code[at].Op == op && b.code[at].Block == wasm.Void }
	if !plain(wasm.OpLoop) {
		return 0
	}
	for at++; plain(wasm.OpBlock); {
		at++
	}
	if b.code[at].Op != wasm.OpLocalGet || b.code[at+1].Op != wasm.OpBrTable {
		return 0
	}
	return at + 1
}

// branchThreaded writes a br that is threaded.
func (e *emitter) branchThreaded(in *instr) {
	if e.group.Yield { // the slow path leads to the table after all
		e.flushFuel(0)
		e.branchToSlowPath(e.label(in.Index) - 1)
	} else {
		e.checkFuel(e.open.at(in.Index).opener.Offset)
	}
	e.pending += fuelOf(wasm.OpLocalGet) + fuelOf(wasm.OpBrTable)
	e.branch(wasm.OpBr, in.Index-uint32(in.threaded))
}
