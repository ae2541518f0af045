package modfolder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

var errNotDeployed = errors.New("mod.toml is a link into another folder, and this is not a link to the same place; " +
	"deploy the whole mod again, or put copies in place of the links")

// A Deployed is a mod's folder as a mod manager lays it out: each file is a link to its
// namesake in a staging folder. Only that folder's own plain files are ever read, so
// the links reach no more than one link to the whole folder would.
type Deployed struct {
	folder  fs.FS // which follows links, and is only listed
	staging *os.Root
}

// Staging returns the folder that the mod.toml in folder is a link into, or "".
func Staging(folder string) string {
	manifest := filepath.Join(folder, "mod.toml")
	if _, err := os.Readlink(manifest); err != nil {
		return ""
	}
	target, err := filepath.EvalSymlinks(manifest)
	if err != nil || filepath.Base(target) != "mod.toml" {
		return ""
	}
	return filepath.Dir(target)
}

// OpenDeployed returns nil unless folder has a [Staging] folder.
func OpenDeployed(folder string) *Deployed {
	dir := Staging(folder)
	if dir == "" {
		return nil
	}
	staging, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	return &Deployed{os.DirFS(folder), staging}
}

// Close lets go of the staging folder.
func (d *Deployed) Close() error { return d.staging.Close() }

// staged describes what the staging folder has at name, if the mod's folder leads to that very thing.
func (d *Deployed) staged(name string) (fs.FileInfo, bool) {
	here, errHere := fs.Stat(d.folder, name)
	there, errThere := d.staging.Lstat(name)
	return there, errHere == nil && errThere == nil && os.SameFile(here, there)
}

// vortexMark is a file that Vortex leaves beside its links. Anywhere else it is an asset
// like any other, since stored fingerprints cover it.
const vortexMark = "__folder_managed_by_vortex"

// ReadDir lists each link to a namesake as what it leads to, and any other as a link.
func (d *Deployed) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(d.folder, dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == vortexMark })
	for i, e := range entries {
		if info, ok := d.staged(path.Join(dir, e.Name())); ok {
			entries[i] = fs.FileInfoToDirEntry(info)
		}
	}
	return entries, err
}

// Open opens a file of the staging folder that the mod's folder has a link to.
func (d *Deployed) Open(name string) (fs.File, error) {
	if _, ok := d.staged(name); !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errNotDeployed}
	}
	return d.staging.FS().Open(name)
}
