// Package diskcache keeps blobs in a folder that many processes may share.
//
// An entry is one file, which arrives by a rename and carries a checksum, so no
// lock is needed and a reader gets either what was written or nothing.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
)

// A Key names an entry.
type Key = [sha256.Size]byte

// A Dir is a cache. It never touches a file in its folder that is not its own.
type Dir struct {
	Path string
	// MaxBytes bounds the entries. See evict.go for which of them stay.
	MaxBytes int64
}

// DefaultMaxBytes bounds a cache whose user has not chosen a size.
const DefaultMaxBytes = 1 << 30

// UserFolder returns the folder of the user's own cache, or "" if there is no place for one.
func UserFolder() string {
	user, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(user, "pfx")
}

// A file's name is its key in hex, and then one of these.
const (
	entrySuffix = ".pfxcache"
	// A partial file is an entry that is being written. A random number precedes the suffix.
	partialSuffix = ".pfxcache-part"
	// A ghost is an empty file that says when an entry that is not kept was last wanted.
	ghostSuffix = ".pfxcache-ghost"
)

// An entry starts with the length of its data and a CRC-32C, both little-endian.
const headerSize = 8 + 4

var errInUse = errors.New("taken by entries that are still in use")

// Get returns an entry, unless it is missing or damaged.
func (d Dir) Get(key Key) (data []byte, ok bool) {
	path := d.path(key, entrySuffix)
	info, err := os.Stat(path)
	if err != nil || !filekind.IsFile(info) {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	head, size := make([]byte, headerSize), info.Size()-headerSize
	if _, err := io.ReadFull(file, head); err != nil || binary.LittleEndian.Uint64(head) != uint64(size) {
		return nil, false
	}
	data = make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil || !bytes.Equal(head, header(key, data)) {
		return nil, false
	}
	touch(path)
	return data, true
}

// Put adds or replaces an entry, whose data is the parts in order, and evicts others
// to make room for it.
func (d Dir) Put(key Key, parts ...[]byte) error {
	parts = append([][]byte{header(key, parts...)}, parts...)
	size := int64(totalSize(parts))
	if size > d.MaxBytes {
		return fmt.Errorf("it takes %d bytes, but the whole cache may take only %d", size, d.MaxBytes)
	}
	if !d.admits(key, size) {
		touch(d.path(key, ghostSuffix))
		return fmt.Errorf("it takes %d bytes, but the cache's %d are %w", size, d.MaxBytes, errInUse)
	}
	if err := d.write(key, parts); err != nil {
		return err
	}
	d.trim(key)
	return nil
}

func (d Dir) write(key Key, parts [][]byte) error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(d.Path, fmt.Sprintf("%x.*%s", key, partialSuffix))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	for i := 0; err == nil && i < len(parts); i++ {
		_, err = file.Write(parts[i])
	}
	// The folder says who may read: a server may run as another user than its operator.
	_ = file.Chmod(0o644) // not every file system has modes
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	touch(file.Name())
	root, err := os.OpenRoot(d.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	err = atomicfile.Rename(root, filepath.Base(file.Name()), filepath.Base(d.path(key, entrySuffix)), time.Second)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another writer of the same entry finished first, and removed this file
	}
	return err
}

func (d Dir) path(key Key, suffix string) string {
	return filepath.Join(d.Path, fmt.Sprintf("%x%s", key, suffix))
}

// touch records a use, if the cache can be written.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// header's checksum covers the key too, so that a file under another's name is damaged.
func header(key Key, parts ...[]byte) []byte {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	sum.Write(key[:])
	for _, part := range parts {
		sum.Write(part)
	}
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint64(nil, uint64(totalSize(parts))), sum.Sum32())
}

func totalSize(parts [][]byte) (n int) {
	for _, part := range parts {
		n += len(part)
	}
	return n
}
