package build

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/publish"
)

// recoverStranded empties the hidden folders in which the first pfxgen left a mod's
// files when it failed: .ID.old was the mod's folder, and .ID.new may have its data.
// What has no place in the mod's folder now is kept aside.
func (o Options) recoverStranded(folder string) error {
	if target, err := os.Readlink(folder); err == nil { // those lie beside the target, which may be gone
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(folder), target)
		}
		folder = filepath.Clean(target)
	}
	for _, from := range []struct{ suffix, part string }{{".old", ""}, {".new", dataName}} {
		stranded := filepath.Join(filepath.Dir(folder), "."+filepath.Base(folder)+from.suffix)
		if !isFolder(stranded) {
			continue
		}
		if err := o.recoverFrom(stranded, from.part, folder); err != nil {
			return fmt.Errorf("cannot recover the files that an earlier build left in %s: %w", stranded, err)
		}
	}
	return nil
}

func (o Options) recoverFrom(stranded, part, folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := merge(filepath.Join(stranded, part), filepath.Join(folder, part)); err != nil {
		return err
	}
	if err := os.Remove(stranded); err == nil || errors.Is(err, fs.ErrNotExist) {
		o.notef("note: the files that an earlier build left in %s are back in %s", stranded, folder)
		return nil
	}
	kept, err := publish.NewKept(folder)
	if err != nil {
		return err
	}
	kept = filepath.Join(kept, filepath.Base(stranded)[1:])
	if err := os.Rename(stranded, kept); err != nil {
		return err
	}
	o.notef("note: the files that an earlier build left in %s are back in %s, or else in %s", stranded, folder, kept)
	return nil
}

// merge moves a file or a folder, as far as it can without replacing anything.
func merge(from, to string) error {
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := os.Lstat(to); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(from, to)
	}
	// Two repositories, say, do not add up to one.
	if !isFolder(from) || !isFolder(to) || modfolder.IsClutter(filepath.Base(to)) {
		return nil
	}
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		err = errors.Join(err, merge(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())))
	}
	_ = os.Remove(from) // it fails unless all has moved
	return err
}

// isFolder is false of a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
