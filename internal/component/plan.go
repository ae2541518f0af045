package component

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Plan is a valid component with its nesting worked out: the core instances
// to start, and the canonical functions that join them to each other and to the
// host. Every *schema.Resource in it is a key of Resources, and a nested
// component has fresh ones for each time that it is instantiated.
type Plan struct {
	// Graph holds the core instances. Graph.Hosts[i] is the type of Builtins[i].
	Graph    wasm.Graph
	Builtins []Builtin

	// World is the component's own type. An instance that is nested in an
	// imported or exported one is an interface named "outer#inner".
	World *schema.World
	// Exports gives the lifted function behind each of World.Exports.
	Exports map[*schema.Func]*Func

	// Instances are the component instances, outermost first.
	Instances []Instance
	// Owners gives, for each of Graph.Units, the index of its component instance.
	Owners    []int
	Resources map[*schema.Resource]Resource
}

// An Instance is a component instance. Each has a handle table of its own.
type Instance struct {
	Parent int // -1 for the outermost
	// End is the index after those of the instances within it, which follow its own.
	End int
}

// Reenters reports whether a call between two instances must trap, by the canonical
// ABI's rule. suspended are the instances whose own calls are still in progress.
//
// A call enters the callee and each of its ancestors, but for those that hold the caller
// too. None of them may be in a call already. So a parent may call its child, and the
// child its parent, but the parent may not then call that child again.
func (p *Plan) Reenters(caller, callee int, suspended []int) bool {
	if p.holds(callee, caller) {
		return false
	}
	entered := callee // the outermost, which is in a call if any of them is
	for !p.holds(p.Instances[entered].Parent, caller) {
		entered = p.Instances[entered].Parent
	}
	return slices.ContainsFunc(suspended, func(i int) bool { return p.holds(entered, i) })
}

// holds reports whether the instance inner is outer or lies within it.
func (p *Plan) holds(outer, inner int) bool { return outer <= inner && inner < p.Instances[outer].End }

// A Resource says who implements a resource type.
type Resource struct {
	// Instance indexes [Plan.Instances], or is -1 for a resource that the
	// outermost component imports.
	Instance int
	// Destructor is nil if there is none.
	Destructor *wasm.Extern
}

// A Func is a component function: an import of the outermost component, or a
// lifted core function.
type Func struct {
	// Type is, for an import, the very function that is in World.Imports.
	Type *schema.Func
	// Import is the interface of World.Imports that holds it, or nil.
	Import *schema.Interface

	// Core and Options are set for a lifted function.
	Core    wasm.Extern
	Options Options
}

// Options are the canonical options of a lift or a lower.
type Options struct {
	Instance                    int // of the component in which it is defined
	Encoding                    Encoding
	Memory, Realloc, PostReturn *wasm.Extern
}

// An Encoding is how a component keeps strings in its memory.
type Encoding uint8

// The string encodings.
const (
	UTF8 Encoding = iota
	UTF16
	Latin1UTF16
)

// A Builtin is a core function that the host supplies.
type Builtin struct {
	Op Op
	// Options.Instance is set for every Op, and the rest for Lower alone.
	Options  Options
	Func     *Func            // what Lower calls
	Resource *schema.Resource // what the others act on
}

// An Op is what a [Builtin] does.
type Op uint8

// The canonical built-ins.
const (
	Lower Op = iota
	ResourceNew
	ResourceRep
	ResourceDrop
)
