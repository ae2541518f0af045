package component

import (
	"bytes"
	"crypto/sha256"
	"hash/maphash"
	"runtime"
	"sync"
	"weak"
)

// An Interner decodes each distinct component once, for as long as anything holds the
// result. Its zero value is ready, and it is safe for concurrent use.
type Interner struct {
	mu     sync.Mutex
	byHash map[uint64]weak.Pointer[Interned]
}

// An Interned is a decoded component. It is shared, so none of it may be changed.
type Interned struct {
	// Binary is the first copy of its bytes, with which Plan shares memory.
	Binary []byte
	// Digest is the SHA-256 of Binary.
	Digest [sha256.Size]byte
	Plan   *Plan

	decode sync.Once
	err    error
}

var internSeed = maphash.MakeSeed()

// Decode is the function [Decode], for bytes that will never change.
func (in *Interner) Decode(b []byte) (*Interned, error) {
	c := in.intern(b)
	c.decode.Do(func() {
		if c.Plan, c.err = Decode(c.Binary); c.err == nil {
			c.Digest = sha256.Sum256(c.Binary)
		}
	})
	return c, c.err
}

// intern uses a fast hash and a comparison, which take a fraction of SHA-256's time.
func (in *Interner) intern(b []byte) *Interned {
	hash := maphash.Bytes(internSeed, b)
	in.mu.Lock()
	defer in.mu.Unlock()
	if c := in.byHash[hash].Value(); c != nil && bytes.Equal(c.Binary, b) {
		return c
	}
	if in.byHash == nil {
		in.byHash = map[uint64]weak.Pointer[Interned]{}
	}
	c := &Interned{Binary: b}
	in.byHash[hash] = weak.Make(c)
	runtime.AddCleanup(c, in.forget, hash)
	return c
}

func (in *Interner) forget(hash uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.byHash[hash].Value() == nil {
		delete(in.byHash, hash)
	}
}
