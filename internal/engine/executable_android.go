package engine

import (
	"os"

	"golang.org/x/sys/unix"
)

// wazero's compiler works on Android, which it leaves out only of its detection.
func init() { compilerWorks = mayRunNewCode }

// mayRunNewCode reports whether the system lets this process make a page executable once it has
// written it, as wazero does. SELinux refuses with an error. Android's seccomp filter, which
// would kill the process, allows every call here.
func mayRunNewCode() bool {
	page, err := unix.Mmap(-1, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return false
	}
	defer unix.Munmap(page) //nolint:errcheck // nothing else can be done with it
	page[0] = 1
	return mprotect(page, unix.PROT_READ|unix.PROT_EXEC) == nil
}

// mprotect is a variable so that a test can refuse it.
var mprotect = unix.Mprotect
