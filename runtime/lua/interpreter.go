package lua

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// shipped is built from the folder glue by .ci/lua.
//
//go:embed lua.wasm
var shipped []byte

// An interpreter is a build of Lua and the glue.
type interpreter struct {
	binary []byte
	digest [sha256.Size]byte
	module *wasm.Module
	// shared is the address of the structure of that name, in glue/boot.h.
	shared uint32
	funcs  [len(funcNames)]wasm.Extern
}

// The functions that an interpreter exports. Each is also its own place among a program's entries.
const (
	funcReserve = iota
	funcOpen
	funcRun
	funcSurvey
	funcRehearse
	funcRealloc
	funcCallExport
	funcDestroy
)

var funcNames = [...]string{"reserve", "open", "run", "survey", "rehearse", "cabi_realloc", "call_export", "destroy"}

// funcParams counts their parameters. Every parameter is an i32, and so is each one's result.
var funcParams = [len(funcNames)]int{funcReserve: 2, funcRealloc: 4, funcCallExport: 1, funcDestroy: 1}

var decodeShipped = sync.OnceValues(func() (*interpreter, error) { return decode(shipped) })

// interpreterFor returns the shipped interpreter, or else one that a snapshot or a recording has carried.
func interpreterFor(binary []byte) (*interpreter, error) {
	if len(binary) == 0 || bytes.Equal(binary, shipped) {
		return decodeShipped()
	}
	in, err := decode(binary)
	if err != nil {
		return nil, fmt.Errorf("was stored with an interpreter that cannot be used: %w", err)
	}
	return in, nil
}

// decode takes a module that may be a stranger's, and checks all that linking relies on.
func decode(binary []byte) (*interpreter, error) {
	m, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	in, spaces := &interpreter{binary: binary, digest: sha256.Sum256(binary), module: m}, m.Spaces()
	if len(m.Imports) != 2 || m.Imports[0].Kind != wasm.KindMemory || m.Imports[0].Memory.HasMax ||
		m.Imports[1].Kind != wasm.KindFunc || !spaces.Func(0).Equal(words(2, 0)) {
		return nil, errors.New("it does not import just a memory and call_import")
	}
	find := func(name string, kind wasm.ExternKind) (uint32, bool) {
		i := slices.IndexFunc(m.Exports, func(e wasm.Export) bool { return e.Name == name && e.Kind == kind && e.Index >= spaces.Imported(kind) })
		if i < 0 {
			return 0, false
		}
		return m.Exports[i].Index, true
	}
	for n, name := range funcNames {
		index, ok := find(name, wasm.KindFunc)
		if in.funcs[n] = (wasm.Extern{Kind: wasm.KindFunc, Unit: unitInterpreter, Index: index}); !ok || !spaces.Func(index).Equal(words(funcParams[n], 1)) || slices.Contains(in.funcs[:n], in.funcs[n]) {
			return nil, fmt.Errorf("it does not export the function %s", name)
		}
	}
	global, ok := find("shared", wasm.KindGlobal)
	if !ok {
		return nil, errors.New("it does not export the address of shared")
	}
	address := wasm.NewDecoder(m.Globals[global].Init, 0)
	address.Next()
	in.shared = uint32(address.Instr.Bits)
	return in, nil
}

// words returns the type of a function that takes and gives only i32s.
func words(params, results int) wasm.FuncType {
	return wasm.FuncType{Params: slices.Repeat([]wasm.ValType{wasm.I32}, params), Results: slices.Repeat([]wasm.ValType{wasm.I32}, results)}
}
