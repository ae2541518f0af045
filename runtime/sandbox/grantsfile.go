package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/runtime/internal/homefile"
)

// ErrDamaged is for a file of grants that cannot be understood. It grants nothing,
// and is not written to until it is mended or [Grants.SetAside] has moved it.
var ErrDamaged = homefile.ErrDamaged

type grantsFile struct {
	Version int     `json:"version"`
	Grants  []Grant `json:"grants"`
}

// Version 2 added `origin`. A file that has none is still written as version 1.
var fileFormat = homefile.Format[grantsFile]{Version: 2, Without: "it grants nothing", Check: func(file grantsFile) error {
	for i, grant := range file.Grants {
		if err := grant.check(); err != nil {
			return fmt.Errorf("in grant %d, %w", i+1, err)
		}
	}
	return nil
}}

// OpenGrants returns the grants that are kept in a file, usually permissions.json,
// which need not exist yet. Keep it out of the mods folder, where players unpack
// strangers' archives.
//
// The result is usable even if there is an error: it then grants nothing.
func OpenGrants(path string) (*Grants, error) {
	if path == "" {
		return new(Grants), errors.New("the file of grants has no name")
	}
	absolute, err := filepath.Abs(path) // the game may change its folder later
	if err != nil {
		return new(Grants), err
	}
	g := &Grants{file: homefile.Path(absolute)}
	return g, g.Reload()
}

// Reload reads the file again, to see what another process has done to it. So does
// every change. After an error nothing is granted.
func (g *Grants) Reload() error {
	if g.file == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	file, err := fileFormat.Read(g.file)
	g.set(file.Grants)
	return err
}

// SetAside moves a damaged file to a new name beside it, and returns that name, so
// that the player can start afresh. It returns "" if the file is not damaged.
func (g *Grants) SetAside() (kept string, err error) {
	if g.file == nil {
		return "", nil
	}
	return fileFormat.SetAside(g.file)
}

func (g *Grants) changeFile(edit func([]Grant) []Grant) error {
	file, err := fileFormat.Change(g.file, func(file *grantsFile) {
		*file = grantsFile{1, append([]Grant{}, sorted(edit(file.Grants))...)}
		if slices.ContainsFunc(file.Grants, func(g Grant) bool { return g.Origin != "" }) {
			file.Version = fileFormat.Version
		}
	})
	if err == nil {
		g.set(file.Grants)
	}
	return err
}
