//go:build amd64 || arm64

package engine

import "golang.org/x/sys/unix"

func reserve(size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		// With huge pages an idle mod would hold megabytes. A kernel without them fails.
		_ = unix.Madvise(region, unix.MADV_NOHUGEPAGE)
	}
	return region, err
}

func commit([]byte) error { return nil }

func discard(pages []byte) error { return unix.Madvise(pages, unix.MADV_DONTNEED) }

func release(region []byte) error { return unix.Munmap(region) }
