//go:build wasip1 && !pfxgen

package guestabi

import "runtime"

// Go's own runtime cannot say cheaply which goroutines are ready, so all get a turn.

func unsettled() bool { return runtime.NumGoroutine() > 1 }

func settle() { runtime.Gosched() }
