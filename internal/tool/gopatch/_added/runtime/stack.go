//go:build pfxgen

package runtime

import "internal/runtime/sys"

// The sandbox counts WebAssembly's frames, and Go drops those whenever it grows a stack. So
// recursion that passes while a stack is growing would fail once the stack is large enough.
// Here the guard of a large stack starts near its top, and moves down a step at a time,
// which drops the frames as growing does but copies nothing.

// modStep holds at most 1,024 frames of a function that has an argument.
const modStep = 16 << 10

// modGuard returns the first guard below sp.
//
//go:nosplit
func modGuard(gp *g, sp uintptr) uintptr {
	room := alignUp(gp.stack.hi-sp+stackGuard, modStep)
	return gp.stack.hi - min(room, gp.stack.hi-gp.stack.lo) + stackGuard
}

func modResetGuard() {
	if gp := getg(); gp.stackguard0 < gp.stack.hi { // or else it asks for preemption
		gp.stackguard0 = modGuard(gp, sys.GetCallerSP())
	}
}

//go:nowritebarrierrec
func newstack() {
	mp := getg().m
	modDirty = 1
	if gp := mp.curg; gp != nil && gp.stack.lo+stackGuard+modStep <= gp.stackguard0 && gp.stackguard0 < gp.stack.hi {
		gp.stackguard0 -= modStep
		mp.morebuf.g = 0
		gogo(&gp.sched)
	}
	stock_newstack()
}
