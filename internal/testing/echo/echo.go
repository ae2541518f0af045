// Package echo tests the boundary from end to end, with a world that sends every
// kind of type across it in both directions. The world is in wit, a mod for it in
// Rust is in guest, and the game's bindings are in api.
package echo

//go:generate go tool pfxgen host --out api wit
