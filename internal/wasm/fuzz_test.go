package wasm_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// canonical returns m with every instruction encoded afresh.
func canonical(m wasm.Module) *wasm.Module {
	m.Funcs = slices.Clone(m.Funcs)
	for i, f := range m.Funcs {
		var c wasm.Code
		for d := wasm.NewDecoder(f.Code, f.Offset); d.Next(); {
			c.Instr(&d.Instr)
		}
		m.Funcs[i].Code = c.Bytes()
	}
	return &m
}

func checkRoundTrip(t *testing.T, m *wasm.Module) {
	t.Helper()
	first := canonical(*m).Encode()
	again, err := wasm.Decode(first)
	if err != nil {
		t.Fatalf("the module is invalid once encoded: %v", err)
	}
	if !bytes.Equal(first, canonical(*again).Encode()) {
		t.Fatal("the encoding changed on a second trip")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample().Encode())
	all, _ := everyInstruction()
	for funcs := range slices.Chunk(all.Funcs, 40) {
		some := *all
		some.Funcs = funcs
		f.Add(some.Encode())
	}
	control := sample()
	control.Funcs[1].Code = new(wasm.Code).LocalGet(0).Loop(1).LocalGet(0).If(1).LocalGet(0).BrIf(1).
		Else().LocalGet(0).BrTable([]uint32{0, 1}, 2).Op(wasm.OpSelect).End().
		GlobalGet(0).Op(wasm.OpRefIsNull).CallIndirect(1, 0).End().End().Bytes()
	f.Add(control.Encode())

	features := api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst
	rt := wazero.NewRuntimeWithConfig(f.Context(), wazero.NewRuntimeConfig().WithCoreFeatures(features))
	f.Cleanup(func() { rt.Close(f.Context()) })

	f.Fuzz(func(t *testing.T, b []byte) {
		m, err := wasm.Decode(b)
		if err != nil {
			return
		}
		m.FuncNames()
		checkRoundTrip(t, m)

		// wazero refuses some valid modules for their custom sections, for padded
		// opcodes, or for an import from a module with an empty name.
		m.Customs = nil
		for i := range m.Imports {
			m.Imports[i].Module = "m"
		}
		compiled, err := rt.CompileModule(t.Context(), canonical(*m).Encode())
		if err != nil {
			t.Fatalf("wazero refuses a valid module: %v", err)
		}
		compiled.Close(t.Context())
	})
}
