package owner

import (
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/disk"
)

// Paths says how a mark spells a mods folder, so that the mark still fits after the
// game has moved. A mark must be read with the same kind of Paths as it was made with.
// The zero Paths spell a folder by its absolute path.
type Paths struct {
	// Dirs are the game's mods folders, in its own order. One of them is spelt by its
	// index, which suits a saved game: it gives away no path, and fits on any machine.
	Dirs []string
	// Base is the folder that the mark is kept in. Other folders are spelt from there.
	Base string
}

func (p Paths) spell(dir string) string {
	for i, known := range p.Dirs {
		if sameFolder(disk.Abs(known), dir) {
			return "#" + strconv.Itoa(i)
		}
	}
	if relative, err := filepath.Rel(disk.Abs(p.Base), dir); err == nil && p.Base != "" {
		dir = relative
		if strings.HasPrefix(dir, "#") {
			dir = "./" + dir
		}
	}
	return filepath.ToSlash(dir)
}

// leadsTo reports whether a spelling means the mods folder dir. A folder that is no
// longer there is taken to have moved, if dir has its name.
func (p Paths) leadsTo(spelling, dir string) bool {
	if strings.HasPrefix(spelling, "#") {
		return spelling == p.spell(dir)
	}
	old := filepath.FromSlash(spelling)
	if !filepath.IsAbs(old) {
		old = disk.Abs(filepath.Join(p.Base, old))
	}
	return sameFolder(old, dir) || filepath.Base(old) == filepath.Base(dir) && disk.Missing(old)
}

// isRelease reports whether a zip is named as a release of the mod is: ID or
// ID-VERSION, and an extension.
func isRelease(name, id string) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	version, ok := strings.CutPrefix(stem, id+"-")
	return stem == id || ok && semver.IsValid("v"+version)
}

// sameFolder is true of equal paths even if the folder has gone.
func sameFolder(a, b string) bool { return a == b || disk.Same(a, b) }
