package wasm

import (
	"bytes"
	"errors"
	"fmt"
)

// The first eight bytes of a binary.
const (
	magic           = "\x00asm"
	ModuleHeader    = magic + "\x01\x00\x00\x00"
	ComponentHeader = magic + "\x0d\x00\x01\x00"
)

// IsModule reports whether b starts as a core module does.
func IsModule(b []byte) bool { return bytes.HasPrefix(b, []byte(ModuleHeader)) }

// IsComponent reports whether b starts as a component of any version does.
func IsComponent(b []byte) bool {
	return len(b) >= 8 && string(b[:4]) == magic && string(b[6:8]) == ComponentHeader[6:]
}

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunc
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElem
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// sectionOrder lists the sections as they must come in a module.
var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunc, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElem, sectionDataCount, sectionCode, sectionData,
}

// The flags that start a segment.
const (
	segmentInactive = 1 << iota
	segmentIndexed  // if active, it names its table or memory; if not, it is declarative
	segmentExprs    // its elements are expressions, and not function indices
)

// Decode reads a module and validates all of it. The result shares memory with
// b. Use [errors.As] to find a [FeatureError] or a [LimitError] in the error.
func Decode(b []byte) (*Module, error) {
	d := moduleDecoder{Reader: Reader{b: b}}
	d.header()
	d.sections()
	if d.err != nil {
		return nil, d.err
	}
	m := d.m
	if err := m.validate(d.dataCount != nil); err != nil {
		return nil, err
	}
	return &m, nil
}

type moduleDecoder struct {
	Reader
	m         Module
	funcTypes []uint32
	dataCount *uint32
	labels    []uint32
}

func (d *moduleDecoder) header() {
	switch {
	case len(d.b) > MaxModuleSize:
		d.Fail(&LimitError{What: "bytes in a module", Max: MaxModuleSize})
	case IsComponent(d.b):
		d.Failf("this is a component, not a core module")
	case !bytes.HasPrefix(d.b, []byte(magic)):
		d.Failf("not a WebAssembly binary")
	case d.Take(len(ModuleHeader)) != nil && !IsModule(d.b):
		d.Failf("unknown version of the WebAssembly binary format")
	}
}

func (d *moduleDecoder) sections() {
	allowed := sectionOrder
	for d.Len() > 0 {
		id := d.Byte()
		switch i := bytes.IndexByte(allowed, id); {
		case i >= 0:
			allowed = allowed[i+1:]
		case id == sectionTag:
			d.off(exceptions)
		case id > sectionTag:
			d.Failf("unknown section %d", id)
		case id != sectionCustom:
			d.Failf("section %d is repeated or out of order", id)
		}
		d.Sized("a section", func() { d.section(id) })
	}
	if len(d.funcTypes) != len(d.m.Funcs) {
		d.Failf("%d functions are declared, but %d have code", len(d.funcTypes), len(d.m.Funcs))
		return
	}
	for i, t := range d.funcTypes {
		d.m.Funcs[i].Type = t
	}
	if d.dataCount != nil && *d.dataCount != uint32(len(d.m.Datas)) {
		d.Failf("%d data segments are declared, but there are %d", *d.dataCount, len(d.m.Datas))
	}
}

func (d *moduleDecoder) section(id byte) {
	r, m := &d.Reader, &d.m
	switch id {
	case sectionCustom:
		if len(m.Customs) == MaxCustoms {
			r.Fail(&LimitError{What: "custom sections", Max: MaxCustoms})
		}
		name := r.Name()
		m.Customs = append(m.Customs, Custom{name, r.Take(r.Len())})
	case sectionType:
		m.Types = Vec(r, "types", MaxTypes, r.FuncType)
	case sectionImport:
		m.Imports = Vec(r, "imports", MaxImports, r.Import)
	case sectionFunc:
		d.funcTypes = Vec(r, "functions", MaxFuncs, r.U32)
	case sectionTable:
		m.Tables = Vec(r, "tables", MaxTables, d.table)
	case sectionMemory:
		switch r.Count() {
		case 0:
		case 1:
			m.Memories = []Limits{r.memoryType()}
		default:
			r.off(multiMemory)
		}
	case sectionGlobal:
		m.Globals = Vec(r, "globals", MaxGlobals, func() Global { return Global{r.globalType(), d.expr()} })
	case sectionExport:
		m.Exports = Vec(r, "exports", MaxExports, func() Export { return Export{r.Name(), r.Kind(), r.U32()} })
	case sectionStart:
		m.Start = new(r.U32())
	case sectionElem:
		m.Elems = Vec(r, "element segments", MaxElems, d.elem)
	case sectionDataCount:
		d.dataCount = new(r.U32())
	case sectionCode:
		m.CodeOffset = uint32(r.Offset())
		m.Funcs = Vec(r, "functions", MaxFuncs, d.body)
	case sectionData:
		m.Datas = Vec(r, "data segments", MaxDatas, d.data)
	}
}

func (d *moduleDecoder) table() TableType {
	if d.Peek() == 0x40 { // a table with an initial value
		d.off(functionRefs)
	}
	return d.tableType()
}

// expr reads up to the first end, since no constant instruction opens a block.
func (d *moduleDecoder) expr() Expr {
	var e Expr
	for in := new(Instr); in.Op != OpEnd && d.err == nil; {
		d.instr(in, &d.labels)
		if !in.Op.constant() {
			d.Fail(notConstant(in.Op))
		}
		e = AppendInstr(e, in)
	}
	return e
}

func (d *moduleDecoder) elem() Elem {
	e := Elem{Type: FuncRef}
	flags := d.U32()
	if flags >= 2*segmentExprs {
		d.Failf("unknown kind of element segment %d", flags)
	}
	mode := flags &^ segmentExprs
	switch mode {
	case segmentInactive:
		e.Mode = Passive
	case segmentInactive | segmentIndexed:
		e.Mode = Declarative
	case segmentIndexed:
		e.Table, e.Offset = d.U32(), d.expr()
	default:
		e.Offset = d.expr()
	}
	read := func() Ref { return Ref{OpRefFunc, d.U32()} }
	if flags&segmentExprs != 0 {
		if mode != 0 {
			e.Type = d.refType()
		}
		read = func() Ref { return d.ref(e.Type) }
	} else if mode != 0 && d.Kind() != KindFunc {
		d.Failf("an element segment can list only functions by index")
	}
	e.Init = Vec(&d.Reader, "elements in a segment", MaxElemSize, read)
	return e
}

func (d *moduleDecoder) ref(t ValType) Ref {
	var first, next Instr
	d.instr(&first, &d.labels)
	if first.Op != OpEnd {
		d.instr(&next, &d.labels)
	}
	isRef := first.Op == OpRefFunc || first.Op == OpGlobalGet || first.Op == OpRefNull && first.Type == t
	if !isRef || next.Op != OpEnd {
		d.Failf("%w: an element must be one constant %v", errMismatch, t)
	}
	return Ref{first.Op, first.Index}
}

func (d *moduleDecoder) body() (f Func) {
	d.Sized("a function", func() {
		f.Locals = Vec(&d.Reader, "locals in a function", MaxLocals, func() Locals {
			return Locals{d.U32(), d.ValType()}
		})
		f.Offset = uint32(d.Offset())
		f.Code = d.Take(d.Len())
	})
	return f
}

func (d *moduleDecoder) data() Data {
	switch flags := d.U32(); flags {
	case segmentInactive:
		return Data{Mode: Passive, Init: d.Bytes()}
	case segmentIndexed:
		if d.U32() != 0 {
			d.off(multiMemory)
		}
	case 0:
	default:
		d.Failf("unknown kind of data segment %d", flags)
	}
	return Data{Offset: d.expr(), Init: d.Bytes()}
}

var errMismatch = errors.New("type mismatch")

func notConstant(op Op) error {
	return fmt.Errorf("`%v` is not allowed in a constant expression", op)
}
