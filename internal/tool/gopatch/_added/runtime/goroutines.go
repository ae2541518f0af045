//go:build pfxgen

package runtime

// ModInit starts the collector's worker. Waiting for that at the first cycle is the only way in
// which an allocation could let another goroutine run.
func ModInit() { gcBgMarkStartWorkers() }

// modDirty is 1 if this export has moved a guard down, or spent some of modPacer's allowance.
var modDirty int32

// ModUnsettled reports whether the export that is ending must call ModSettle.
func ModUnsettled() bool {
	pp := m0.p.ptr()
	return uintptr(pp.runnext)|uintptr(pp.runqhead^pp.runqtail)|uintptr(sched.runq.size|modDirty) != 0
}

// modOverflows counts the times that the local run queue has spilled into the global one.
var modOverflows uint32

// ModSettle runs the goroutines that are ready, and those that they make ready, until each
// has blocked, ended or called Gosched.
func ModSettle() {
	modResetGuard()
	modDirty, modPacer.spent = 0, 0
	// The global queue may never empty, since Gosched puts its caller there. So it gets one
	// turn, and another only for what has spilled into it since.
	for again := pollWork(); again; {
		before := modOverflows
		for Gosched(); !runqempty(m0.p.ptr()); {
			goyield()
		}
		again = modOverflows != before
	}
}

func runqputslow(pp *p, gp *g, h, t uint32) bool {
	modOverflows++
	return stock_runqputslow(pp, gp, h, t)
}
