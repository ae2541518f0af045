package wasm

import (
	"fmt"
	"slices"
)

// A Validator steps through the bodies of a module's functions, tracking the
// operand stack and the open blocks:
//
//	v := NewValidator(m)
//	for v.Begin(i); v.Next(); {
//		// v.Instr is about to run; v.Operand(0) is on top of the stack.
//	}
//	err := v.Err()
//
// What it shows is the state before Instr, until [Validator.Apply] is called.
// The rest of the module must be valid.
type Validator struct {
	*Spaces
	// Instr is the instruction that Next last read. Do not change it.
	Instr Instr

	m           *Module
	declared    []bool // the functions that ref.func may name
	noDataCount bool
	allowance   int64 // see ValuesAllowance
	spent       int64
	last        int // the function that Begin last started

	r       Reader
	labels  []uint32
	pending bool // Instr is not yet applied
	locals  []ValType
	stack   []ValType
	frames  []frame
	floor   int // the height of the innermost frame
}

// A frame is kept small, since two bytes of code open one.
type frame struct {
	block  int32 // a BlockType
	height int32
	op     Op
	// polymorphic is set after an instruction that never falls through, and dead
	// if the frame was opened after one.
	polymorphic, dead bool
}

// A Frame is an open block, or the body of the function.
type Frame struct {
	// Op is OpBlock, OpLoop, OpIf or OpElse. The body is an OpBlock.
	Op Op
	// Type is the type of the block. The body's has no Params.
	Type FuncType
	// Height is the number of operands beneath the block's own.
	Height int
}

// Label returns the types that a branch to the frame carries.
func (f Frame) Label() []ValType {
	if f.Op == OpLoop {
		return f.Type.Params
	}
	return f.Type.Results
}

// NewValidator returns a Validator of m's functions.
func NewValidator(m *Module) *Validator {
	v := &Validator{Spaces: m.Spaces(), m: m, allowance: ValuesAllowance}
	for _, f := range m.Funcs {
		v.allowance += ValuesPerByte * int64(len(f.Code))
	}
	v.declared = make([]bool, len(v.Funcs))
	declare := func(isFunc bool, index uint32) {
		if isFunc && index < v.Len(KindFunc) {
			v.declared[index] = true
		}
	}
	for _, e := range m.Exports {
		declare(e.Kind == KindFunc, e.Index)
	}
	for _, e := range m.Elems {
		for _, ref := range e.Init {
			declare(ref.Op == OpRefFunc, ref.Index)
		}
	}
	for _, g := range m.Globals {
		if d := NewDecoder(g.Init, 0); d.Next() {
			declare(d.Instr.Op == OpRefFunc, d.Instr.Index)
		}
	}
	return v
}

// Begin starts on m.Funcs[i]. Functions may be visited in any order, and again.
func (v *Validator) Begin(i int) {
	if i <= v.last {
		v.spent = 0 // the allowance is for one pass over the module
	}
	v.last = i
	f := &v.m.Funcs[i]
	v.r = Reader{b: f.Code, base: int(f.Offset)}
	v.Instr, v.pending = Instr{Offset: f.Offset}, false
	v.stack, v.floor = v.stack[:0], 0
	v.frames = append(v.frames[:0], frame{op: OpBlock, block: int32(f.Type)})

	v.locals = append(v.locals[:0], v.Types[f.Type].Params...)
	for _, run := range f.Locals {
		if uint64(len(v.locals))+uint64(run.Count) > MaxLocals {
			v.r.Fail(&LimitError{What: "locals in a function", Max: MaxLocals})
			return
		}
		for range run.Count {
			v.locals = append(v.locals, run.Type)
		}
	}
	v.spend(len(v.locals))
}

// Next applies the last instruction and reads another. It returns false after
// the function's final end, or on an error.
func (v *Validator) Next() bool {
	v.Apply()
	if len(v.frames) == 0 {
		if v.r.Len() > 0 {
			v.r.Failf("there is code after the end of the function")
		}
		return false
	}
	v.r.instr(&v.Instr, &v.labels)
	v.pending = v.r.err == nil
	return v.pending
}

// Err returns the error that stopped Next, if any.
func (v *Validator) Err() error { return v.r.err }

// Locals returns the types of the parameters and locals, until the next Begin.
func (v *Validator) Locals() []ValType { return v.locals }

// Stack returns the types of all the operands, with the top one last. It is
// good until the next instruction is applied.
func (v *Validator) Stack() []ValType { return v.stack }

// Height returns the number of operands, in all blocks.
func (v *Validator) Height() int { return len(v.stack) }

// Operand returns the type of the operand that is n below the top. It can be
// [Unknown] only in unreachable code.
func (v *Validator) Operand(n int) ValType {
	if i := len(v.stack) - 1 - n; i >= v.floor {
		return v.stack[i]
	}
	return Unknown
}

// Depth returns the number of open frames. The body is one of them.
func (v *Validator) Depth() int { return len(v.frames) }

// Frame returns the frame that a branch to label would reach.
func (v *Validator) Frame(label uint32) Frame {
	i := len(v.frames) - 1 - int(label)
	f := v.frames[i]
	t := BlockType(f.block).FuncType(v.Types)
	if i == 0 {
		t.Params = nil
	}
	return Frame{f.op, t, int(f.height)}
}

// Reachable reports whether control can fall into Instr, as far as validation
// tells: it cannot after a br, br_table, return, tail call or unreachable, up to
// and including the else or end of that block.
func (v *Validator) Reachable() bool {
	if len(v.frames) == 0 {
		return false
	}
	f := v.top()
	return !f.polymorphic && !f.dead
}

func (v *Validator) top() *frame { return &v.frames[len(v.frames)-1] }

func (v *Validator) fail(err error) {
	if v.r.err == nil && err != nil {
		v.r.failAt(int(v.Instr.Offset), fmt.Errorf("`%v`: %w", v.Instr.Op, err))
	}
}

// spend counts n values against the module's allowance, and reports whether
// validation should go on.
func (v *Validator) spend(n int) bool {
	if v.spent += int64(n); v.spent > v.allowance {
		v.r.Fail(&LimitError{What: "locals, arguments and results for the size of the code", Max: uint64(v.allowance)})
	}
	return v.r.err == nil
}

func (v *Validator) push(t ValType) { v.stack = append(v.stack, t) }

// pop takes an operand of type want, or of any type if want is Unknown.
func (v *Validator) pop(want ValType) {
	if n := len(v.stack) - 1; n >= v.floor && v.stack[n] == want {
		v.stack = v.stack[:n]
	} else {
		v.popAny(want)
	}
}

func (v *Validator) popAny(want ValType) ValType {
	got := v.expect(0, want)
	v.stack = v.stack[:max(len(v.stack)-1, v.floor)]
	return got
}

// expect checks the operand that is n below the top, and returns its type.
func (v *Validator) expect(n int, want ValType) ValType {
	got := v.Operand(n)
	switch {
	case v.r.err != nil:
	case len(v.stack)-n <= v.floor && !v.top().polymorphic:
		v.fail(fmt.Errorf("%w: an operand is missing", errMismatch))
	case got != want && got != Unknown && want != Unknown:
		v.fail(mismatch(want, got))
	}
	return got
}

func (v *Validator) pushAll(types []ValType) {
	if v.spend(len(types)) {
		v.stack = append(v.stack, types...)
	}
}

func (v *Validator) popAll(types []ValType) {
	if v.spend(len(types)) {
		for _, t := range slices.Backward(types) {
			v.pop(t)
		}
	}
}
