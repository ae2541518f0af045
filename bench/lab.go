package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"sync"
)

// The Rust guests, which `task fixtures` builds.
var (
	//go:embed guests/calls.wasm
	callsMod []byte
	//go:embed guests/kernels.wasm
	kernelsMod []byte
)

var ctx = context.Background()

// A lab holds what the rows share. Whatever is slow to make is made at its first use.
type lab struct {
	options
	table    table
	dir      string // for scratch files
	cleanups []func()

	pfxgen   func() string // the command's path
	goMod    func() []byte // guests/gopher, built
	wasmtime *wasmtime     // once started
}

func newLab(o options) *lab {
	if _, err := os.Stat("guests"); err != nil {
		check(fmt.Errorf("run this in the bench folder: %w", err))
	}
	l := &lab{options: o, table: table{out: os.Stdout}, dir: must(os.MkdirTemp("", "pfx-bench"))}
	l.pfxgen = sync.OnceValue(func() string {
		path := filepath.Join(l.dir, "pfxgen.exe") // Windows needs the suffix, and no other system minds it
		command("go", "-C", "..", "build", "-o", path, "./cmd/pfxgen")
		return path
	})
	l.goMod = sync.OnceValue(func() []byte {
		l.buildGoMod()
		return must(os.ReadFile(filepath.Join(l.dir, "built", "gopher", "gopher.wasm")))
	})
	if o.profile != "" {
		file := must(os.Create(o.profile))
		check(pprof.StartCPUProfile(file))
		l.later(func() {
			pprof.StopCPUProfile()
			check(file.Close())
		})
	}
	return l
}

func (l *lab) buildGoMod() {
	command(l.pfxgen(), "build", "guests/gopher", "--wit", "wit", "--world", "compute", "--out", filepath.Join(l.dir, "built"))
}

// later has f run when the current scope ends.
func (l *lab) later(f func()) { l.cleanups = append(l.cleanups, f) }

// scoped runs f, and then frees what it made.
func (l *lab) scoped(f func()) {
	defer l.unwind(len(l.cleanups))
	f()
}

func (l *lab) unwind(keep int) {
	for _, f := range slices.Backward(l.cleanups[keep:]) {
		f()
	}
	l.cleanups = slices.Delete(l.cleanups, keep, len(l.cleanups))
}

func (l *lab) close() {
	defer os.RemoveAll(l.dir)
	l.unwind(0)
	l.wasmtime.close()
}

// command runs a program, and shows what it printed only if it fails.
func command(name string, args ...string) {
	cmd := exec.Command(name, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%v: %w\n%s", cmd, err, out))
	}
}
