package engine

import (
	"fmt"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// freeAddresses returns how much more the process may map, if anything limits that.
func freeAddresses() (free uint64, limited bool) {
	all, data := softLimit(unix.RLIMIT_AS), softLimit(unix.RLIMIT_DATA) // ulimit -v and -d
	if all == math.MaxUint64 && data == math.MaxUint64 {
		return math.MaxUint64, strictOvercommit()
	}
	// Without /proc, nothing counts as used.
	var allPages, dataPages, other uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &allPages, &other, &other, &other, &other, &dataPages)
	left := func(limit, pages uint64) uint64 { return limit - min(limit, pages*uint64(os.Getpagesize())) }
	return min(left(all, allPages), left(data, dataPages)), true
}

func softLimit(resource int) uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}

// strictOvercommit reports whether the kernel counts a reservation as memory in use.
var strictOvercommit = sync.OnceValue(func() bool {
	mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory")
	return string(mode) == "2\n"
})
