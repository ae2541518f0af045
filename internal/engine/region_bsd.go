//go:build (darwin || freebsd) && (amd64 || arm64)

package engine

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	protection   = unix.PROT_READ | unix.PROT_WRITE
	anonymousMap = unix.MAP_PRIVATE | unix.MAP_ANON
)

func reserve(size int) ([]byte, error) { return unix.Mmap(-1, 0, size, protection, anonymousMap) }

func commit([]byte) error { return nil }

// discard maps new pages over the old, since madvise does not promise zeros here.
func discard(pages []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection, anonymousMap|unix.MAP_FIXED)
	return err
}

func release(region []byte) error { return unix.Munmap(region) }
