package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// Open is [packages.Open] for a mod that is to be installed, whose folder may have
// any name.
func Open(path string, limits runtime.Limits) (packages.Entry, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return packages.Open(path, limits)
	}
	e, err := packages.FromFS(os.DirFS(path), limits)
	if r, ok := errors.AsType[*runtime.Refusal](err); ok {
		r.Folder = path
	}
	e.Path = path
	return e, err
}

// Shelf reads the manifests of the packages in dir, to install from: zips and
// folders of any name, in any number of versions, there or one folder down.
func Shelf(dir string, limits runtime.Limits) (found packages.Found, _ error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return found, fmt.Errorf("there is no folder of packages at %s", dir)
	}
	err := shelve(&found, dir, limits, 1)
	return found, err
}

func shelve(found *packages.Found, dir string, limits runtime.Limits, depth int) error {
	folders, files, err := modfolder.List(dir)
	if err != nil {
		return err
	}
	add := func(path string) {
		e, err := Open(path, limits)
		if r, ok := errors.AsType[*runtime.Refusal](err); ok {
			found.Refused = append(found.Refused, r)
		} else {
			found.Entries = append(found.Entries, e)
		}
	}
	for _, path := range files {
		if modfolder.IsArchive(path) {
			add(path)
		}
	}
	for _, path := range folders {
		before := len(found.Entries) + len(found.Refused)
		if _, err := os.Stat(filepath.Join(path, "mod.toml")); errors.Is(err, fs.ErrNotExist) && depth > 0 {
			if err := shelve(found, path, limits, depth-1); err != nil {
				return err
			}
		}
		if len(found.Entries)+len(found.Refused) == before {
			add(path)
		}
	}
	return nil
}
