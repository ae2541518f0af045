//go:build amd64 || arm64

package snapshot_test

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pfx-mod/pfx/internal/inner"
)

func TestUntouchedPagesAreNotEvenMapped(t *testing.T) {
	m := start(t)
	m.Do("grow", 511)
	m.Do("step", 1)
	s := take(t, m.Mod)
	m.Do("step", 2)
	check(t, s.Restore(m.Mod))

	memory, page := inner.Of(m).Instance().Sandbox().Memories()[0].Bytes(), os.Getpagesize()
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(page):]
	pages := make([]byte, len(memory)/page)
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(pages)*page), uintptr(unsafe.Pointer(&pages[0])))
	if errno != 0 {
		t.Fatal(errno)
	}
	resident := 0
	for _, p := range pages {
		resident += int(p & 1)
	}
	// Reading a block can map the page on either side of the one that was written.
	if resident == 0 || resident > 16 {
		t.Errorf("%d of %d pages are resident, after 2 were written", resident, len(pages))
	}
}
