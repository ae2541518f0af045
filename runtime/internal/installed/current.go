// Package installed is the format of the dot-folder that holds installed mods, and all
// that a game needs to read it. Package store writes it.
package installed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// A Mod is one mod of a generation. It holds no file open, since a thousand mods
// would pass some systems' limit on those.
type Mod struct {
	lock.Mod
	Manifest runtime.Manifest
	// Refusal says why there is no Manifest.
	Refusal *runtime.Refusal

	dir string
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
		for i, locked := range g.Lock.Mods {
			m, err := &mods[i], error(nil)
			m.Mod, m.dir = locked, dir
			m.Manifest, err = fromObject(root, m.Content, limits, runtime.ReadManifest)
			m.Refusal = m.refusal(err)
		}
	})
	if err != nil {
		return nil, err
	}
	return mods, nil
}

// Folder returns the folder that would hold the mod's data.
func (m Mod) Folder() string { return filepath.Join(m.dir, m.ID) }

// Read reads the whole mod. Its error is a [*runtime.Refusal], which wraps
// [ErrNoObject] if the package has been collected since [Current] found it.
func (m Mod) Read(limits runtime.Limits) (*runtime.Source, error) {
	root, err := os.OpenRoot(filepath.Join(m.dir, Dir))
	if err != nil {
		return nil, m.refusal(err)
	}
	defer root.Close()
	s, err := fromObject(root, m.Content, limits, runtime.ReadFS)
	if err != nil {
		return nil, m.refusal(err)
	}
	s.Folder, inner.Of(s).Archive = m.Folder(), objectIn(m.dir, m.Content)
	return s, nil
}

func objectIn(dir string, content runtime.Fingerprint) string {
	return filepath.Join(dir, Dir, ObjectPath(content))
}

// From returns the mods folder whose store a mod was read from, if it was.
func From(s *runtime.Source) (dir string, ok bool) {
	dir = filepath.Join(inner.Of(s).Archive, "..", "..", "..")
	return dir, inner.Of(s).Archive == objectIn(dir, s.Fingerprint())
}

// Has reports whether the current generation of the store in dir has a mod of that id.
func Has(dir, id string) (has bool) {
	root, err := os.OpenRoot(filepath.Join(dir, Dir))
	if err != nil {
		return false
	}
	defer root.Close()
	_ = View(root, func(g Generation) { _, has = g.Lock.Get(id) }) // one that cannot be read has no mods
	return has
}

func fromObject[T any](root *os.Root, content runtime.Fingerprint, limits runtime.Limits, read func(fs.FS, runtime.Limits) (T, error)) (v T, _ error) {
	file, size, err := OpenObject(root, content)
	if err != nil {
		return v, err
	}
	defer file.Close()
	fsys, err := archive.Open(file, size, limits)
	if err != nil {
		return v, err
	}
	return read(fsys, limits)
}

// refusal returns err, unless it is nil, as a refusal that names the mod.
func (m Mod) refusal(err error) *runtime.Refusal {
	if err == nil {
		return nil
	}
	r, ok := errors.AsType[*runtime.Refusal](err)
	if !ok {
		r = &runtime.Refusal{Kind: runtime.RefusedUnreadable, Reason: text.Safe("is installed, but " + err.Error() + "; install it again"), Err: err}
	}
	r.ID, r.Folder = m.ID, m.Folder()
	return r
}
