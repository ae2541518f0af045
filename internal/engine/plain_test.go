package engine_test

// The plain meter is the rules written as simply as they can be, with no regard
// for speed. It shares no code with the tuned one, and it enforces nothing: it
// counts what a run uses, from which follows what any limit would have done.

import (
	"regexp"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The counters, which are i64 globals exported under these names.
var plainCounters = []string{"fuel", "depth", "deepest", "elements"}

type plainMeter struct {
	wasm.Code
	spaces                         *wasm.Spaces
	fuel, depth, deepest, elements uint32
	scratch                        map[wasm.ValType]uint32
}

// plainRewrite returns m with counters, and with its start function exported as
// "start".
func plainRewrite(m wasm.Module) *wasm.Module {
	spaces := m.Spaces()
	first := spaces.Len(wasm.KindGlobal)
	m.Types, m.Funcs, m.Globals, m.Exports = slices.Clone(m.Types), slices.Clone(m.Funcs), slices.Clone(m.Globals), slices.Clone(m.Exports)
	for i, name := range plainCounters {
		m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: wasm.I64, Mutable: true}, Init: wasm.ConstI64(0)})
		m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: wasm.KindGlobal, Index: first + uint32(i)})
	}
	if m.Start != nil {
		m.Exports = append(m.Exports, wasm.Export{Name: "start", Index: *m.Start})
	}
	for i := range m.Funcs {
		f := &m.Funcs[i]
		p := plainMeter{spaces: spaces, fuel: first, depth: first + 1, deepest: first + 2, elements: first + 3}
		p.addScratch(f, m.Types[f.Type])

		p.add(p.fuel, 1)
		p.add(p.depth, 1)
		p.GlobalGet(p.depth).GlobalGet(p.deepest).Op(wasm.OpI64GtS)
		p.If(wasm.Void).GlobalGet(p.depth).GlobalSet(p.deepest).End()
		// The body becomes a block, so that a branch out of it lands before the
		// depth is counted down.
		p.Block(wasm.BlockType(m.AddType(wasm.FuncType{Results: m.Types[f.Type].Results})))
		for d := wasm.NewDecoder(f.Code, 0); d.Next(); {
			p.rewrite(d.Instr)
		}
		p.add(p.depth, -1)
		f.Code = p.End().Bytes()
	}
	m.Start = new(spaces.Len(wasm.KindFunc))
	m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(wasm.FuncType{}), Code: dropActiveSegments(&m)})
	return &m
}

// dropActiveSegments returns code to do what instantiation should, and wazero's
// does not.
func dropActiveSegments(m *wasm.Module) []byte {
	var c wasm.Code
	for i, d := range m.Datas {
		if d.Mode == wasm.Active {
			c.Index(wasm.OpDataDrop, uint32(i))
		}
	}
	for i, e := range m.Elems {
		if e.Mode == wasm.Active {
			c.Index(wasm.OpElemDrop, uint32(i))
		}
	}
	return c.End().Bytes()
}

func (p *plainMeter) addScratch(f *wasm.Func, t wasm.FuncType) {
	next := uint32(len(t.Params))
	for _, run := range f.Locals {
		next += run.Count
	}
	f.Locals = slices.Clone(f.Locals)
	p.scratch = map[wasm.ValType]uint32{}
	for i, t := range []wasm.ValType{wasm.I32, wasm.F32, wasm.F64, wasm.V128} {
		p.scratch[t] = next + uint32(i)
		f.Locals = append(f.Locals, wasm.Locals{Count: 1, Type: t})
	}
}

func (p *plainMeter) add(counter uint32, n int64) {
	p.GlobalGet(counter).I64Const(n).Op(wasm.OpI64Add).GlobalSet(counter)
}

func (p *plainMeter) rewrite(in wasm.Instr) {
	switch in.Op {
	case wasm.OpNop, wasm.OpDrop, wasm.OpBlock, wasm.OpLoop, wasm.OpUnreachable, wasm.OpReturn, wasm.OpElse, wasm.OpEnd:
	case wasm.OpMemoryCopy, wasm.OpMemoryFill, wasm.OpMemoryInit, wasm.OpTableCopy, wasm.OpTableFill, wasm.OpTableInit, wasm.OpTableGrow:
		n := p.scratch[wasm.I32]
		p.LocalTee(n).LocalGet(n).Op(wasm.OpI64ExtendI32U).GlobalGet(p.fuel).Op(wasm.OpI64Add).GlobalSet(p.fuel)
		p.add(p.fuel, 1)
	default:
		p.add(p.fuel, 1)
	}

	switch in.Op {
	case wasm.OpReturn:
		p.add(p.depth, -1)
		p.Instr(&in)
	case wasm.OpReturnCall:
		p.add(p.depth, -1)
		p.Call(in.Index).Op(wasm.OpReturn)
	case wasm.OpReturnCallIndirect:
		p.add(p.depth, -1)
		p.CallIndirect(in.Index, in.Table).Op(wasm.OpReturn)
	case wasm.OpTableGrow:
		p.Instr(&in).I64Const(0)
		for i, t := range p.spaces.Tables {
			p.Table(wasm.OpTableSize, uint32(i)).I32Const(int32(t.Limits.Min)).Op(wasm.OpI32Sub, wasm.OpI64ExtendI32U, wasm.OpI64Add)
		}
		p.GlobalSet(p.elements) // how many the tables have gained
	default:
		p.Instr(&in)
		if shape := plainArithmetic[in.Op]; shape != "" {
			p.canonicalize(shape)
		}
	}
}

// plainArithmetic has the shape of the result of each arithmetic instruction.
var plainArithmetic = func() (shapes [wasm.NumOps]string) {
	arithmetic := regexp.MustCompile(`^(f\w+)\.(add|sub|mul|div|sqrt|min|max|ceil|floor|trunc|nearest|demote_\w+|promote_\w+)$`)
	for op := range wasm.Ops() {
		if match := arithmetic.FindStringSubmatch(op.String()); match != nil {
			shapes[op] = match[1]
		}
	}
	return shapes
}()

// canonicalize replaces each lane on top of the stack that differs from itself.
func (p *plainMeter) canonicalize(shape string) {
	const nan32, nan64 = 0x7fc00000, 0x7ff8000000000000
	switch shape {
	case "f32":
		x := p.scratch[wasm.F32]
		p.LocalTee(x).F32Const(nan32).LocalGet(x).LocalGet(x).Op(wasm.OpF32Eq, wasm.OpSelect)
	case "f64":
		x := p.scratch[wasm.F64]
		p.LocalTee(x).F64Const(nan64).LocalGet(x).LocalGet(x).Op(wasm.OpF64Eq, wasm.OpSelect)
	case "f32x4":
		x := p.scratch[wasm.V128]
		p.LocalTee(x).I32Const(nan32).Op(wasm.OpI32x4Splat).LocalGet(x).LocalGet(x).Op(wasm.OpF32x4Eq, wasm.OpV128Bitselect)
	case "f64x2":
		x := p.scratch[wasm.V128]
		p.LocalTee(x).I64Const(nan64).Op(wasm.OpI64x2Splat).LocalGet(x).LocalGet(x).Op(wasm.OpF64x2Eq, wasm.OpV128Bitselect)
	}
}
