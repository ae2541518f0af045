package wasm

import "slices"

// Encode returns m in the binary format, with its custom sections last. It does
// not validate, and it copies [Func.Code] as it is.
func (m *Module) Encode() []byte {
	b := []byte(ModuleHeader)
	b = appendVecSection(b, sectionType, m.Types, AppendFuncType)
	b = appendVecSection(b, sectionImport, m.Imports, AppendImport)
	b = appendVecSection(b, sectionFunc, m.Funcs, func(b []byte, f Func) []byte { return AppendU32(b, f.Type) })
	b = appendVecSection(b, sectionTable, m.Tables, appendTableType)
	b = appendVecSection(b, sectionMemory, m.Memories, appendLimits)
	b = appendVecSection(b, sectionGlobal, m.Globals, appendGlobal)
	b = appendVecSection(b, sectionExport, m.Exports, appendExport)
	if m.Start != nil {
		b = AppendSection(b, sectionStart, AppendU32(nil, *m.Start))
	}
	b = appendVecSection(b, sectionElem, m.Elems, appendElem)
	if len(m.Datas) > 0 {
		b = AppendSection(b, sectionDataCount, AppendU32(nil, uint32(len(m.Datas))))
	}
	b = appendVecSection(b, sectionCode, m.Funcs, appendBody)
	b = appendVecSection(b, sectionData, m.Datas, appendData)
	for _, c := range m.Customs {
		b = AppendCustom(b, c)
	}
	return b
}

func appendVecSection[T any](b []byte, id byte, v []T, appendOne func([]byte, T) []byte) []byte {
	if len(v) == 0 {
		return b
	}
	return AppendSection(b, id, AppendVec(nil, v, appendOne))
}

func appendGlobal(b []byte, g Global) []byte { return append(appendGlobalType(b, g.Type), g.Init...) }

func appendExport(b []byte, e Export) []byte {
	return AppendU32(append(AppendName(b, e.Name), byte(e.Kind)), e.Index)
}

func appendElem(b []byte, e Elem) []byte {
	var mode byte
	switch {
	case e.Mode == Passive:
		mode = segmentInactive
	case e.Mode == Declarative:
		mode = segmentInactive | segmentIndexed
	case e.Table != 0 || e.Type != FuncRef:
		mode = segmentIndexed
	}
	flags, kind := mode, byte(KindFunc)
	appendRef := func(b []byte, r Ref) []byte { return AppendU32(b, r.Index) }
	if e.Type != FuncRef || slices.ContainsFunc(e.Init, func(r Ref) bool { return r.Op != OpRefFunc }) {
		flags, kind = mode|segmentExprs, byte(e.Type)
		appendRef = func(b []byte, r Ref) []byte {
			return append(AppendInstr(b, &Instr{Op: r.Op, Index: r.Index, Type: e.Type}), byte(OpEnd))
		}
	}
	b = append(b, flags)
	if mode == segmentIndexed {
		b = AppendU32(b, e.Table)
	}
	if e.Mode == Active {
		b = append(b, e.Offset...)
	}
	if mode != 0 {
		b = append(b, kind)
	}
	return AppendVec(b, e.Init, appendRef)
}

func appendBody(b []byte, f Func) []byte {
	locals := AppendVec(nil, f.Locals, func(b []byte, l Locals) []byte {
		return append(AppendU32(b, l.Count), byte(l.Type))
	})
	b = AppendU32(b, uint32(len(locals)+len(f.Code)))
	return append(append(b, locals...), f.Code...)
}

func appendData(b []byte, d Data) []byte {
	if d.Mode == Active {
		return AppendBytes(append(append(b, 0), d.Offset...), d.Init)
	}
	return AppendBytes(append(b, segmentInactive), d.Init)
}
