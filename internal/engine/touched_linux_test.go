//go:build (amd64 || arm64) && !android

package engine

import (
	"encoding/binary"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Few machines that run tests have swap, so a file stands in for the kernel's map.
func TestOnlyPagesThatWereNeverUsedArePassedOver(t *testing.T) {
	const present, swapped, softDirty = 1 << 63, 1 << 62, 1 << 55
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	memory, err := reserve(4 << pageShift)
	check(err)
	defer func() { check(release(memory)) }()
	fd, err := unix.MemfdCreate("pagemap", unix.MFD_CLOEXEC)
	check(err)
	defer func() { check(unix.Close(fd)) }()
	at := int64(uintptr(unsafe.Pointer(&memory[0]))>>pageShift) * pageMapEntry

	var p pageMap
	for _, c := range []struct {
		what    string
		entries []uint64
		want    [4]bool
	}{
		{"a map that is cut short", []uint64{0, 0}, [4]bool{true, true, true, true}},
		{"a page in swap", []uint64{present, swapped | 99, softDirty, 0}, [4]bool{true, true, false, false}},
		{"a page that went to swap since", []uint64{swapped, present, 0, swapped}, [4]bool{true, true, false, true}},
	} {
		entries, err := binary.Append(nil, binary.NativeEndian, c.entries)
		check(err)
		_, err = unix.Pwrite(fd, entries, at)
		check(err)
		p.read(fd, memory)
		for page, want := range c.want {
			if got := p.has(page << pageShift / BlockSize); got != want {
				t.Errorf("%s: whether page %d may be in use is %t", c.what, page, got)
			}
		}
	}
}
