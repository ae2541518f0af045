// Package abi is the component model's canonical ABI on pfx's engine: it checks
// a component against a world, starts it, and moves values in and out.
//
// A game meets three parts of it:
//
//   - [Option], [Result] and the tuples, which stand for WIT's generic types;
//   - the [Linker], which holds the functions that mods import;
//   - [Value], for calls that have no generated bindings.
//
// The rest serves generated code and the runtime package.
//
// Values are lifted out of a mod and lowered into it in two places only.
// Generated code knows its types and calls the methods of [Call] directly.
// Everything else, from dynamic calls to calls between the components inside a
// mod, goes through one interpreter that is built on the same methods.
package abi

// SupportsBindingsV1 is named by generated code, which so fails to compile
// against a pfx that is too old or too new for it. Run `go generate` again.
const SupportsBindingsV1 = true
