// Package mods holds the game's side of pfx's own WIT package, pfx:mods, with a
// package beneath it for each interface. The bindings of every game refer to
// these and have no copy, so pfx can provide an interface to any of them.
package mods

//go:generate go run ../../cmd/pfxgen host ../../wit/mods --out .
