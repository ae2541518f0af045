// Package abi has the values that cross between a game and its mods:
//
//   - [Option], [Result] and the tuples, which stand for WIT's generic types;
//   - [Value], for calls that have no generated bindings, and the [Hook] that sees them;
//   - the [Linker], which holds the functions that mods import;
//   - [Handle], for a resource.
//
// The names that begin with Lift or Lower, and [Call], [Callee], [Delivery] and [Span], are for
// generated code alone.
package abi
