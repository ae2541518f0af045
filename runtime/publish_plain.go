//go:build (amd64 || wasm) && !race

package runtime

import (
	"sync/atomic"
	"unsafe"
)

// publish stores a word so that whoever loads it sees all earlier writes. Every
// aligned store on amd64 does that, and wasm has one thread. An atomic one is a full
// fence as well, which takes a third as long as the engine's whole call.
func publish(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }

// publishMod is [publish] for a pointer.
func publishMod(p *atomic.Pointer[Mod], m *Mod) { *(**Mod)(unsafe.Pointer(p)) = m }
