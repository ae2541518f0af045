//go:build amd64 || arm64

package engine

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// commit leaves alone the pages that are committed already.
func commit(pages []byte) error {
	_, err := windows.VirtualAlloc(addressOf(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func discard(pages []byte) error {
	return windows.VirtualFree(addressOf(pages), uintptr(len(pages)), windows.MEM_DECOMMIT)
}

func release(region []byte) error {
	return windows.VirtualFree(addressOf(region), 0, windows.MEM_RELEASE)
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[0])) }
