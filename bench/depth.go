package main

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// countDepth rewrites a component's core modules to count their frames, and to trap
// past the limit. wasmtime has fuel and canonical NaNs of its own, but its
// stack overflows at a point that differs between platforms.
func countDepth(binary []byte, limit int32) []byte {
	const preamble, moduleSection = 8, 1
	r := wasm.NewReader(binary)
	out := slices.Clone(r.Take(preamble))
	for r.Len() > 0 {
		id, contents := r.Byte(), r.Bytes()
		if id == moduleSection {
			contents = countModuleDepth(must(wasm.Decode(contents)), limit).Encode()
		}
		out = wasm.AppendSection(out, id, contents)
	}
	check(r.Err())
	return out
}

func countModuleDepth(m *wasm.Module, limit int32) *wasm.Module {
	if len(m.Funcs) == 0 {
		return m
	}
	depth := m.Spaces().Len(wasm.KindGlobal)
	m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(0)})
	for i, f := range m.Funcs {
		var c wasm.Code
		step := func(by int32) { c.GlobalGet(depth).I32Const(by).Op(wasm.OpI32Add).GlobalSet(depth) }
		c.GlobalGet(depth).I32Const(limit).Op(wasm.OpI32GeU).If(wasm.Void).Op(wasm.OpUnreachable).End()
		step(+1)
		// The block takes over the function's label, so every branch out passes its end.
		c.Block(wasm.BlockType(m.AddType(wasm.FuncType{Results: m.Types[f.Type].Results})))
		d := wasm.NewDecoder(f.Code, f.Offset)
		for d.Next() {
			if op := d.Instr.Op; op == wasm.OpReturn || op == wasm.OpReturnCall || op == wasm.OpReturnCallIndirect {
				step(-1)
			}
			c.Instr(&d.Instr)
		}
		check(d.Err())
		step(-1)
		m.Funcs[i].Code = c.End().Bytes()
	}
	return m
}
