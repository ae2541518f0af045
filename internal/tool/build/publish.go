package build

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"
)

// contents are what goes into a mod's folder.
type contents struct {
	manifest, entry txtar.File
	assets          fs.FS
}

// publish makes folder hold the mod, so that a game which reads it at any moment
// never finds half of one. The folder's data is kept.
func publish(folder string, c contents) error {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	s := swap{folder}
	if err := s.recover(); err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(folder, manifestName))
	switch entries, _ := os.ReadDir(folder); {
	case err == nil && bytes.Equal(manifest, c.manifest.Data) && sameFiles(os.DirFS(filepath.Join(folder, assetsName)), c.assets):
		// Only the code has changed, which is usual, and one rename does it.
		return update(filepath.Join(folder, c.entry.Name), c.entry.Data)
	case compilerFor(folder) != nil:
		return fmt.Errorf("%s holds a mod's source, so it is not replaced; choose another --out", folder)
	case err != nil && len(entries) > 0 && (len(entries) > 1 || entries[0].Name() != dataName):
		return fmt.Errorf("%s is not a mod's folder, so it is not replaced: %w", folder, err)
	}
	if err := s.stage(c); err != nil {
		return errors.Join(err, s.recover())
	}
	return errors.Join(s.commit(), s.recover())
}

// A swap replaces a folder by way of two hidden ones beside it.
type swap struct{ folder string }

func (s swap) hidden(suffix string) string {
	return filepath.Join(filepath.Dir(s.folder), "."+filepath.Base(s.folder)+suffix)
}

func (s swap) staged() string  { return s.hidden(".new") }
func (s swap) retired() string { return s.hidden(".old") }

func (s swap) stage(c contents) error {
	if err := os.MkdirAll(s.staged(), 0o777); err != nil {
		return err
	}
	for _, f := range []txtar.File{c.manifest, c.entry} {
		if err := os.WriteFile(filepath.Join(s.staged(), f.Name), f.Data, 0o666); err != nil {
			return err
		}
	}
	if entries, _ := fs.ReadDir(c.assets, "."); len(entries) == 0 {
		return nil
	}
	return os.CopyFS(filepath.Join(s.staged(), assetsName), c.assets)
}

func (s swap) commit() error {
	if err := moveIfThere(s.folder, s.retired()); err != nil {
		return err
	}
	if err := moveIfThere(filepath.Join(s.retired(), dataName), filepath.Join(s.staged(), dataName)); err != nil {
		return err
	}
	return os.Rename(s.staged(), s.folder)
}

// recover clears up after a swap, which it undoes if that stopped part way.
func (s swap) recover() error {
	if _, err := os.Lstat(s.folder); errors.Is(err, fs.ErrNotExist) {
		if err := moveIfThere(s.retired(), s.folder); err != nil {
			return err
		}
	}
	for _, hidden := range []string{s.staged(), s.retired()} {
		if err := moveIfThere(filepath.Join(hidden, dataName), filepath.Join(s.folder, dataName)); err != nil {
			return err
		}
		if err := os.RemoveAll(hidden); err != nil {
			return err
		}
	}
	return nil
}

func moveIfThere(from, to string) error {
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Rename(from, to)
}

// sameFiles reports whether two trees have the same files, hidden ones aside.
func sameFiles(a, b fs.FS) bool { return maps.Equal(digests(a), digests(b)) }

func digests(files fs.FS) map[string][sha256.Size]byte {
	all := map[string][sha256.Size]byte{}
	// What cannot be read is left out, and so differs.
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(files, path); err == nil && !strings.Contains("/"+path, "/.") {
			all[path] = sha256.Sum256(data)
		}
		return nil
	})
	return all
}
