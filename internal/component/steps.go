package component

import "github.com/pfx-mod/pfx/internal/wasm"

// takeArgument is an import.
type takeArgument struct {
	name string
	entity
}

func (s takeArgument) run(f *frame) value {
	v, _ := f.args.get(f.budget, s.name)
	f.bind(s.entity, v)
	return v
}

// ascribe is an export whose given type may hide which resources it has.
type ascribe struct {
	item def
	as   entity
}

func (s ascribe) run(f *frame) value {
	f.bind(s.as, f.value(s.item))
	return value{}
}

// project is an alias of an instance's export.
type project struct {
	instance slot
	name     string
}

func (s project) run(f *frame) value { return f.export(f.values[s.instance], s.name) }

// capture is an outer alias of a module or component.
type capture struct {
	count int
	slot  slot
}

func (s capture) run(f *frame) value {
	f.spend(s.count / 8)
	for range s.count {
		f = f.outer
	}
	return f.values[s.slot]
}

// bundle is a core or component instance made of inline exports.
type bundle struct{ exports table[def] }

func (s *bundle) run(f *frame) value { return value{exports: f.gather(&s.exports)} }

type defineModule struct{ module *module }

func (s defineModule) run(*frame) value { return value{module: s.module} }

type defineComponent struct{ body *body }

func (s defineComponent) run(f *frame) value { return value{body: s.body, outer: f} }

type defineResource struct {
	resource   *resource
	destructor slot
}

func (s defineResource) run(f *frame) value {
	implementation := Resource{Instance: f.instance}
	if s.destructor != noSlot {
		implementation.Destructor = new(f.values[s.destructor].extern)
	}
	f.resources[s.resource] = f.newResource(implementation)
	return value{}
}

type instantiate struct {
	component slot
	args      table[def]
	instance  entity
}

func (s *instantiate) run(f *frame) value {
	component := f.values[s.component]
	child := f.newFrame(f, component.outer)
	child.args = f.gather(&s.args)
	v := value{exports: child.run(component.body)}
	f.bind(s.instance, v)
	return v
}

type instantiateModule struct {
	module slot
	args   table[def]
}

func (s *instantiateModule) run(f *frame) value {
	m, graph := f.values[s.module].module, &f.plan.Graph
	f.limit(len(graph.Units)+1, MaxInstances, "core instances")
	f.spend(costObject + len(m.Imports))
	unit := wasm.Unit{Module: m.Module, Imports: make([]wasm.Extern, len(m.Imports))}
	for i, imp := range m.Imports {
		arg, _ := s.args.get(f.budget, imp.Module)
		unit.Imports[i] = f.export(f.values[arg.slot], imp.Name).extern
	}
	graph.Units = append(graph.Units, unit)
	f.plan.Owners = append(f.plan.Owners, f.instance)
	return value{module: m, extern: wasm.Extern{Unit: len(graph.Units) - 1}}
}

type lift struct {
	core slot
	opts options
	typ  *typ
}

func (s *lift) run(f *frame) value {
	f.spend(2 * costObject)
	return value{fn: &Func{Type: f.types.function("", s.typ), Core: f.values[s.core].extern, Options: f.options(s.opts)}}
}

type builtin struct {
	op       Op
	typ      wasm.FuncType
	opts     options
	callee   slot      // for Lower
	resource *resource // for the others
}

func (s *builtin) run(f *frame) value {
	f.limit(len(f.plan.Builtins)+1, MaxBuiltins, "lowered functions and resource built-ins")
	f.spend(4 * costObject)
	b := Builtin{Op: s.op, Options: f.options(s.opts)}
	if s.op == Lower {
		b.Func = f.values[s.callee].fn
	} else {
		b.Resource = f.concrete(s.resource)
	}
	f.plan.Builtins = append(f.plan.Builtins, b)
	f.plan.Graph.Hosts = append(f.plan.Graph.Hosts, s.typ)
	return value{extern: wasm.Extern{Kind: wasm.KindFunc, Unit: wasm.Host, Index: uint32(len(f.plan.Builtins) - 1)}}
}
