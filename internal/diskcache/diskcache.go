// Package diskcache keeps blobs in a folder that many processes may share.
//
// An entry is one file, which arrives by a rename and carries a checksum, so no
// lock is needed and a reader gets either what was written or nothing.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/filekind"
)

const (
	entrySuffix   = ".pfxcache"
	partialSuffix = ".pfxcache-part"
	// abandoned is the age at which a partial entry's writer is taken to be dead.
	abandoned = time.Hour
)

// A Key names an entry.
type Key = [sha256.Size]byte

// A Dir is a cache. It never touches a file in its folder that is not its own.
type Dir struct {
	Path string
	// MaxBytes bounds the entries. Those that were used longest ago go first.
	MaxBytes int64
}

// Get returns an entry, unless it is missing or damaged.
func (d Dir) Get(key Key) (data []byte, ok bool) {
	path := d.path(key)
	if info, err := os.Stat(path); err != nil || !filekind.IsFile(info) {
		return nil, false
	}
	file, err := os.ReadFile(path)
	if err != nil || len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], checksum(key, file[sha256.Size:])) {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // a cache may be read-only
	return file[sha256.Size:], true
}

// Put adds or replaces an entry, and then makes room for it.
func (d Dir) Put(key Key, data []byte) error {
	if size := int64(sha256.Size + len(data)); size > d.MaxBytes {
		return fmt.Errorf("it takes %d bytes, but the whole cache may take only %d", size, d.MaxBytes)
	}
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(d.Path, "*"+partialSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, sumErr := file.Write(checksum(key, data))
	_, dataErr := file.Write(data)
	// The folder says who may read: a server may run as another user than its operator.
	_ = file.Chmod(0o644) // not every file system has modes
	if err := errors.Join(sumErr, dataErr, file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), d.path(key)); err != nil {
		return err
	}
	d.trim(filepath.Base(d.path(key)))
	return nil
}

// trim removes what it can, other than the entry named keep, until the rest fit.
func (d Dir) trim(keep string) {
	listing, _ := os.ReadDir(d.Path) // what cannot be listed cannot be removed
	var entries []fs.FileInfo
	var total int64
	for _, e := range listing {
		switch info, err := e.Info(); {
		case err != nil || !filekind.IsFile(info):
		case strings.HasSuffix(e.Name(), entrySuffix):
			entries, total = append(entries, info), total+info.Size()
		case strings.HasSuffix(e.Name(), partialSuffix) && time.Since(info.ModTime()) > abandoned:
			os.Remove(filepath.Join(d.Path, e.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, e := range entries {
		if total > d.MaxBytes && e.Name() != keep {
			// Another process may have got there first.
			if err := os.Remove(filepath.Join(d.Path, e.Name())); err == nil || errors.Is(err, fs.ErrNotExist) {
				total -= e.Size()
			}
		}
	}
}

func (d Dir) path(key Key) string {
	return filepath.Join(d.Path, fmt.Sprintf("%x%s", key, entrySuffix))
}

// checksum covers the key too, so that a file under another's name is damaged.
func checksum(key Key, data []byte) []byte {
	h := sha256.New()
	h.Write(key[:])
	h.Write(data)
	return h.Sum(nil)
}
