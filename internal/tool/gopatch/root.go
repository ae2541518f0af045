package gopatch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root returns a GOROOT that can be overlaid. That is goroot itself, unless the go command has
// downloaded it to the module cache, where it allows no overlay. Then it is a copy, which is
// made once and kept in cache.
func Root(goroot, moduleCache, cache string) (string, error) {
	if below, err := filepath.Rel(moduleCache, goroot); err != nil || !filepath.IsLocal(below) {
		return goroot, nil //nolint:nilerr // they are on different volumes
	}
	// The folder's name has the version, and what is in the module cache never changes.
	copied := filepath.Join(cache, fmt.Sprintf("go-%.8x", sha256.Sum256([]byte(filepath.Base(goroot)))))
	if _, err := os.Stat(copied); err == nil {
		return copied, nil
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, os.DirFS(goroot)); err != nil {
		return "", err
	}
	err = os.Rename(draft, copied)
	if _, missing := os.Stat(copied); missing != nil { // or else another build may have got there first
		return "", errors.Join(err, missing)
	}
	return copied, nil
}
