package wasi

import (
	"encoding/binary"
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// The layout of the console's memory, as console.wat gives it.
const (
	consoleSection = "pfx-console"
	consoleVersion = "\x01"

	writtenAt = 0x00
	exitedAt  = 0x10
	statusAt  = 0x14
	ringAt    = 0x8000
	ringSize  = 0x8000
)

// FindConsole returns the memory that keeps what the guest has printed, if the
// graph has one.
func FindConsole(g *wasm.Graph) (memory wasm.Extern, ok bool) {
	for n, u := range g.Units {
		if version, _ := u.Module.Custom(consoleSection); string(version) == consoleVersion && len(u.Module.Memories) == 1 {
			return wasm.Extern{Kind: wasm.KindMemory, Unit: n}, true
		}
	}
	return memory, false
}

// LastWords are what a guest left on its console. Any module can claim to be a
// console, so they are a stranger's.
type LastWords struct {
	// Stderr is the end of what it wrote to standard error, up to 32 KiB.
	Stderr string
	// Exited is set if it called exit, with Status.
	Exited bool
	Status uint32
}

// ReadConsole reads the first page of the memory that [FindConsole] found.
func ReadConsole(memory []byte) LastWords {
	if len(memory) < ringAt+ringSize {
		return LastWords{}
	}
	load := func(at int) uint32 { return binary.LittleEndian.Uint32(memory[at:]) }
	ring, written := memory[ringAt:][:ringSize], load(writtenAt)
	text := ring[:written%ringSize]
	if written >= ringSize {
		text = slices.Concat(ring[len(text):], text)
	}
	return LastWords{Stderr: string(text), Exited: load(exitedAt) != 0, Status: load(statusAt)}
}
