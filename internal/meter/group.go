package meter

import (
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A group is the units that become one module.
type group struct {
	*program
	index   int
	members []*unit
	// isolated is set for a unit that is linked to others but cannot join them, since
	// they use more than one memory and wazero allows a module only one.
	isolated bool

	out wasm.Module
	// sites has the sites of each function of out.
	sites []funcSites
	// imported counts the imports of each kind, which come first in its space.
	imported    [wasm.KindGlobal + 1]uint32
	typeIndices map[string]uint32
	// indices gives the index in out of each function, table and mutable global.
	indices  map[wasm.Extern]uint32
	exported map[string]bool
	// serviceFuncs gives the function that imports each service, by its key.
	serviceFuncs      map[string]uint32
	fuel, stack, note uint32 // globals
	// shortcuts gives the function that stands before a host function, if one does.
	shortcuts map[uint32]uint32
	// refs is a table of the functions that code takes references to, and refSlots
	// says where each is. wazero keeps 32 bytes every time that ref.func runs.
	refs     uint32
	refSlots map[wasm.Extern]uint32
	// state gathers that of the unit which is being defined.
	state []Export
}

// formGroups puts every unit in a group. Groups are ordered by their first units.
func (p *program) formGroups() {
	// Union-find gives the connected components of the import graph.
	parent := make([]int, len(p.units))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for i, u := range p.units {
		parent[i] = i
		for _, x := range u.imports {
			if x.Unit != wasm.Host {
				parent[root(x.Unit)] = root(i)
			}
		}
	}
	memories := make([]int, len(p.units))
	for _, m := range p.plan.Memories {
		memories[root(m.Extern.Unit)]++
	}
	groups := map[int]*group{}
	for i, u := range p.units {
		key := root(i)
		isolated := memories[key] > 1
		if main := root(p.primary.index); memories[key] == 0 && memories[main] <= 1 {
			key = main // one instance fewer to start
		}
		if u.group = groups[key]; u.group == nil || isolated {
			u.group = p.addGroup()
			u.group.isolated, groups[key] = isolated, u.group
		}
		u.group.members = append(u.group.members, u)
	}
}

func (p *program) addGroup() *group {
	g := &group{
		program:      p,
		index:        len(p.groups),
		typeIndices:  map[string]uint32{},
		indices:      map[wasm.Extern]uint32{},
		exported:     map[string]bool{},
		serviceFuncs: map[string]uint32{},
		refSlots:     map[wasm.Extern]uint32{},
	}
	p.groups = append(p.groups, g)
	return g
}

func (g *group) name() string { return groupName(g.index) }

func groupName(index int) string { return "g" + strconv.Itoa(index) }

// addType returns the index of a type, and adds it if it is new.
func (g *group) addType(t wasm.FuncType) uint32 {
	key := string(wasm.AppendFuncType(nil, t))
	index, ok := g.typeIndices[key]
	if !ok {
		index = uint32(len(g.out.Types))
		g.typeIndices[key] = index
		g.out.Types = append(g.out.Types, t)
	}
	return index
}

// addImport returns the index of a new import. Nothing may be defined yet.
func (g *group) addImport(module, name string, d wasm.Desc) uint32 {
	g.out.Imports = append(g.out.Imports, wasm.Import{Module: module, Name: name, Desc: d})
	g.imported[d.Kind]++
	return g.imported[d.Kind] - 1
}

// importFrom imports what an earlier group has at an index.
func (g *group) importFrom(owner *group, index uint32, d wasm.Desc) uint32 {
	return g.addImport(owner.name(), owner.export(d.Kind, index).Name, d)
}

// addFunc returns the index of a new function, which has no code yet.
func (g *group) addFunc(t wasm.FuncType) uint32 {
	g.out.Funcs = append(g.out.Funcs, wasm.Func{Type: g.addType(t)})
	g.sites = append(g.sites, funcSites{})
	return g.imported[wasm.KindFunc] + uint32(len(g.out.Funcs)) - 1
}

// setCode completes a function. Different functions may be set concurrently.
func (g *group) setCode(index uint32, a *assembler, sites funcSites) {
	index -= g.imported[wasm.KindFunc]
	g.out.Funcs[index].Locals, g.out.Funcs[index].Code = a.finish()
	g.sites[index] = sites
}

func (g *group) addTable(t wasm.TableType) uint32 {
	g.out.Tables = append(g.out.Tables, t)
	return g.imported[wasm.KindTable] + uint32(len(g.out.Tables)) - 1
}

// addGlobal returns the index of a new mutable global.
func (g *group) addGlobal(t wasm.ValType, init wasm.Instr) uint32 {
	g.out.Globals = append(g.out.Globals, wasm.Global{
		Type: wasm.GlobalType{Type: t, Mutable: true},
		Init: new(wasm.Code).Instr(&init).End().Bytes(),
	})
	return g.imported[wasm.KindGlobal] + uint32(len(g.out.Globals)) - 1
}

// addNamedGlobal returns the index of a new mutable i64 global, which it exports.
func (g *group) addNamedGlobal(name string) uint32 {
	index := g.addGlobal(wasm.I64, i64(0))
	g.out.Exports = append(g.out.Exports, wasm.Export{Name: name, Kind: wasm.KindGlobal, Index: index})
	return index
}

// export exports something under a name made from its index.
func (g *group) export(kind wasm.ExternKind, index uint32) Export {
	name := exportName(kind, index)
	if !g.exported[name] {
		g.exported[name] = true
		g.out.Exports = append(g.out.Exports, wasm.Export{Name: name, Kind: kind, Index: index})
	}
	return Export{g.index, name}
}

func exportName(kind wasm.ExternKind, index uint32) string {
	return kind.String() + strconv.FormatUint(uint64(index), 10)
}

func (g *group) encode() *Group {
	g.out.Customs = lineTable(g.name())
	return &Group{Name: g.name(), Binary: g.out.Encode(), Places: newPlaces(g.out.Funcs, g.sites)}
}
