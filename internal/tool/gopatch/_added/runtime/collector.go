//go:build pfxgen

package runtime

// Go paces its collector to finish each cycle in a short burst, on spare CPUs. A mod has
// none, and pays for marking with fuel that comes a little at each tick. So here a cycle
// starts early and lasts as long as memory allows, and only allocation does its work: so
// many bytes of scanning for each byte that is allocated.

const (
	// modSlice is the scanning that is done at a time, and modMostWork the most that one
	// allocation pays for while memory lasts. A byte costs up to some 30 fuel.
	modSlice    = 16 << 10
	modMostWork = 768 << 10
	// modSmallHeap is one whose whole cycle fits in a bank of fuel. It is collected in haste, since
	// pointers cost more to write during a cycle. A larger one may slow to modLeastRate.
	modSmallHeap = 1 << 20
	modLeastRate = 0.25
	// modSweepRate spans are swept for each page that is allocated, or more if memory is short.
	// Each costs as much as scanning modSpanWork.
	modSweepRate = 8
	modSpanWork  = 512
	// modLarge is an allocation for which it is hard to find a gap.
	modLarge = 1 << 20
)

// modPacer is the plan for the present cycle. Sizes are in bytes.
var modPacer struct {
	cycle  uint32
	rate   float64 // what to scan for each byte that is allocated
	credit int64   // what may be allocated before the next slice
	most   float64 // what the cycle may have to scan
	spent  float64 // the work that large allocations have done in this call

	start     float64 // the heap when it started
	live      float64 // what the cycle before found alive
	allocated float64 // between the starts of the two
}

// modHeap is what has been seen of the heap, at each slice of a cycle, and at each new span between cycles.
var modHeap struct {
	size, pages uint64
	gaps        float64 // the room in its pages that was of no use when it last needed more
	large       float64 // the largest allocation lately, whose like may come again
	growing     float64 // the largest that a slice has grown to lately
	justLarge   bool    // whether the last was large, and may have replaced another
}

func modWatchHeap() {
	h, size, pages := &modHeap, gcController.heapLive.Load(), modPages()
	if size == h.size {
		return
	}
	grown := float64(size) - float64(h.size)
	if pages > h.pages+heapArenaBytes/2 && grown <= modLarge && gcphase == _GCmark {
		h.gaps = float64(pages - size)
	}
	h.size, h.pages, h.large = size, pages, max(h.large, grown)
	h.justLarge = !h.justLarge && grown > modLarge && float64(size)+grown < modCeiling()
}

// modPages returns the memory that the heap has taken, used or not.
func modPages() uint64 {
	c := &gcController
	return c.heapInUse.load() + c.heapFree.load() + c.heapReleased.load()
}

// modMemory returns the sandbox's limit, of which GOMEMLIMIT is three quarters.
func modMemory() float64 { return float64(min(gcController.memoryLimit.Load(), 3<<30)) / 3 * 4 }

// modCeiling returns how large the heap can be: the limit, less the program, its stacks, the
// heap's own records and its gaps.
func modCeiling() float64 {
	gaps := min(max(modHeap.gaps, modMemory()/16), modMemory()/4)
	return modMemory() - gaps - float64(uint64(bloc)-modPages())
}

// trigger returns the size of heap at which a cycle starts, and Go's own goal for its end.
func (c *gcControllerState) trigger() (uint64, uint64) {
	trigger, goal := c.stock_trigger()
	modWatchHeap()
	marked := float64(c.heapMarked)
	soonest := marked + max(min(modLarge, (modCeiling()-marked)/4), 0)
	if !isSweepDone() { // a cycle would start by sweeping the rest
		soonest = marked + max((modCeiling()-marked)/2, 0)
	}
	switch {
	case c.gcPercent.Load() < 0:
		return trigger, goal
	case modHeap.justLarge: // a cycle that started now would keep the one that it replaces
		return max(uint64(soonest), modHeap.size+1), goal
	case modHeap.growing > modLarge:
		return uint64(soonest), goal
	}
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
	modHeap.large *= 0.75
	modHeap.growing *= 0.9
	p.rate = max(2*min(scanned/live, 1)*expected/max(modCeiling()-modHeap.large-expected, 1<<20), min(modSmallHeap/live, 1), modLeastRate)
	// A slice that grows will need room in one piece, so small objects must not spread through the memory.
	p.rate = max(p.rate, min(12*modHeap.growing/expected, 3))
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
	modWatchHeap()
	if p.cycle != work.cycles.Load() {
		modPlan()
	}
	left := max(p.most-float64(c.heapScanWork.Load()), modSlice)
	room := modCeiling() - float64(c.heapLive.Load())
	rate := max(p.rate, left/max(room, modMemory()/64))
	owed := modSlice + rate*float64(-p.credit)
	owed = max(modAfford(owed, size), modSlice)
	p.credit = int64((modSlice + max(float64(modMark(int64(owed), false))-owed, 0)) / rate)
}

// deductSweepCredit is called before pages are allocated. Go's would sweep the whole heap for a large allocation.
func deductSweepCredit(size, _ uintptr) {
	if isSweepDone() {
		return
	}
	spans := max(modSweepRate, mheap_.sweepPagesPerByte*pageSize) * float64(size/pageSize)
	for n := int(modAfford(spans*modSpanWork, float64(size)) / modSpanWork); n > 0 && sweepone() != ^uintptr(0); n-- {
	}
}

// modAfford returns how much an allocation of that size is to do of the work that it owes. The
// large ones of a call share modMostWork, and their clearing and copying count against it. The
// rest is forgiven while memory lasts, or if modMakeRoom will see to it.
func modAfford(owed, size float64) float64 {
	p, room := &modPacer, modCeiling()-float64(gcController.heapLive.Load())
	if size <= modLarge && (size <= maxSmallSize || room < modMemory()/4) {
		if size < room {
			return min(owed, modMostWork)
		}
		return owed
	}
	p.spent += size / 32
	owed = min(owed, max(modMostWork-p.spent, 0))
	p.spent += owed
	modDirty = 1
	return owed
}

// modCanMark has the conditions of gcAssistAlloc.
func modCanMark() bool {
	gp := getg()
	return gp != gp.m.g0 && gp.m.locks == 0 && gp.m.preemptoff == ""
}

// modMark scans about that many bytes, and ends the cycle if no more are left.
// It is [modScan] on the system stack.
func modMark(bytes int64, allRoots bool) (scanned int64) {
	gp, last := getg(), false
	systemstack(func() {
		gcBeginWork()
		casGToWaitingForSuspendG(gp, _Grunning, waitReasonGCAssistMarking)
		scanned = modScan(&gp.m.p.ptr().gcw, bytes, allRoots)
		casgstatus(gp, _Gwaiting, _Grunning)
		last = gcEndWork() && scanned < bytes
	})
	if last {
		gcMarkDone()
		work.strongFromWeak.block = false // or weak pointers would wait, if it found more to do
	}
	modResetGuard() // the stack may have shrunk
	modDirty = 1
	return scanned
}

// gcShouldScheduleWorker lets the background worker run only while a goroutine waits for the cycle's end.
func gcShouldScheduleWorker(*p) bool {
	return !work.sweepWaiters.list.empty() || !work.strongFromWeak.q.empty()
}
