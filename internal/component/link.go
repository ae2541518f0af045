package component

import (
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A body is a valid component as a program: instantiating the component runs
// its steps in order, and each gives one value. Validation has shown that every
// slot and name that a step uses is there and of the right sort.
type body struct {
	steps   []located
	exports table[def]
}

// A slot is the index of a step in its body.
type slot int32

const noSlot slot = -1

type step interface {
	run(f *frame) value
}

type located struct {
	step
	offset int
}

// A value is what a definition comes to in one instance. Its sort says which
// fields are set. Only resources matter among types.
type value struct {
	extern   wasm.Extern      // a core function, table, memory or global
	module   *module          // a core module, or the module of unit extern.Unit
	exports  *table[value]    // a component instance, or a core one without a module
	fn       *Func            // a function
	resource *schema.Resource // a resource type
	body     *body            // a component
	outer    *frame           // the instance in which that component was defined
}

// A linker builds a plan by instantiating components without running them.
type linker struct {
	*budget
	plan *Plan
}

// A frame is a component instance.
type frame struct {
	*linker
	instance  int // in plan.Instances
	depth     int
	outer     *frame
	args      *table[value]
	values    []value
	resources map[*resource]*schema.Resource
	types     converter
}

// link instantiates the outermost component, whose type is sig.
func link(b *budget, root *body, sig *signature) *Plan {
	l := &linker{b, &Plan{
		Exports:   map[*schema.Func]*Func{},
		Resources: map[*schema.Resource]Resource{},
	}}
	f := l.newFrame(nil, nil)
	for _, r := range sig.given {
		f.resources[r] = l.newResource(Resource{Instance: -1})
	}
	w := newWorldBuilder(f.types)
	l.plan.World = &schema.World{}
	l.plan.World.Imports, f.args = w.side(inward, &sig.imports)
	var declared *table[value]
	actual := f.run(root)
	l.plan.World.Exports, declared = w.side(outward, &sig.exports)
	l.implement(declared, actual)
	return l.plan
}

// implement records which function is behind each of the world's exports.
func (l *linker) implement(declared, actual *table[value]) {
	for name, want := range declared.all() {
		have, _ := actual.get(l.budget, name)
		switch {
		case want.exports != nil:
			l.implement(want.exports, have.exports)
		case want.fn == nil:
		case have.fn.Import != nil:
			l.refuse(featureReexports)
		default:
			// The world's type is the same, but has the names for messages.
			l.plan.Exports[want.fn.Type] = &Func{Type: want.fn.Type, Core: have.fn.Core, Options: have.fn.Options}
		}
	}
}

func (l *linker) newFrame(parent, outer *frame) *frame {
	l.spend(8 * costObject)
	l.limit(len(l.plan.Instances)+1, MaxInstances, "component instances")
	f := &frame{linker: l, instance: len(l.plan.Instances), depth: 1, outer: outer, resources: map[*resource]*schema.Resource{}}
	f.types = newConverter(l.budget, f.concrete)
	instance := Instance{Parent: -1}
	if parent != nil {
		instance.Parent, f.depth = parent.instance, parent.depth+1
		l.limit(f.depth, MaxNesting, "levels of nested instances")
	}
	l.plan.Instances = append(l.plan.Instances, instance)
	return f
}

func (l *linker) newResource(implementation Resource) *schema.Resource {
	l.spend(costObject)
	r := &schema.Resource{}
	l.plan.Resources[r] = implementation
	return r
}

// run runs a component's body, and returns its exports.
func (f *frame) run(b *body) *table[value] {
	f.spend(costEntry * len(b.steps))
	f.values = make([]value, len(b.steps))
	for i, st := range b.steps {
		f.offset = st.offset
		f.values[i] = st.run(f)
	}
	f.plan.Instances[f.instance].End = len(f.plan.Instances)
	return f.gather(&b.exports)
}

func (f *frame) value(item def) value {
	switch {
	case item.isResource():
		return value{resource: f.concrete(item.typ.resource)}
	case item.sort == sortType:
		return value{}
	}
	return f.values[item.slot]
}

func (f *frame) gather(items *table[def]) *table[value] {
	f.spend(costObject)
	return new(mapTable(f.budget, items, f.value))
}

// concrete returns what r is in this instance. It may belong to an enclosing
// component, since the type of a captured component can mention those.
func (f *frame) concrete(r *resource) *schema.Resource {
	for in := f; in != nil; in = in.outer {
		f.spend(1)
		if concrete, ok := in.resources[r]; ok {
			return concrete
		}
	}
	f.fail(ruleVisibility, "a type mentions a resource that no instance in reach provides")
	return nil
}

// bind learns from v what the resources in its type e are.
func (f *frame) bind(e entity, v value) {
	f.spend(1)
	switch {
	case e.isResource():
		f.spend(costEntry)
		f.resources[e.typ.resource] = v.resource
		if v.resource.Name == "" {
			v.resource.Name = e.typ.name
		}
	case e.sort == sortInstance && e.typ.resources:
		for name, export := range e.typ.signature.exports.all() {
			f.bind(export, f.export(v, name))
		}
	}
}

// export returns an export of a core or component instance.
func (f *frame) export(instance value, name string) value {
	if instance.exports != nil {
		v, _ := instance.exports.get(f.budget, name)
		return v
	}
	unit := instance.extern.Unit
	export, _ := instance.module.exports.get(f.budget, name)
	if export.imported >= 0 {
		return value{extern: f.plan.Graph.Units[unit].Imports[export.imported]}
	}
	return value{extern: wasm.Extern{Kind: export.Kind, Unit: unit, Index: export.Index}}
}

func (f *frame) options(opts options) Options {
	extern := func(item *def) *wasm.Extern {
		if item == nil {
			return nil
		}
		return new(f.values[item.slot].extern)
	}
	return Options{
		Instance:   f.instance,
		Encoding:   opts.encoding,
		Memory:     extern(opts.memory),
		Realloc:    extern(opts.realloc),
		PostReturn: extern(opts.postReturn),
	}
}
