//go:build wasip1 && !pfxgen

package guestabi

import "runtime"

// Yields is whether an allocation can let another goroutine run.
const Yields = true

// Go's own runtime cannot say cheaply which goroutines are ready, so all get a turn.

func unsettled() bool { return runtime.NumGoroutine() > 1 || !idle }

func settle() { runtime.Gosched() }
