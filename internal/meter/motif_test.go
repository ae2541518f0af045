package meter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// A weight has so much to spare in ordinary code that a missing term would not show. A
// motif is a few statements repeated many times among more live values than there are
// registers, so that whatever it spills, it spills every time.

// The locals of a motif: that many of each type, all live from start to end.
const motifLocals = 20

var motifTypes = []wasm.ValType{wasm.I32, wasm.I64, wasm.F64, wasm.V128}

// motifOps are those with operands and results of the motif's types.
var motifOps = slices.DeleteFunc(slices.Collect(wasm.Ops()), func(op wasm.Op) bool {
	info := op.Info()
	return info.Dynamic || len(info.In) == 0 || len(info.Out) != 1 || info.Imm != wasm.ImmNone ||
		slices.Contains(info.In, wasm.F32) || info.Out[0] == wasm.F32
})

// A motif writes random statements.
type motif struct {
	*rand.Rand
	*wasm.Code
	// depth counts the open blocks, beyond the function and the one around the motif.
	depth uint32
}

func (m motif) local(t wasm.ValType) uint32 {
	return uint32(slices.Index(motifTypes, t)*motifLocals + m.IntN(motifLocals))
}

func (m motif) get(t wasm.ValType) *wasm.Code { return m.LocalGet(m.local(t)) }

// value pushes an integer that is in a local, loaded, or computed.
func (m motif) value() {
	switch m.get(wasm.I32); m.IntN(5) {
	case 0:
		m.Mem(wasm.OpI32Load, m.Uint32N(64))
	case 1:
		m.I32Const(3).Op(wasm.OpI32Add)
	case 2:
		m.value()
		m.Op(wasm.OpI32Sub)
	}
}

func (m motif) label() uint32 { return m.Uint32N(m.depth + 2) }

// nested writes the statements of a block that has just opened.
func (m motif) nested() {
	if m.depth++; m.depth < 3 {
		for range 1 + m.IntN(2) {
			m.statement()
		}
	}
}

func (m motif) statement() {
	switch m.IntN(20) {
	case 0, 1:
		m.value()
		m.get(wasm.I64).Mem(wasm.OpI64Store, m.Uint32N(64))
	case 2:
		m.value()
		m.Op(wasm.OpDrop)
	case 3, 10, 11: // this takes registers, and makes no value
		for range m.IntN(motifLocals) {
			m.get(wasm.I64).GlobalSet(1)
		}
	case 4:
		m.Call(1)
	case 5:
		for range 5 {
			m.value()
		}
		if m.IntN(2) == 0 {
			m.Call(0)
		} else {
			m.get(wasm.I32).CallIndirect(0, 0)
		}
	case 6:
		m.value()
		m.If(wasm.Void)
		if m.nested(); m.IntN(2) == 0 {
			m.Else()
			m.nested()
		}
		m.End()
	case 7:
		m.Loop(wasm.Void)
		m.nested()
		m.get(wasm.I32).BrIf(0).End()
	case 8, 12:
		m.value()
		m.BrIf(m.label())
	case 13:
		m.Block(wasm.Void)
		m.nested()
		m.End()
	case 14:
		m.Block(wasm.Void)
		m.get(wasm.I32).BrTable([]uint32{0}, 1+m.label()).End()
	case 16:
		m.value()
		m.LocalSet(m.local(wasm.I32))
	case 15: // a NaN that must be made canonical
		m.get(wasm.I32)
		m.get(wasm.F64).Op(wasm.OpF64Sqrt).Mem(wasm.OpF64Store, 0)
	case 9:
		m.get(wasm.I32).I32Const(0)
		m.get(wasm.I32).Op(wasm.OpMemoryFill)
	default:
		op := motifOps[m.IntN(len(motifOps))]
		for _, t := range op.Info().In {
			m.get(t)
		}
		if t := op.Info().Out[0]; m.IntN(2) == 0 {
			m.Op(op).LocalSet(m.local(t))
		} else {
			m.Op(op).GlobalSet(uint32(slices.Index(motifTypes, t)))
		}
	}
}

func randomMotif(seed uint64) *wasm.Graph {
	m := motif{Rand: rand.New(rand.NewPCG(seed, 0)), Code: code()}
	for range 1 + m.IntN(5) {
		m.statement()
	}
	return repeatMotif(m.Code, 60, []wasm.Op{wasm.OpBlock, wasm.OpLoop}[m.IntN(2)])
}

// repeatMotif returns a module whose last function repeats a motif, within a block or loop.
func repeatMotif(m *wasm.Code, repeats int, within wasm.Op) *wasm.Graph {
	c, imported := code(), wasm.FuncType{Params: slices.Repeat([]wasm.ValType{wasm.I32}, 5)}
	var params []wasm.ValType
	var globals []wasm.Global
	for _, t := range motifTypes {
		params = append(params, slices.Repeat([]wasm.ValType{t}, motifLocals)...)
		globals = append(globals, wasm.Global{Type: wasm.GlobalType{Type: t, Mutable: true}, Init: wasm.ConstZero(t)})
	}
	c.Instr(&wasm.Instr{Op: within, Block: wasm.Void})
	c.Raw(slices.Repeat(m.Bytes(), repeats)).Call(1).End()
	for i := range params {
		c.LocalGet(uint32(i)).GlobalSet(uint32(i / motifLocals))
	}
	module := must.Get(wasm.Decode((&wasm.Module{
		Types:    []wasm.FuncType{imported, {}, {Params: params}},
		Imports:  []wasm.Import{{}},
		Funcs:    []wasm.Func{{Type: 1, Code: code().End().Bytes()}, {Type: 2, Code: c.End().Bytes()}},
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef}},
		Memories: []wasm.Limits{{Min: 1}},
		Globals:  globals,
	}).Encode()))
	return hosted(module)
}

func TestWeightsBoundRepeatedSpills(t *testing.T) {
	weighSeeds(t, 30, 400, randomMotif)
}

// Each of these spills the fuel in one place, which random motifs seldom find.
func TestWeightsBoundKnownSpills(t *testing.T) {
	crowd := func(c *wasm.Code) *wasm.Code {
		for i := range uint32(motifLocals) {
			c.LocalGet(motifLocals + i).GlobalSet(1)
		}
		return c
	}
	differs := func(c *wasm.Code, local uint32) *wasm.Code { return c.LocalGet(local).LocalGet(19).Op(wasm.OpI32Sub) }
	for name, m := range map[string]*wasm.Code{
		"fuel flushed before a table": code().Block(wasm.Void).LocalGet(7).BrTable([]uint32{0}, 1).End(),
		"fuel flushed before a call":  crowd(code().LocalGet(17).BrIf(0).Call(1)),
		"fuel displaced on an edge":   code().LocalGet(73).Op(wasm.OpI64x2Bitmask).LocalSet(19).LocalGet(12).BrIf(0),
		"fuel merged":                 differs(differs(code(), 0).If(wasm.Void), 6).BrIf(0).End(),
	} {
		t.Run(name, func(t *testing.T) { t.Log(tightest(weighAll(t, repeatMotif(m, 100, wasm.OpBlock)))) })
	}
}
