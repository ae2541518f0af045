package wasm_test

import (
	"math"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestMatches(t *testing.T) {
	memory := func(l wasm.Limits) wasm.ExternType { return wasm.ExternType{Kind: wasm.KindMemory, Memory: l} }
	table := func(elem wasm.ValType, size uint32) wasm.ExternType {
		return wasm.ExternType{Kind: wasm.KindTable, Table: wasm.TableType{Elem: elem, Limits: wasm.Limits{Min: size}}}
	}
	// Each group runs from the narrowest type to the widest.
	groups := [][]wasm.ExternType{
		{memory(wasm.Limits{Min: 2, Max: 2, HasMax: true}), memory(wasm.Limits{Min: 2, Max: 3, HasMax: true}), memory(wasm.Limits{Min: 2}), memory(wasm.Limits{})},
		{table(wasm.FuncRef, 2), table(wasm.FuncRef, 1)},
		{table(wasm.ExternRef, 1)},
		{{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32}}},
		{{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I32, Mutable: true}}},
		{{Func: wasm.FuncType{Params: []wasm.ValType{wasm.I32}}}},
		{{Func: wasm.FuncType{Results: []wasm.ValType{wasm.I32}}}},
	}
	for g := range groups {
		for h := range groups {
			for i, have := range groups[g] {
				for j, want := range groups[h] {
					if got := have.Matches(want); got != (g == h && i <= j) {
						t.Errorf("%v matches %v: %v", have, want, got)
					}
				}
			}
		}
	}
}

func TestSpaces(t *testing.T) {
	s := sample().Spaces()
	for _, c := range []struct {
		kind     wasm.ExternKind
		index    uint32
		want     string
		imported int
	}{
		{wasm.KindFunc, 0, "function (i32) -> (i32)", 1},
		{wasm.KindFunc, 1, "function () -> ()", -1},
		{wasm.KindTable, 0, "table 0 funcref", 2},
		{wasm.KindTable, 1, "table 2 externref", -1},
		{wasm.KindMemory, 0, "memory 1 2", -1},
		{wasm.KindGlobal, 0, "global externref", 0},
		{wasm.KindGlobal, 1, "global (mut i64)", -1},
	} {
		if got := s.Type(c.kind, c.index).String(); got != c.want {
			t.Errorf("%v %d is %s, want %s", c.kind, c.index, got, c.want)
		}
		if i, ok := s.Import(c.kind, c.index); ok != (c.imported >= 0) || ok && i != c.imported {
			t.Errorf("%v %d is import %d (%v), want %d", c.kind, c.index, i, ok, c.imported)
		}
	}
}

func TestSignedNumbers(t *testing.T) {
	for shift := range 64 {
		for _, v := range []int64{1 << shift, 1<<shift - 1, -1 << shift, -1<<shift - 1} {
			b := wasm.AppendS64(nil, v)
			if r := wasm.NewReader(b); r.S64() != v || r.Err() != nil || r.Len() != 0 {
				t.Errorf("%d does not survive as %x", v, b)
			}
			r := wasm.NewReader(b)
			if r.S32(); (r.Err() == nil) != (math.MinInt32 <= v && v <= math.MaxInt32) {
				t.Errorf("%d as 32 bits: %v", v, r.Err())
			}
		}
	}
}
