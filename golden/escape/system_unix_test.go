//go:build unix

package escape

import (
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
)

// usage returns the process's CPU time, and the most bytes that it has had resident.
func usage() (cpu time.Duration, peak uint64) {
	var u unix.Rusage
	must.Do(unix.Getrusage(unix.RUSAGE_SELF, &u))
	switch goruntime.GOOS {
	case "linux": // where Maxrss starts at the parent's
		_, mark, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/status"))), "VmHWM:")
		must.Get(fmt.Sscan(mark, &peak))
		peak <<= 10
	case "darwin":
		peak = uint64(u.Maxrss)
	default:
		peak = uint64(u.Maxrss) << 10
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), peak
}

// limitCPU has the system end the process once it has used that much.
func limitCPU(d time.Duration) {
	var limit unix.Rlimit
	setSeconds(&limit.Cur, d)
	setSeconds(&limit.Max, d)
	must.Do(unix.Setrlimit(unix.RLIMIT_CPU, &limit))
}

// setSeconds sets a field whose type differs between systems.
func setSeconds[T int64 | uint64](field *T, d time.Duration) { *field = T(d / time.Second) }

// specialFileAttacks puts pipes and links in the place of each part of a mod.
func specialFileAttacks() (attacks []attack) {
	for _, part := range []string{"mod.toml", entryName, "assets", "assets/map.txt"} {
		for _, special := range []struct {
			what, saying string
			make         func(moved, path string) error
		}{
			{"a pipe", "a pipe", func(_, path string) error { return unix.Mkfifo(path, 0o666) }},
			{"a link to itself", "a link", func(_, path string) error { return os.Symlink(path, path) }},
			{"a link out of the mod", "a link", os.Symlink},
		} {
			attacks = append(attacks, attack{
				name: filepath.Base(part) + " is " + special.what, want: runtime.RefusedLayout, saying: special.saying, mod: healthy,
				tamper: func(folder string) error {
					// The real thing goes beside the mod, where following the link would find it.
					path, moved := filepath.Join(folder, part), folder+".moved"
					must.Do(put(folder, "assets/map.txt", "a map"))
					must.Do(os.Rename(path, moved))
					return special.make(moved, path)
				},
			})
		}
	}
	return append(attacks, attack{
		name: "an asset whose name clears the terminal", want: runtime.RefusedLayout, saying: `\x1b`, mod: healthy,
		tamper: func(folder string) error { return put(folder, "assets/"+terminalCodes, "") },
	})
}
