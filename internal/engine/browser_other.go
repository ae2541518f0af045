//go:build !js

package engine

import "context"

// hasBrowser reports whether the program runs on an engine that will compile for it.
func hasBrowser() bool { return false }

func newBrowserLinker() linker { return nil }

func keepStackShallow(ctx context.Context) context.Context { return ctx }

// A remote would be a memory that a browser holds.
type remote struct{}

func (remote) inUse() bool                       { return false }
func (remote) view(_, _ uint64) []byte           { return nil }
func (remote) read(uint64, []byte)               {}
func (remote) write(uint64, []byte)              {}
func (remote) free()                             {}
func (remote) window(_, _ uint64, _ bool) []byte { return nil }
func (remote) skipZeros(at, _ uint64) uint64     { return at }
