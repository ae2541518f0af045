// Package guestabi is a Go mod's half of the canonical ABI. pfxgen copies it
// beside the mod's bindings, so that they need only the standard library.
//
// A mod's author meets only the types that stand for WIT's option, result and
// tuple. The rest serves generated code.
package guestabi
