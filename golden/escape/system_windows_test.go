package escape

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

var getProcessMemoryInfo = windows.NewLazySystemDLL("psapi.dll").NewProc("GetProcessMemoryInfo")

// usage returns the process's CPU time, and the most bytes that it has had resident.
func usage() (cpu time.Duration, peak uint64) {
	var created, exited, kernel, user windows.Filetime
	must.Do(windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user))
	for _, t := range []windows.Filetime{kernel, user} {
		cpu += 100 * (time.Duration(t.HighDateTime)<<32 + time.Duration(t.LowDateTime))
	}
	var counters struct { // PROCESS_MEMORY_COUNTERS
		_              [2]uint32
		peakWorkingSet uintptr
		_              [7]uintptr
	}
	if ok, _, err := getProcessMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters)); ok == 0 {
		panic(err)
	}
	return cpu, uint64(counters.peakWorkingSet)
}

// limitCPU leaves it to the parent to end a child whose watchdog has stalled.
func limitCPU(time.Duration) {}

// specialFileAttacks has none: Windows keeps pipes out of folders, and making a
// link takes a privilege.
func specialFileAttacks() []attack { return nil }
