package canon

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/meter"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Program is a component that has been checked against an API and compiled.
// It is immutable, and starts any number of instances.
type Program struct {
	api  schema.World
	plan *component.Plan
	code *engine.Program

	exports  []*function // in the API's order; nil where absent
	builtins []builtin   // in the order of plan.Builtins
	// resources has an entry for each of the plan's resources, and each of the
	// API's that the component has.
	resources map[*schema.Resource]binding
	numbered  []*resource // those that can have handles, in the component's own order

	// routed is whether any of its imports is queued or a table.
	routed    bool
	shortcuts []meter.Shortcut
	tables    []*schema.Func // that have shortcuts, in their order

	entries []wasm.Extern
	entryOf map[wasm.Extern]coreFunc
	params  map[*schema.Func]*schema.Type
}

// A function is one end of a call: a lifted function, or a lowered one.
type function struct {
	member
	params *schema.Type // the tuple of the parameters

	component.Options
	core, realloc, postReturn coreFunc

	// adapter is set if the API's types have grown since the mod's, which are then the ones above.
	adapter *adapter
}

// api returns the function as the game has it.
func (f *function) api() *function {
	if f.adapter != nil {
		return f.adapter.api
	}
	return f
}

// A coreFunc is a core function that Go calls. A positive one is an entry of
// the compiled code, a negative one a built-in, each counted from one, and zero
// is none.
type coreFunc int

// A builtin is a core function that Go supplies.
type builtin struct {
	op       component.Op
	instance int
	res      *resource // for all but Lower
	lowered  *function // for Lower
	callee   *function // for Lower, unless it calls the game
	route    annotation.Route
	// A queued call's arguments take so many words, which hold their bytes if they are spilled to memory.
	words   int
	spilled bool
}

// A resource is a resource type as it is at run time.
type resource struct {
	name       string
	instance   int // that implements it, or -1 for the game
	destructor coreFunc
	api        apiResource // if the game implements it
	number     uint32      // its Slot.Resource
}

// A binding says what a *schema.Resource stands for.
type binding struct {
	*resource
	// held is whether the game holds it by a checked [Handle], as it does the
	// resources that the API exports, and not by its bare representation.
	held  bool
	iface *schema.Interface // that exports it, if held
}

// Terms say how a component may differ from an API.
type Terms struct {
	// MadeFor is the version of the API that the mod was made for. It may lack the exports
	// that came later, and is adapted to the types that have grown since.
	MadeFor string
	// Waived is how many of the API's leading exported interfaces the component need not
	// have. A library for other mods has all of the game's waived, and none of its own.
	Waived int
	// Entries are compiled first, and in that order, whether or not the API calls them. So
	// an interpreter's code is the same whichever exports its script has.
	Entries []wasm.Extern
}

// offered returns as much of some exported interfaces as a component has, by name.
func offered(exports []*schema.Interface, mod *schema.World) (some []*schema.Interface) {
	for _, i := range exports {
		if have := schema.FindInterface(mod.Exports, i.Name); have != nil {
			part := *i
			if part.Funcs = slices.DeleteFunc(slices.Clone(i.Funcs), func(f *schema.Func) bool { return have.Func(f.Name) == nil }); len(part.Funcs) > 0 {
				some = append(some, &part)
			}
		}
	}
	return some
}

// Link checks a component against api. Its error is a [*Mismatch].
//
// The API's exported functions are numbered in order, through all its
// interfaces; generated code calls them by those numbers.
func Link(plan *component.Plan, api schema.World, terms Terms) (*Program, error) {
	asked := api
	asked.Exports = slices.Concat(offered(api.Exports[:terms.Waived], plan.World), api.Exports[terms.Waived:])
	m, err := matchWorlds(&asked, plan.World, terms.MadeFor)
	if err != nil {
		return nil, err
	}
	p := &Program{
		api:       asked,
		plan:      plan,
		resources: map[*schema.Resource]binding{},
		entryOf:   map[wasm.Extern]coreFunc{},
		params:    map[*schema.Func]*schema.Type{},
	}
	for _, f := range terms.Entries {
		p.entry(&f)
	}
	p.linkResources(m)
	r := newGrower(&m.types.Comparer)
	for _, i := range api.Exports {
		for _, f := range i.Funcs {
			var fn *function
			if own := m.exports[f]; own != nil {
				fn = p.lifted(member{i, f}, plan.Exports[own])
				fn = p.adapt(fn, own, r, functype.IsFilter(f))
			}
			p.exports = append(p.exports, fn)
		}
	}
	for _, b := range plan.Builtins {
		p.builtins = append(p.builtins, p.linkBuiltin(m, r, b))
	}
	p.linkRoutes()
	if r.err != nil {
		return nil, &Mismatch{Type: true, Text: "cannot be adapted to a type that has grown, since " + r.err.Error()}
	}
	p.entryOf, p.params = nil, nil
	return p, nil
}

// Compile meters and compiles the program, which can then start. digest identifies
// its graph: see [engine.Engine.Load].
func (p *Program) Compile(ctx context.Context, e *engine.Engine, digest [sha256.Size]byte, o engine.Options) (err error) {
	o.Shortcuts = p.shortcuts
	p.code, err = e.Load(ctx, digest, &p.plan.Graph, p.entries, o)
	return err
}

// Code returns what was compiled.
func (p *Program) Code() *engine.Program { return p.code }

// Close frees the compiled code, once the instances that use it are closed.
func (p *Program) Close() { p.code.Close() }

// Has reports whether the component has the API's export of that number.
func (p *Program) Has(export int) bool {
	return uint(export) < uint(len(p.exports)) && p.exports[export] != nil
}

// Graph returns the component's core instances.
func (p *Program) Graph() *wasm.Graph { return &p.plan.Graph }

func (p *Program) linkResources(m *match) {
	for _, i := range m.mod.Imports {
		for _, def := range i.Types {
			api, ok := m.imported[def.Resource]
			if !ok {
				continue
			}
			if p.resources[api.res].resource == nil {
				p.resources[api.res] = binding{resource: &resource{name: api.res.Name, instance: -1, api: api}}
			}
			p.resources[def.Resource] = p.resources[api.res]
			p.number(p.resources[api.res].resource)
		}
	}
	// The plan's resources are a map, so destructors are numbered in the order
	// of the built-ins that make handles: the compiled code must not vary.
	for key, r := range p.plan.Resources {
		if r.Instance >= 0 {
			p.resources[key] = binding{resource: &resource{name: key.Name, instance: r.Instance}}
		}
	}
	for _, b := range p.plan.Builtins {
		if b.Op == component.ResourceNew {
			p.resources[b.Resource].destructor = p.entry(p.plan.Resources[b.Resource].Destructor)
			p.number(p.resources[b.Resource].resource)
		}
	}
	for _, i := range m.api.Exports {
		for _, def := range i.Types {
			if own := m.exported[def.Resource]; own != nil && !p.resources[def.Resource].held {
				p.resources[def.Resource] = binding{p.resources[own].resource, true, i}
			}
		}
	}
}

func (p *Program) linkBuiltin(m *match, r *grower, b component.Builtin) builtin {
	out := builtin{op: b.Op, instance: b.Options.Instance}
	switch {
	case b.Op != component.Lower:
		out.res = p.resources[b.Resource].resource
	case b.Func == nil: // an import that an interpreter has, and its script may not call
	case b.Func.Import != nil:
		out.lowered = p.adapt(p.function(m.imports[b.Func.Type], b.Options), b.Func.Type, r, false)
	default:
		inner := member{fn: b.Func.Type}
		out.lowered, out.callee = p.function(inner, b.Options), p.lifted(inner, b.Func)
	}
	return out
}

func (p *Program) lifted(as member, f *component.Func) *function {
	fn := p.function(as, f.Options)
	fn.core = p.entry(&f.Core)
	return fn
}

func (p *Program) function(as member, o component.Options) *function {
	if p.params[as.fn] == nil {
		p.params[as.fn] = as.fn.ParamsType()
	}
	return &function{
		member: as, params: p.params[as.fn], Options: o,
		realloc: p.entry(o.Realloc), postReturn: p.entry(o.PostReturn),
	}
}

// adapt returns api, or a function with an adapter if the component's own has older types.
func (p *Program) adapt(api *function, own *schema.Func, r *grower, filter bool) *function {
	if r.types.Funcs(api.fn, own) {
		return api
	}
	fn := p.function(member{api.iface, own}, api.Options)
	fn.core, fn.adapter = api.core, &adapter{api, r.ofParams(api.fn, own), r.of(api.fn.Result, own.Result), filter}
	return fn
}

// entry notes that Go will call f.
func (p *Program) entry(f *wasm.Extern) coreFunc {
	switch {
	case f == nil:
		return 0
	case f.Unit == wasm.Host:
		return -coreFunc(f.Index) - 1
	case p.entryOf[*f] == 0:
		p.entries = append(p.entries, *f)
		p.entryOf[*f] = coreFunc(len(p.entries))
	}
	return p.entryOf[*f]
}
