package main

import (
	"embed"
	"io/fs"
)

//go:embed all:mods
var builtIn embed.FS

// findMods returns the mods that are built into the game, since a browser has no folders.
func findMods(string) (dirs []string, embedded fs.FS, err error) {
	embedded, err = fs.Sub(builtIn, "mods")
	return nil, embedded, err
}
