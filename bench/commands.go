package main

import (
	"os"
	"path/filepath"
)

// commandsRow times pfxgen from a shell's point of view, so its start counts too.
func commandsRow(l *lab) {
	pfxgen, mods := l.pfxgen(), l.writeMods(8)
	time := func(work string, run func()) {
		run() // fills the system's caches, and Go's
		l.compare(contest{work: work, batch: 1, ours: repeating("pfx", func() uint64 {
			run()
			return 0
		})})
	}
	time("`pfxgen host`, the example's world", func() {
		command(pfxgen, "host", "../examples/game/wit", "--out", l.newModule())
	})
	time("`pfxgen check`, 8 Rust mods", func() { command(pfxgen, "check", mods, "--wit", "wit", "--world", "calls") })
	time("`pfxgen run`, a Rust mod", func() { command(pfxgen, "run", filepath.Join(mods, "mod-0000"), "--invoke", "bump(1)") })
	time("`pfxgen build`, an unchanged Go mod", l.buildGoMod)
}

// newModule returns an empty folder in a Go module of its own.
func (l *lab) newModule() string {
	dir := must(os.MkdirTemp(l.dir, "game"))
	check(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module game\n"), 0o600))
	return filepath.Join(dir, "play")
}
