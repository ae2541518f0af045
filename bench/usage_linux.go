package main

import (
	"fmt"
	"os"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime returns how long the process has run, on all its threads.
func cpuTime() time.Duration {
	var t unix.Timespec
	check(unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t))
	return time.Duration(t.Nano())
}

// resident returns the bytes of memory that the process has in RAM.
func resident() (bytes int, ok bool) {
	var size, pages int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &pages))
	return pages * os.Getpagesize(), true
}

// processor returns the name of the machine's processor, if it has one.
func processor() string {
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); m != nil {
		return string(m[1])
	}
	return ""
}
