package compute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// hostFunctions are what a module may import from "nexus", in the order of the graph's hosts.
var hostFunctions = []string{kbRead: "kb_read", narrativeQuery: "narrative_query"}

const (
	kbRead = iota
	narrativeQuery
)

// The entries of a module's program.
const (
	allocEntry = iota
	computeEntry
	initEntry
)

var (
	allocType = wasm.FuncType{Params: []wasm.ValType{wasm.I32}, Results: []wasm.ValType{wasm.I32}}
	// exchangeType takes a pointer and a length, then a pointer and a capacity.
	exchangeType = wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.I32, wasm.I32, wasm.I32}, Results: []wasm.ValType{wasm.I64}}

	theMemory = wasm.Extern{Kind: wasm.KindMemory}
)

// link holds a module to the ABI and to its manifest, and returns its graph and entries.
func link(m *Manifest, binary []byte) (*wasm.Graph, []wasm.Extern, error) {
	if wasm.IsComponent(binary) {
		return nil, nil, errors.New("it is a component, but a compute module is a core module")
	}
	module, err := wasm.Decode(binary)
	if err != nil {
		return nil, nil, err
	}
	unit, spaces := wasm.Unit{Module: module}, module.Spaces()
	for i, imp := range module.Imports {
		name := text.Quote(imp.Module + "::" + imp.Name)
		switch index := slices.Index(hostFunctions, imp.Name); {
		case imp.Module != "nexus" || index < 0 || imp.Kind != wasm.KindFunc:
			return nil, nil, fmt.Errorf("it imports %s, but the host has only the functions `nexus::kb_read` and `nexus::narrative_query`", name)
		case !slices.Contains(m.HostFunctions, imp.Name):
			return nil, nil, fmt.Errorf("it imports %s, which `host_functions` in its manifest does not list", name)
		case !spaces.Func(uint32(i)).Equal(exchangeType):
			return nil, nil, fmt.Errorf("it imports %s as %v, but that is %v", name, spaces.Func(uint32(i)), exchangeType)
		default:
			unit.Imports = append(unit.Imports, wasm.Extern{Kind: wasm.KindFunc, Unit: wasm.Host, Index: uint32(index)})
		}
	}
	if _, ok := findExport(module, "memory", wasm.KindMemory); !ok {
		return nil, nil, errors.New("it exports no memory named `memory`")
	}

	names, types := []string{"alloc", m.ComputeExport}, []wasm.FuncType{allocType, exchangeType, initEntry: {}}
	if m.InitExport != "" {
		names = append(names, m.InitExport)
	}
	var entries []wasm.Extern
	for i, name := range names {
		switch index, ok := findExport(module, name, wasm.KindFunc); {
		case !ok || index < spaces.Imported(wasm.KindFunc):
			return nil, nil, fmt.Errorf("it exports no function of its own named %s", text.Quote(name))
		case !spaces.Func(index).Equal(types[i]):
			return nil, nil, fmt.Errorf("its export %s is %v, but must be %v", text.Quote(name), spaces.Func(index), types[i])
		default:
			entries = append(entries, wasm.Extern{Kind: wasm.KindFunc, Index: index})
		}
	}
	return &wasm.Graph{Units: []wasm.Unit{unit}, Hosts: []wasm.FuncType{exchangeType, exchangeType}}, entries, nil
}

func findExport(m *wasm.Module, name string, kind wasm.ExternKind) (index uint32, ok bool) {
	for _, e := range m.Exports {
		if e.Name == name && e.Kind == kind {
			return e.Index, true
		}
	}
	return 0, false
}
