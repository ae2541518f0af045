package wasm

// A Graph is a group of core instances and how they link, all known before any
// of them runs. One mod is one graph.
type Graph struct {
	// Units are the instances, in the order that they start. A unit imports
	// only from earlier units and from the host.
	Units []Unit
	// Hosts are the types of the functions that Go supplies.
	Hosts []FuncType
}

// A Unit is one instance of a module.
type Unit struct {
	Module *Module
	// Imports has one entry for each of the module's imports, in order.
	Imports []Extern
}

// Host is the Unit of an [Extern] that Go supplies.
const Host = -1

// An Extern is a function, table, memory or global of a graph. It always names
// the unit that defines the thing, never one that merely exports it again, so
// two Externs are the same thing exactly when they are equal.
type Extern struct {
	Kind ExternKind
	// Unit indexes [Graph.Units], or is [Host].
	Unit int
	// Index is in the unit's own index space for Kind, or in [Graph.Hosts].
	Index uint32
}
