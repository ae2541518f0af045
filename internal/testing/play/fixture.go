// Package play is a small world and a mod for it, for tests.
package play

import _ "embed"

//go:generate go tool pfxgen host --out . wit

// Counter is a Rust mod for the world, made by the standard toolchain.
//
//go:embed counter.wasm
var Counter []byte
