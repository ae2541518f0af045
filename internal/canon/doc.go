// Package canon is the component model's canonical ABI on pfx's engine. It links a
// component against a world to make a [Program], runs that as an [Instance], and
// moves values in and out of it.
//
// Values are lifted out of a mod and lowered into it in two places only. Generated
// code knows its types and calls the methods of [Call] directly. Everything else,
// from dynamic calls to calls between the components inside a mod, goes through one
// interpreter, move, which is built on the same methods. So do the calls of a mod
// that is older than the API's types: see adapter.go.
//
// Package runtime/abi is the part of this that games and generated code see.
package canon
