//go:build wasip1 && pfxgen

package guestabi

import "runtime"

// `pfxgen build` adds these functions to Go's runtime.

func unsettled() bool { return runtime.ModUnsettled() }

func settle() { runtime.ModSettle() }
