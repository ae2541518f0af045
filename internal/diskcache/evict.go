package diskcache

// The entries that were used longest ago are evicted first. By itself that rule fails
// a game whose mods do not quite fit: each run loads them in the same order, so each
// miss evicts the entry that is wanted next, and nothing ever hits.
//
// So, as in LIRS, an evicted entry leaves a ghost with the time of its last use. It may
// come back only in place of entries that have not been used since that time. An entry
// that the cache has never seen is always admitted.

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/filekind"
)

const (
	// abandoned is the age at which a partial file's writer is taken to be dead.
	abandoned = time.Hour
	// spareGhosts is how many more ghosts than entries are kept.
	spareGhosts = 256
)

// ownName matches the names that this package gives to files, and no others.
var ownName = regexp.MustCompile(`^([0-9a-f]{64})(?:(\.pfxcache|\.pfxcache-ghost)|\.[0-9]+(\.pfxcache-part))$`)

// A file is one of the cache's own.
type file struct {
	key  Key
	path string
	size int64
	used time.Time
}

// list returns the cache's files by suffix, with those that were used longest ago first.
func (d Dir) list() map[string][]file {
	listing, _ := os.ReadDir(d.Path) // what cannot be listed cannot be removed
	files := map[string][]file{}
	for _, e := range listing {
		name := ownName.FindStringSubmatch(e.Name())
		info, err := e.Info()
		if name == nil || err != nil || !filekind.IsFile(info) {
			continue
		}
		key, _ := hex.DecodeString(name[1]) // it matched
		suffix := name[2] + name[3]
		files[suffix] = append(files[suffix], file{Key(key), filepath.Join(d.Path, e.Name()), info.Size(), info.ModTime()})
	}
	for _, list := range files {
		slices.SortStableFunc(list, func(a, b file) int { return a.used.Compare(b.used) })
	}
	return files
}

// admits reports whether an entry of that size may be added.
func (d Dir) admits(key Key, size int64) bool {
	ghost, err := os.Lstat(d.path(key, ghostSuffix))
	if err != nil {
		return true
	}
	now := time.Now() // a later time is from a wrong clock, and must not hold a place for ever
	for _, e := range d.list()[entrySuffix] {
		if e.key != key && !e.used.Before(ghost.ModTime()) && !e.used.After(now) {
			size += e.size
		}
	}
	return size <= d.MaxBytes
}

// trim evicts what it can, other than the entry just added, until the rest fit. It also
// removes what killed writers left, and the ghosts that are of no more use.
func (d Dir) trim(added Key) {
	files := d.list()
	entries, ghosts := files[entrySuffix], files[ghostSuffix]
	for _, f := range files[partialSuffix] {
		if f.key == added || time.Since(f.used) > abandoned {
			os.Remove(f.path)
		}
	}
	for i, f := range ghosts {
		if f.key == added || i < len(ghosts)-len(entries)-spareGhosts {
			os.Remove(f.path)
		}
	}
	var total int64
	for _, e := range entries {
		total += e.size
	}
	for _, e := range entries {
		if total > d.MaxBytes && e.key != added && d.evict(e) {
			total -= e.size
		}
	}
}

// evict puts a ghost in the place of an entry, and reports whether the entry is gone.
func (d Dir) evict(e file) bool {
	if err := os.Remove(e.path); err != nil {
		return errors.Is(err, fs.ErrNotExist) // another process got there first
	}
	// Without its ghost, an entry only counts as new.
	path := d.path(e.key, ghostSuffix)
	if ghost, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644); err == nil {
		ghost.Close()
		_ = os.Chtimes(path, time.Time{}, e.used)
	}
	return true
}
