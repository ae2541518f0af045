package wasm

import "encoding/binary"

// AppendU32 appends v as an unsigned LEB128 number.
func AppendU32(b []byte, v uint32) []byte { return binary.AppendUvarint(b, uint64(v)) }

// AppendS64 appends v as a signed LEB128 number. It serves every signed width.
func AppendS64(b []byte, v int64) []byte {
	for ; v < -0x40 || v >= 0x40; v >>= 7 {
		b = append(b, byte(v)|0x80)
	}
	return append(b, byte(v)&0x7f)
}

// AppendBytes appends a vector of bytes.
func AppendBytes(b, v []byte) []byte { return append(AppendU32(b, uint32(len(v))), v...) }

// AppendName appends a string.
func AppendName(b []byte, s string) []byte { return append(AppendU32(b, uint32(len(s))), s...) }

// AppendVec appends the length of v and then each of its elements.
func AppendVec[T any](b []byte, v []T, appendOne func([]byte, T) []byte) []byte {
	b = AppendU32(b, uint32(len(v)))
	for _, x := range v {
		b = appendOne(b, x)
	}
	return b
}

// AppendSection appends a section of a module or a component.
func AppendSection(b []byte, id byte, contents []byte) []byte {
	return AppendBytes(append(b, id), contents)
}

// AppendCustom appends a custom section of a module or a component.
func AppendCustom(b []byte, c Custom) []byte {
	return AppendSection(b, sectionCustom, append(AppendName(nil, c.Name), c.Data...))
}

// AppendFuncType appends an entry of a type section.
func AppendFuncType(b []byte, t FuncType) []byte {
	b = AppendVec(append(b, funcTypeForm), t.Params, appendValType)
	return AppendVec(b, t.Results, appendValType)
}

// AppendImport appends an import.
func AppendImport(b []byte, imp Import) []byte {
	return AppendDesc(AppendName(AppendName(b, imp.Module), imp.Name), imp.Desc)
}

// AppendDesc appends an import descriptor.
func AppendDesc(b []byte, d Desc) []byte {
	b = append(b, byte(d.Kind))
	switch d.Kind {
	case KindFunc:
		return AppendU32(b, d.Func)
	case KindTable:
		return appendTableType(b, d.Table)
	case KindMemory:
		return appendLimits(b, d.Memory)
	default:
		return appendGlobalType(b, d.Global)
	}
}

func appendValType(b []byte, t ValType) []byte { return append(b, byte(t)) }

func appendLimits(b []byte, l Limits) []byte {
	if l.HasMax {
		return AppendU32(AppendU32(append(b, 1), l.Min), l.Max)
	}
	return AppendU32(append(b, 0), l.Min)
}

func appendTableType(b []byte, t TableType) []byte {
	return appendLimits(append(b, byte(t.Elem)), t.Limits)
}

func appendGlobalType(b []byte, t GlobalType) []byte {
	if t.Mutable {
		return append(b, byte(t.Type), 1)
	}
	return append(b, byte(t.Type), 0)
}
