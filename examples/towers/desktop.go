//go:build !js

package main

import (
	"fmt"
	"log"
	"os/exec"

	"github.com/pfx-mod/pfx/runtime/manager"
)

// findMods watches the folder mods.
func (g *game) findMods() manager.Config {
	go func() { // the mod in Go joins the game once it is built
		if out, err := exec.Command("go", "generate", "./src/storm").CombinedOutput(); err != nil {
			g.report(fmt.Errorf("cannot build src/storm: %w: %s", err, out), "")
		}
	}()
	return manager.Config{Dirs: []string{"mods"}, Storage: storage, Watch: true}
}

func tell(n manager.Notice) { log.Print(n) }
