package meter

import (
	"slices"
	"strconv"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// HostModule is the name of the module that supplies [Plan.Services].
const HostModule = "host"

// A Service is a function that the engine supplies to metered code.
type Service struct {
	Name string
	Kind ServiceKind
	Type wasm.FuncType
}

// A ServiceKind says what a [Service] does.
type ServiceKind uint8

// The kinds of services.
const (
	// CallHost runs any host function of one shape. It takes the arguments' slots,
	// the fuel and the function's index, and gives the results' slots and the fuel.
	// The fuel that it takes may be negative, and the fuel that it gives too.
	CallHost ServiceKind = iota
	// Refuel takes the fuel, which is negative, and gives more or stops the call.
	Refuel
	// GrowMemory stands for memory.grow, so that the cap needs nothing of the engine. It
	// also takes an index into [Plan.Memories].
	GrowMemory
	// GrowTable takes a count of elements and an index into [Plan.Tables], just
	// before that table.grow runs. It stops the call if that would pass a cap.
	GrowTable
	// Bulk does a memory.copy or memory.fill of more than [BulkChunk] bytes. It takes
	// their three operands, an index into [Plan.Memories], and 1 for a fill.
	Bulk
	// Trace takes a unit and one of its functions, in the high and low halves of a
	// word, or else [Leaving], and then the fuel.
	Trace
)

// BulkChunk is the most that one instruction moves under [Options.Yield].
const BulkChunk = 1 << 20

var (
	refuelService     = Service{Kind: Refuel, Type: wasm.FuncType{Params: i64s(1), Results: i64s(1)}}
	growMemoryService = Service{Kind: GrowMemory, Type: wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.I32}, Results: []wasm.ValType{wasm.I32}}}
	growTableService  = Service{Kind: GrowTable, Type: wasm.FuncType{Params: []wasm.ValType{wasm.I32, wasm.I32}}}
	bulkService       = Service{Kind: Bulk, Type: wasm.FuncType{Params: slices.Repeat([]wasm.ValType{wasm.I32}, 5)}}

	yieldServices = []Service{refuelService, bulkService}
)

func hostService(t wasm.FuncType) Service {
	return Service{Kind: CallHost, Type: wasm.FuncType{
		Params:  append(slots(t.Params), wasm.I64, wasm.I64),
		Results: append(slots(t.Results), wasm.I64),
	}}
}

func (s Service) key() string { return string(wasm.AppendFuncType([]byte{byte(s.Kind)}, s.Type)) }

// importService imports a service, unless the group has already.
func (g *group) importService(s Service) {
	key := s.key()
	if _, ok := g.serviceFuncs[key]; ok {
		return
	}
	index, ok := g.services[key]
	if !ok {
		index = len(g.plan.Services)
		g.services[key], s.Name = index, strconv.Itoa(index)
		g.plan.Services = append(g.plan.Services, s)
	}
	g.serviceFuncs[key] = g.addImport(HostModule, g.plan.Services[index].Name, wasm.Desc{Kind: wasm.KindFunc, Func: g.addType(s.Type)})
}

// service returns the function that imports a service.
func (g *group) service(s Service) uint32 { return g.serviceFuncs[s.key()] }

// addStub adds a function that stands for a host function, wherever that cannot be
// called in line.
func (g *group) addStub(x wasm.Extern) {
	t := g.hosts[x.Index]
	g.indices[x] = g.addFunc(t)
	a := newAssembler(len(t.Params))
	fuel := a.declare(wasm.I64, 1)
	a.GlobalGet(g.fuel).LocalSet(fuel)
	a.callHost(g, x.Index, firstLocals(len(t.Params)), fuel)
	a.End()
	g.setCode(g.indices[x], a, funcSites{})
}

// callHost calls a host function whose arguments and fuel are in locals.
func (a *assembler) callHost(g *group, host uint32, args []uint32, fuel uint32) {
	shortcut, ok := g.shortcuts[host]
	if !ok {
		a.callService(g, host, args, fuel)
		return
	}
	for _, arg := range args {
		a.LocalGet(arg)
	}
	a.LocalGet(fuel).Call(shortcut).LocalTee(fuel).GlobalSet(g.fuel)
}

// callService is [assembler.callHost] with no shortcut.
func (a *assembler) callService(g *group, host uint32, args []uint32, fuel uint32) {
	t := g.hosts[host]
	a.toSlots(t.Params, args)
	a.LocalGet(fuel).I64Const(int64(host)).Call(g.service(hostService(t))).LocalTee(fuel).GlobalSet(g.fuel)
	a.fromSlots(t.Results, a.spill(slots(t.Results)))
}
