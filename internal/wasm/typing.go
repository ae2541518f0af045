package wasm

import (
	"errors"
	"fmt"
	"slices"
)

// Apply checks Instr and moves the state past it, so that a caller can see its
// results. Next does this if the caller has not.
func (v *Validator) Apply() {
	if !v.pending {
		return
	}
	v.pending = false
	in := &v.Instr
	info := &infos[in.Op]
	if info.Imm != ImmNone && !v.immediates(in, info) {
		return
	}
	if info.Dynamic {
		v.applyDynamic(in)
		return
	}
	for _, t := range slices.Backward(info.In) {
		v.pop(t)
	}
	if len(info.Out) > 0 {
		v.push(info.Out[0])
	}
}

// immediates reports whether the immediates of in are valid.
func (v *Validator) immediates(in *Instr, info *Info) bool {
	switch info.Imm {
	case ImmLocal:
		return v.has("local", in.Index, len(v.locals))
	case ImmGlobal:
		return v.has("global", in.Index, len(v.Globals))
	case ImmBlock:
		return in.Block < 0 || v.has("type", uint32(in.Block), len(v.Types))
	case ImmLabel, ImmLabels:
		return v.has("label", in.Index, len(v.frames))
	case ImmFunc:
		return v.has("function", in.Index, len(v.Funcs)) &&
			v.require(in.Op != OpRefFunc || v.declared[in.Index], "the function is in no export, global or element segment")
	case ImmTypeTable:
		return v.has("type", in.Index, len(v.Types)) && v.hasTableOf(in.Table, FuncRef)
	case ImmTable:
		return v.has("table", in.Table, len(v.Tables))
	case ImmTables:
		return v.has("table", in.Index, len(v.Tables)) && v.hasTableOf(in.Table, v.Tables[in.Index].Elem)
	case ImmElem:
		return v.has("element segment", in.Index, len(v.m.Elems))
	case ImmElemTable:
		return v.has("element segment", in.Index, len(v.m.Elems)) && v.hasTableOf(in.Table, v.m.Elems[in.Index].Type)
	case ImmData:
		return v.hasData(in.Index)
	case ImmDataMemory:
		return v.hasMemory() && v.hasData(in.Index)
	case ImmMemory, ImmMemories:
		return v.hasMemory()
	case ImmMemArg, ImmMemLane:
		return v.hasMemory() &&
			v.require(in.Align <= info.maxAlign(), "the alignment is larger than the access") &&
			(info.Imm == ImmMemArg || v.hasLane(in.Lane, info.Lanes))
	case ImmLane:
		return v.hasLane(in.Lane, info.Lanes)
	case ImmShuffle:
		return v.hasLane(slices.Max(in.Vec[:]), 32)
	default:
		return true
	}
}

func (v *Validator) require(ok bool, fault string) bool {
	if !ok {
		v.fail(errors.New(fault))
	}
	return ok
}

func (v *Validator) has(what string, index uint32, n int) bool {
	return index < uint32(n) || v.unknown(what, index)
}

func (v *Validator) unknown(what string, index uint32) bool {
	v.fail(checkIndex(what, index, 0))
	return false
}

func (v *Validator) hasMemory() bool { return v.has("memory", 0, len(v.Memories)) }

func (v *Validator) hasLane(lane, lanes uint8) bool { return v.has("lane", uint32(lane), int(lanes)) }

func (v *Validator) hasData(index uint32) bool {
	return v.require(!v.noDataCount, "the module has no data count section") &&
		v.has("data segment", index, len(v.m.Datas))
}

func (v *Validator) hasTableOf(table uint32, want ValType) bool {
	if v.has("table", table, len(v.Tables)) && v.Tables[table].Elem != want {
		v.fail(mismatch(want, v.Tables[table].Elem))
	}
	return v.r.err == nil
}

func (v *Validator) applyDynamic(in *Instr) {
	switch in.Op {
	case OpLocalGet:
		v.push(v.locals[in.Index])
	case OpLocalSet:
		v.pop(v.locals[in.Index])
	case OpLocalTee:
		v.pop(v.locals[in.Index])
		v.push(v.locals[in.Index])
	case OpGlobalGet:
		v.push(v.Globals[in.Index].Type)
	case OpGlobalSet:
		v.require(v.Globals[in.Index].Mutable, "the global is immutable")
		v.pop(v.Globals[in.Index].Type)

	case OpDrop:
		v.popAny(Unknown)
	case OpSelect:
		v.pop(I32)
		second := v.popAny(Unknown)
		t := max(v.popAny(second), second) // the known one, if either is
		v.require(!t.IsRef(), "a select of references must state their type")
		v.push(t)
	case OpSelectTyped:
		v.pop(I32)
		v.pop(in.Type)
		v.pop(in.Type)
		v.push(in.Type)

	case OpRefNull:
		v.push(in.Type)
	case OpRefIsNull:
		t := v.popAny(Unknown)
		v.require(t == Unknown || t.IsRef(), "the operand is not a reference")
		v.push(I32)
	case OpTableGet:
		v.pop(I32)
		v.push(v.Tables[in.Table].Elem)
	case OpTableSet:
		v.pop(v.Tables[in.Table].Elem)
		v.pop(I32)
	case OpTableGrow:
		v.pop(I32)
		v.pop(v.Tables[in.Table].Elem)
		v.push(I32)
	case OpTableFill:
		v.pop(I32)
		v.pop(v.Tables[in.Table].Elem)
		v.pop(I32)

	default:
		v.applyControl(in)
	}
}

func (v *Validator) applyControl(in *Instr) {
	switch in.Op {
	case OpUnreachable:
		v.diverge()
	case OpBlock, OpLoop, OpIf:
		if in.Op == OpIf {
			v.pop(I32)
		}
		params := in.Block.FuncType(v.Types).Params
		v.popAll(params)
		v.floor = len(v.stack)
		v.frames = append(v.frames, frame{op: in.Op, block: int32(in.Block), height: int32(v.floor), dead: !v.Reachable()})
		v.pushAll(params)
	case OpElse:
		f := v.finishArm()
		v.require(f.Op == OpIf, "there is no open `if`")
		v.top().op, v.top().polymorphic = OpElse, false
		v.pushAll(f.Type.Params)
	case OpEnd:
		f := v.finishArm()
		v.require(f.Op != OpIf || slices.Equal(f.Type.Params, f.Type.Results), "an `if` with results needs an `else`")
		if v.frames = v.frames[:len(v.frames)-1]; len(v.frames) > 0 {
			v.floor = int(v.top().height)
		}
		v.pushAll(f.Type.Results)

	case OpBr:
		v.popAll(v.Frame(in.Index).Label())
		v.diverge()
	case OpBrIf:
		v.pop(I32)
		types := v.Frame(in.Index).Label()
		v.popAll(types)
		v.pushAll(types)
	case OpBrTable:
		v.brTable(in)
	case OpReturn:
		v.popAll(v.results())
		v.diverge()

	case OpCall:
		v.call(v.Func(in.Index))
	case OpCallIndirect:
		v.pop(I32)
		v.call(v.Types[in.Index])
	case OpReturnCall:
		v.tailCall(v.Func(in.Index))
	case OpReturnCallIndirect:
		v.pop(I32)
		v.tailCall(v.Types[in.Index])
	}
}

func (v *Validator) results() []ValType { return v.Types[v.frames[0].block].Results }

// diverge follows an instruction that never falls through.
func (v *Validator) diverge() {
	v.stack = v.stack[:v.floor]
	v.top().polymorphic = true
}

// finishArm takes the results of the innermost frame, and returns that frame.
func (v *Validator) finishArm() Frame {
	f := v.Frame(0)
	v.popAll(f.Type.Results)
	if extra := len(v.stack) - v.floor; extra > 0 {
		v.fail(fmt.Errorf("%w: %d values are left over", errMismatch, extra))
	}
	return f
}

func (v *Validator) brTable(in *Instr) {
	v.pop(I32)
	otherwise := v.Frame(in.Index).Label()
	for _, label := range in.Labels {
		if !v.has("label", label, len(v.frames)) {
			return
		}
		types := v.Frame(label).Label()
		if !v.require(len(types) == len(otherwise), "the labels take different numbers of values") || !v.spend(len(types)) {
			return
		}
		for i, t := range types {
			v.expect(len(types)-1-i, t)
		}
	}
	v.popAll(otherwise)
	v.diverge()
}

func (v *Validator) call(t FuncType) {
	v.popAll(t.Params)
	v.pushAll(t.Results)
}

func (v *Validator) tailCall(t FuncType) {
	if v.spend(len(t.Results)) {
		v.require(slices.Equal(t.Results, v.results()), "the callee's results differ from the caller's")
	}
	v.popAll(t.Params)
	v.diverge()
}
