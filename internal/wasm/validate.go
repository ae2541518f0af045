package wasm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/eventloop"
)

// Resolve validates d and returns the type that it describes, given the types
// that it may index.
func (d Desc) Resolve(types []FuncType) (ExternType, error) {
	t := ExternType{Kind: d.Kind, Table: d.Table, Memory: d.Memory, Global: d.Global}
	switch d.Kind {
	case KindFunc:
		if err := checkIndex("type", d.Func, len(types)); err != nil {
			return t, err
		}
		t.Func = types[d.Func]
	case KindTable:
		return t, d.Table.Limits.check()
	case KindMemory:
		if max(d.Memory.Min, d.Memory.Max) > MaxPages {
			return t, fmt.Errorf("a memory can have at most %d pages (4 GiB)", MaxPages)
		}
		return t, d.Memory.check()
	}
	return t, nil
}

func (l Limits) check() error {
	if l.HasMax && l.Min > l.Max {
		return fmt.Errorf("the minimum size, %d, is above the maximum, %d", l.Min, l.Max)
	}
	return nil
}

func checkIndex(what string, index uint32, n int) error {
	if index >= uint32(n) {
		return fmt.Errorf("unknown %s %d", what, index)
	}
	return nil
}

// validate checks what the decoder could not: how the parts of m fit together.
func (m *Module) validate(hasDataCount bool) error {
	v := NewValidator(m)
	v.noDataCount = !hasDataCount
	for _, check := range []func() error{v.checkTypes, v.checkExports, v.checkInitializers, v.checkCode} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// checkTypes checks the type of everything in the index spaces.
func (v *Validator) checkTypes() error {
	if len(v.Memories) > 1 {
		return &FeatureError{multiMemory}
	}
	check := func(i int, d Desc) error {
		if _, err := d.Resolve(v.Types); err != nil {
			return fmt.Errorf("%v %d: %w", d.Kind, i, err)
		}
		return nil
	}
	for i, t := range v.Funcs {
		if err := check(i, Desc{Kind: KindFunc, Func: t}); err != nil {
			return err
		}
	}
	for i, t := range v.Tables {
		if err := check(i, Desc{Kind: KindTable, Table: t}); err != nil {
			return err
		}
	}
	if len(v.Memories) > 0 {
		return check(0, Desc{Kind: KindMemory, Memory: v.Memories[0]})
	}
	return nil
}

// checkExports checks the ways into the module: its exports and its start.
func (v *Validator) checkExports() error {
	seen := make(map[string]bool, len(v.m.Exports))
	for _, e := range v.m.Exports {
		if e.Index >= v.Len(e.Kind) {
			return fmt.Errorf("export %.100q: unknown %v %d", e.Name, e.Kind, e.Index)
		}
		if seen[e.Name] {
			return fmt.Errorf("two exports are named %.100q", e.Name)
		}
		seen[e.Name] = true
	}
	switch start := v.m.Start; {
	case start == nil:
	case *start >= v.Len(KindFunc):
		return fmt.Errorf("start: unknown function %d", *start)
	case !v.Func(*start).Equal(FuncType{}):
		return errors.New("the start function must have no parameters or results")
	}
	return nil
}

func (v *Validator) checkInitializers() error {
	for i, g := range v.m.Globals {
		if err := v.checkExpr(g.Init, g.Type.Type); err != nil {
			return fmt.Errorf("global %d: %w", int(v.Imported(KindGlobal))+i, err)
		}
	}
	for i, e := range v.m.Elems {
		if err := v.checkElem(e); err != nil {
			return fmt.Errorf("element segment %d: %w", i, err)
		}
	}
	for i, d := range v.m.Datas {
		if d.Mode != Active {
			continue
		}
		err := checkIndex("memory", 0, len(v.Memories))
		if err == nil {
			err = v.checkExpr(d.Offset, I32)
		}
		if err != nil {
			return fmt.Errorf("data segment %d: %w", i, err)
		}
	}
	return nil
}

func (v *Validator) checkElem(e Elem) error {
	for _, ref := range e.Init {
		t, err := v.constType(&Instr{Op: ref.Op, Index: ref.Index, Type: e.Type})
		if err != nil {
			return err
		}
		if t != e.Type {
			return mismatch(e.Type, t)
		}
	}
	if e.Mode != Active {
		return nil
	}
	if err := checkIndex("table", e.Table, len(v.Tables)); err != nil {
		return err
	}
	if want := v.Tables[e.Table].Elem; e.Type != want {
		return mismatch(want, e.Type)
	}
	return v.checkExpr(e.Offset, I32)
}

func (op Op) constant() bool {
	switch op {
	case OpI32Const, OpI64Const, OpF32Const, OpF64Const, OpV128Const,
		OpI32Add, OpI32Sub, OpI32Mul, OpI64Add, OpI64Sub, OpI64Mul,
		OpRefNull, OpRefFunc, OpGlobalGet, OpEnd:
		return true
	}
	return false
}

// checkExpr checks the types in an expression of constant instructions.
func (v *Validator) checkExpr(e Expr, want ValType) error {
	stack := make([]ValType, 0, 8)
	for d := NewDecoder(e, 0); d.Next() && d.Instr.Op != OpEnd; {
		t, err := v.constType(&d.Instr)
		if err != nil {
			return err
		}
		in := d.Instr.Op.Info().In
		rest := len(stack) - len(in)
		if rest < 0 || !slices.Equal(stack[rest:], in) {
			return fmt.Errorf("%w: `%v` needs %s", errMismatch, d.Instr.Op, typeList(in))
		}
		stack = append(stack[:rest], t)
	}
	if len(stack) != 1 {
		return fmt.Errorf("%w: expected one %v, found %d values", errMismatch, want, len(stack))
	}
	if stack[0] != want {
		return mismatch(want, stack[0])
	}
	return nil
}

// constType returns the type of the result of a constant instruction.
func (v *Validator) constType(in *Instr) (ValType, error) {
	switch in.Op {
	case OpRefNull:
		return in.Type, nil
	case OpRefFunc:
		return FuncRef, checkIndex("function", in.Index, len(v.Funcs))
	case OpGlobalGet:
		switch {
		case in.Index >= v.Len(KindGlobal):
			return 0, fmt.Errorf("unknown global %d", in.Index)
		case v.Globals[in.Index].Mutable:
			return 0, fmt.Errorf("a constant expression reads the mutable global %d", in.Index)
		case in.Index >= v.Imported(KindGlobal):
			return 0, fmt.Errorf("reading global %d, which is not imported, %w", in.Index, &FeatureError{gc})
		}
		return v.Globals[in.Index].Type, nil
	default:
		return in.Op.Info().Out[0], nil
	}
}

func (v *Validator) checkCode() error {
	var pacer eventloop.Pacer
	for i := range v.m.Funcs {
		pacer.Did(len(v.m.Funcs[i].Code), 128<<10)
		for v.Begin(i); v.Next(); {
			v.Apply()
		}
		if err := v.Err(); err != nil {
			return fmt.Errorf("function %d: %w", int(v.Imported(KindFunc))+i, err)
		}
	}
	return nil
}

func mismatch(want, got ValType) error {
	return fmt.Errorf("%w: expected %v, found %v", errMismatch, want, got)
}
