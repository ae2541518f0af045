package main

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pfx-mod/pfx/runtime"
)

// A wasmtime is the program in the wasmtime folder, running as a child. It times
// its own turns, so the pipe is no part of them.
type wasmtime struct {
	cmd      *exec.Cmd // nil if it is not at hand
	requests io.WriteCloser
	replies  *bufio.Reader
}

func (l *lab) startWasmtime() *wasmtime {
	tools := cmp.Or(os.Getenv("PFX_TOOLS"), filepath.Join(must(os.UserHomeDir()), ".cache", "pfx-tools"))
	target := filepath.Join(tools, "bench-target")
	if !l.quick {
		build := exec.Command("cargo", "build", "--locked", "--release", "--target-dir", target)
		build.Dir, build.Stderr = "wasmtime", os.Stderr
		if err := build.Run(); err != nil {
			check(fmt.Errorf("building wasmtime, which -peers can leave out: %w", err))
		}
	}
	path, err := exec.LookPath(filepath.Join(target, "release", "pfx-bench-wasmtime"))
	if err != nil && l.quick {
		return &wasmtime{}
	}
	cmd := exec.Command(must(path, err))
	cmd.Dir, cmd.Stderr = l.dir, os.Stderr
	w := &wasmtime{cmd, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	return w
}

func (w *wasmtime) close() {
	if w != nil && w.cmd != nil {
		check(w.requests.Close())
		check(w.cmd.Wait())
	}
}

// onWasmtime returns a side that does one of the child's jobs with a component.
func (l *lab) onWasmtime(job string, component []byte, arg uint32) side {
	s := side{name: "wasmtime"}
	if !l.peers.MatchString(s.name) {
		return s
	}
	if l.wasmtime == nil {
		l.wasmtime = l.startWasmtime()
	}
	w := l.wasmtime
	if w.cmd == nil {
		return s
	}
	file := fmt.Sprintf("%x.wasm", sha256.Sum256(component))
	counted := countDepth(component, int32(runtime.DefaultLimits().Depth))
	check(os.WriteFile(filepath.Join(l.dir, file), counted, 0o600))
	s.turn = func(n int) (r reading) {
		must(fmt.Fprintln(w.requests, job, file, arg, n))
		if _, err := fmt.Fscanln(w.replies, &r.wall, &r.cpu, &r.answer); err != nil {
			check(fmt.Errorf("wasmtime did not do %s: %w", job, err))
		}
		return r
	}
	return s
}
