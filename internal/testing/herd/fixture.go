// Package herd is a world with queued imports, tables and batches, and mods for it, for tests.
package herd

import _ "embed"

//go:generate go tool pfxgen host --out . wit

// Herder is a Rust mod for the world.
//
//go:embed herder.wasm
var Herder []byte

// Manifest returns a mod.toml for a mod with that entry.
func Manifest(id, entry string) []byte {
	return []byte("id = '" + id + "'\nversion = '1.0.0'\napi = '0.1.0'\nentry = '" + entry + "'\n")
}

// Script is a Lua mod for it, which takes fewer kinds of step.
//
//go:embed herder.lua
var Script []byte
