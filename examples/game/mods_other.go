//go:build !js

package main

import (
	"fmt"
	"io/fs"
	"os"
)

// findMods returns the folder dir. To pfx a missing one is a game without mods, but this
// game is nothing without them.
func findMods(dir string) (dirs []string, embedded fs.FS, _ error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, nil, fmt.Errorf("no mods folder, so name one with -mods: %w", err)
	}
	return []string{dir}, nil, nil
}
