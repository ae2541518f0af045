// Package store is the format of the dot-folder that holds installed mods, and all
// that a game needs to read it. The public package of the same name writes it.
package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// A Mod is one mod of a generation.
type Mod struct {
	lock.Mod
	// FS has the mod's mod.toml at its root. It keeps the package open until it is
	// itself collected, so it goes on working whatever becomes of the store.
	FS fs.FS
	// Refusal says why there is no FS.
	Refusal *runtime.Refusal
}

// Current returns the mods of the current generation of the store in the mods
// folder dir, or none if it has no store.
func Current(dir string, limits runtime.Limits) (mods []Mod, _ error) {
	root, err := os.OpenRoot(filepath.Join(dir, Dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	err = View(root, func(g Generation) {
		mods = make([]Mod, len(g.Lock.Mods))
		for i, m := range g.Lock.Mods {
			fsys, r := open(root, m, limits)
			if r != nil {
				r.ID, r.Folder = m.ID, filepath.Join(dir, m.ID)
			}
			mods[i] = Mod{m, fsys, r}
		}
	})
	if err != nil {
		return nil, err
	}
	return mods, nil
}

func open(root *os.Root, m lock.Mod, limits runtime.Limits) (fs.FS, *runtime.Refusal) {
	file, size, err := OpenObject(root, m.Content)
	if err != nil {
		return nil, &runtime.Refusal{Kind: runtime.RefusedUnreadable, Reason: text.Safe("is installed, but " + err.Error() + "; install it again"), Err: err}
	}
	fsys, err := archive.Open(file, size, limits)
	if r, ok := errors.AsType[*runtime.Refusal](err); ok {
		file.Close()
		return nil, r
	}
	return fsys, nil
}
