package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// NoteGlobal is an i64 that each group exports under [Options.Browser]. A browser may have one
// message for both ways in which an instruction can trap, so the code first notes there what
// tells them apart: before a truncation, 1 if the float is a NaN, and before an indirect call,
// its element. See [NotedElement].
const NoteGlobal = "note"

// NotedElement returns the export and the index of the element that a note names.
func NotedElement(note uint64) (table string, index uint32) {
	return exportName(wasm.KindTable, uint32(note>>32)), uint32(note)
}

// addNote adds the group's global, and exports its tables.
func (g *group) addNote() {
	g.note = g.addNamedGlobal(NoteGlobal)
	for table := range g.imported[wasm.KindTable] + uint32(len(g.out.Tables)) {
		g.export(wasm.KindTable, table)
	}
}

// takeNote writes the note for an instruction, if it has one. It leaves the operands as they are.
func (e *emitter) takeNote(in *instr) {
	switch {
	case !e.group.Browser:
	case Truncates(in.Op):
		t, differ := in.Op.Info().In[0], wasm.OpF64Ne
		if t == wasm.F32 {
			differ = wasm.OpF32Ne
		}
		v := e.scratch(t, 0)
		e.LocalTee(v).LocalGet(v).LocalGet(v).Op(differ, wasm.OpI64ExtendI32U).GlobalSet(e.group.note)
	case in.Op == wasm.OpCallIndirect || in.Op == wasm.OpReturnCallIndirect:
		index := e.scratch(wasm.I32, 0)
		e.LocalTee(index).LocalGet(index).Op(wasm.OpI64ExtendI32U)
		e.I64Const(int64(e.unit.tables[in.Table]) << 32).Op(wasm.OpI64Or).GlobalSet(e.group.note)
	}
}
