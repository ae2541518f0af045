//go:build pfxgen

package runtime

import "internal/abi"

// Go paces its collector to finish each cycle in a short burst, on spare CPUs. A mod has
// none, and pays for marking with fuel that comes a little at each tick. So here a cycle
// starts early and lasts as long as memory allows, and only allocation does its work: so
// many bytes of scanning for each byte that is allocated.

const (
	// modSlice is the scanning that is done at a time, and modMostWork the most that one
	// allocation pays for while memory lasts. A byte costs up to some 50 fuel.
	modSlice    = 16 << 10
	modMostWork = 64 << 10
	// modLeastRate ends the cycles of a small heap soon, since pointers cost more to write during one.
	modLeastRate = 0.5
	// modSweepRoom is allocated between cycles, and pays for sweeping. The sweeper aims to leave 1 MiB.
	modSweepRoom = 2 << 20
)

var modPacer struct {
	rate   float64 // bytes to scan for each that is allocated
	credit int64   // bytes that may be allocated before the next slice
	most   float64 // bytes that the cycle may have to scan
	large  float64 // the largest allocation lately, whose like may come again

	cycle       uint32
	start, live float64 // the heap when that cycle started, and what the one before found alive
	allocated   float64 // between the starts of those two
}

// modMemory returns the sandbox's limit, of which GOMEMLIMIT is three quarters.
func modMemory() float64 { return float64(min(gcController.memoryLimit.Load(), 3<<30)) / 3 * 4 }

// modCeiling returns how large the heap can be. The rest is for the program, the heap's own
// records and its gaps.
func modCeiling() float64 {
	return modMemory()*15/16 - float64(firstmoduledata.end) - float64(gcController.maxStackScan.Load()) - 1<<20
}

// trigger returns the size of heap at which a cycle starts, and Go's own goal for its end.
func (c *gcControllerState) trigger() (uint64, uint64) {
	trigger, goal := c.stock_trigger()
	if c.gcPercent.Load() < 0 {
		return trigger, goal
	}
	marked := float64(c.heapMarked)
	soonest := marked + max(min(modSweepRoom, (modCeiling()-marked)/4), 0)
	return uint64(max(soonest, min(float64(c.gcPercentHeapGoal.Load()), modMemory()/4))), goal
}

// modPlan sets the rate for a cycle that has started. What is allocated during a cycle is
// kept until the end of the next, so the free memory must last for two.
func modPlan() {
	c, p := &gcController, &modPacer
	start, marked := float64(c.triggered), float64(c.heapMarked)
	during := max(float64(work.heap1)-p.start, 0)
	live, allocated := max(marked-during, 1), during+start-marked

	// Expect as much of what has been allocated to survive as did last time. But a mod that
	// goes on growing past half of its memory has little to gain from haste.
	survives := min(max(live-p.live, 0)/max(p.allocated, 1), 1)
	expected := min(live+survives*allocated, max(live, modMemory()/2))
	scanned := float64(c.lastHeapScan + c.lastStackScan.Load() + c.globalsScan.Load())
	p.large /= 2
	p.rate = max(2*min(scanned/live, 1)*expected/max(modCeiling()-p.large-expected, 1<<20), modLeastRate)
	p.most = scanned + allocated
	p.cycle, p.start, p.live, p.allocated, p.credit = work.cycles.Load(), start, live, allocated, 0
}

// deductAssistCredit is called for each allocation during a cycle.
func deductAssistCredit(size uintptr) {
	if modPacer.credit -= int64(size); modPacer.credit < 0 {
		modPay(float64(size))
	}
}

// modPay does the scanning that is owed, before an allocation of that size.
func modPay(size float64) {
	c, p := &gcController, &modPacer
	if !modCanMark() {
		return
	}
	if p.cycle != work.cycles.Load() {
		modPlan()
	}
	p.large = max(p.large, size)
	left := max(p.most-float64(c.heapScanWork.Load()), modSlice)
	room := modCeiling() - float64(c.heapLive.Load())
	rate := max(p.rate, left/max(room, modMemory()/64))
	owed := modSlice + rate*float64(-p.credit)
	if size < room {
		owed = min(owed, modMostWork)
	}
	p.credit = int64((modSlice + max(float64(modMark(int64(owed), false))-owed, 0)) / rate)
}

// modCanMark has the conditions of gcAssistAlloc.
func modCanMark() bool {
	gp := getg()
	return gp != gp.m.g0 && gp.m.locks == 0 && gp.m.preemptoff == ""
}

// modMark scans about that many bytes, and ends the cycle if no more are left. It returns how
// many it scanned. The roots come first, and all of them if allRoots is set.
func modMark(bytes int64, allRoots bool) (scanned int64) {
	gp, last := getg(), false
	systemstack(func() {
		gcBeginWork()
		casGToWaitingForSuspendG(gp, _Grunning, waitReasonGCAssistMarking)
		gcw := &gp.m.p.ptr().gcw
		for allRoots || scanned < bytes {
			job, ok := gcNextMarkRoot()
			if !ok {
				break
			}
			scanned += markroot(gcw, job, false)
		}
		scanned += gcDrainN(gcw, bytes-scanned)
		casgstatus(gp, _Gwaiting, _Grunning)
		last = gcEndWork() && scanned < bytes
	})
	if last {
		gcMarkDone()
		work.strongFromWeak.block = false // or weak pointers would wait, if it found more to do
	}
	modResetGuard() // the stack may have shrunk
	modGuardMoved = 1
	return scanned
}

// gcShouldScheduleWorker lets the background worker run only while a goroutine waits for the cycle's end.
func gcShouldScheduleWorker(*p) bool {
	return !work.sweepWaiters.list.empty() || !work.strongFromWeak.q.empty()
}

// bulkBarrierPreWriteSrcOnly is for pointers that are copied to new memory, as by append. To shade
// those of a long slice would cost more than a call has. It is needless once every stack has
// been scanned, since the barrier on deletion then protects all that can be reached.
func bulkBarrierPreWriteSrcOnly(dst, src, size uintptr, typ *abi.Type) {
	if size >= modSlice && gcBlackenEnabled != 0 && modCanMark() {
		modMark(0, true)
		return
	}
	stock_bulkBarrierPreWriteSrcOnly(dst, src, size, typ)
}
