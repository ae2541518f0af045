package engine

import (
	"errors"
	"fmt"
	"sync"
)

// ErrAddressSpace is the error for a load, a start or a growth that would leave the process
// too little of a limited address space. Go cannot survive running out, so a mod goes first.
var ErrAddressSpace = errors.New("the process is near its limit on address space")

const (
	// headroom is the address space that is left to the game. Go's heap grows by 64 MiB at a time.
	headroom = 256 << 20
	// A load adds this much to Go's heap for each byte of code: to meter it or read it from
	// the cache, and to compile it.
	heapPerReadByte     = 50
	heapPerCompiledByte = 150
	// The interpreter has an operation for each local, and at most one for a byte of metered code.
	heapPerOperation = 80
	// heapPerFunction is what it takes to compile the costliest function that the meter accepts.
	heapPerFunction = 256 << 20
)

// claims counts the address space that is promised, but that the system may not count yet.
var claims = struct {
	*sync.Cond
	bytes uint64
}{Cond: sync.NewCond(new(sync.Mutex))}

// claimAddresses sets n bytes of address space aside until done is called, or returns
// [ErrAddressSpace]. A patient caller, which must hold no claim, first waits for others to end.
func claimAddresses(n uint64, patient bool) (done func(), err error) {
	claims.L.Lock()
	defer claims.L.Unlock()
	for drained := false; ; {
		free, limited := freeAddresses()
		switch {
		case !limited || free >= headroom+claims.bytes+n:
			claims.bytes += n
			return func() { endClaim(n) }, nil
		case !drained:
			drainPool()
			drained = true
		case patient && claims.bytes > 0:
			claims.Wait()
		default:
			return nil, fmt.Errorf("%w: %d MiB are free, and it keeps %d for the game", ErrAddressSpace, free>>20, headroom>>20)
		}
	}
}

func endClaim(n uint64) {
	claims.L.Lock()
	defer claims.L.Unlock()
	claims.bytes -= n
	claims.Broadcast()
}
