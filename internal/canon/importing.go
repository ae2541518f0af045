package canon

import (
	"reflect"
	"runtime"
)

// importsIn says how many imports a frame of each function stands for. A built-in comes
// through CallHost too, and is none.
var importsIn = map[string]int{
	nameOf((*host).CallHost): 1, nameOf((*Instance).builtin): -1,
	nameOf((*Instance).runQueued): 1, nameOf((*Instance).dropGames): 1,
}

func nameOf[F any](f F) string { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name() }

// InImports reports whether the calling goroutine is in at least n imports, one inside
// another. Only its stack can tell, and reading that takes a microsecond or two.
func InImports(n int) bool {
	var pcs [16]uintptr
	for skip := 2; ; skip += len(pcs) {
		read := runtime.Callers(skip, pcs[:])
		for _, pc := range pcs[:read] {
			if n -= importsIn[runtime.FuncForPC(pc-1).Name()]; n == 0 {
				return true
			}
		}
		if read < len(pcs) {
			return false
		}
	}
}
