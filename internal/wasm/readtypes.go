package wasm

const funcTypeForm = 0x60

// ValType reads the type of a value.
func (r *Reader) ValType() ValType {
	const refNull, ref = 0x63, 0x64
	switch b := r.Byte(); {
	case ValType(b).valid():
		return ValType(b)
	case b != ref && b != refNull:
		r.refuse(heapFeature(b), "value type", b)
	case heapFeature(r.Peek()) != "":
		r.off(heapFeature(r.Peek()))
	default:
		r.off(functionRefs)
	}
	return Unknown
}

func (r *Reader) refType() ValType {
	t := r.ValType()
	if !t.IsRef() {
		r.Failf("expected a reference type, found %v", t)
	}
	return t
}

// heapType reads the immediate of ref.null.
func (r *Reader) heapType() ValType {
	switch b := r.Peek(); {
	case ValType(b).IsRef():
		return ValType(r.Byte())
	case r.S33() >= 0:
		r.off(functionRefs)
	default:
		r.refuse(heapFeature(b), "heap type", b)
	}
	return Unknown
}

func (r *Reader) blockType() BlockType {
	switch b := r.Peek(); {
	case b == 0x40:
		r.pos++
		return Void
	case b&0xc0 == 0x40: // a negative number of one byte
		return BlockOf(r.ValType())
	}
	index := r.S33()
	if index < 0 {
		r.Failf("malformed block type")
	}
	return BlockType(index)
}

// FuncType reads an entry of a type section, from its leading 0x60.
func (r *Reader) FuncType() FuncType {
	if form := r.Byte(); form != funcTypeForm {
		r.refuse(typeFormFeature(form), "form of type", form)
	}
	return FuncType{
		Params:  Vec(r, "parameters", MaxParams, r.ValType),
		Results: Vec(r, "results", MaxResults, r.ValType),
	}
}

func (r *Reader) limits(kind ExternKind) Limits {
	flags := r.Byte()
	if flags > 1 {
		r.refuse(limitsFeature(kind, flags), "flags of limits", flags)
	}
	l := Limits{Min: r.U32(), HasMax: flags == 1}
	if l.HasMax {
		l.Max = r.U32()
	}
	return l
}

func (r *Reader) memoryType() Limits { return r.limits(KindMemory) }

func (r *Reader) tableType() TableType { return TableType{r.refType(), r.limits(KindTable)} }

func (r *Reader) globalType() GlobalType {
	t, flags := r.ValType(), r.Byte()
	switch {
	case flags > 3:
		r.Failf("unknown mutability 0x%02x", flags)
	case flags > 1:
		r.off(sharedEverything)
	}
	return GlobalType{t, flags == 1}
}

// Kind reads the kind of an import or export.
func (r *Reader) Kind() ExternKind {
	b := r.Byte()
	if b >= numKinds {
		r.refuse(kindFeature(b), "kind of import or export", b)
		return 0
	}
	return ExternKind(b)
}

// Desc reads an import descriptor. [Desc.Resolve] validates it.
func (r *Reader) Desc() Desc {
	d := Desc{Kind: r.Kind()}
	switch d.Kind {
	case KindFunc:
		d.Func = r.U32()
	case KindTable:
		d.Table = r.tableType()
	case KindMemory:
		d.Memory = r.memoryType()
	case KindGlobal:
		d.Global = r.globalType()
	}
	return d
}

// Import reads an import: two names and a descriptor.
func (r *Reader) Import() Import { return Import{r.Name(), r.Name(), r.Desc()} }
