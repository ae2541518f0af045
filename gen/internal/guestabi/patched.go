//go:build wasip1 && pfxgen

package guestabi

import "runtime"

// Yields is whether an allocation can let another goroutine run.
const Yields = false

// `pfxgen build` adds these functions to Go's runtime.

func init() { runtime.ModInit() }

func unsettled() bool { return runtime.ModUnsettled() }

func settle() { runtime.ModSettle() }
