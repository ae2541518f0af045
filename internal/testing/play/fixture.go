// Package play is a small world and a mod for it, for tests.
package play

import (
	"context"
	_ "embed"
)

//go:generate go tool pfxgen host --out . wit

// Counter is a Rust mod for the world, made by the standard toolchain.
//
//go:embed counter.wasm
var Counter []byte

// Manifest returns a mod.toml for a mod of the world whose entry is mod.wasm.
func Manifest(id string) []byte {
	return []byte("id = '" + id + "'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'\n")
}

// Dice is a game for the world, for examples.
type Dice struct{}

// Seed always gives 4.
func (Dice) Seed(context.Context) (uint64, error) { return 4, nil }
