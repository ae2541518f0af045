//go:build !(amd64 || wasm) || race

package runtime

import "sync/atomic"

// publish stores a word so that whoever loads it sees all earlier writes.
func publish(word *atomic.Uint64, value uint64) { word.Store(value) }

// publishMod is [publish] for a pointer.
func publishMod(p *atomic.Pointer[Mod], m *Mod) { p.Store(m) }
