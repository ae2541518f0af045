package folder

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// A Meter takes fuel for work that is about to be done. Its error ends the work.
type Meter func(fuel uint64) error

// A unit of fuel stands for about a nanosecond, as it does in a mod's own code.
const (
	nameFuel   = 100     // for each byte that the rule is applied to
	assetFuel  = 1_000   // to find or list an asset
	openFuel   = 20_000  // to open data/, and for each name in a path
	entryFuel  = 2_000   // to list a name in data/
	removeFuel = 200_000 // for each name in a path
)

// MaxRead is the most bytes that one read returns.
const MaxRead = 16 << 20

// An Entry is a file or a folder.
type Entry struct {
	Name   string
	Folder bool
	Size   int64 // 0 for a folder
}

func entryOf(info fs.FileInfo) Entry {
	if info.IsDir() {
		return Entry{Name: info.Name(), Folder: true}
	}
	return Entry{Name: info.Name(), Size: info.Size()}
}

// A Tree is assets/ or data/, to read.
type Tree interface {
	// Read returns up to length bytes of a file, from offset.
	Read(pay Meter, path string, offset, length uint64) ([]byte, error)
	// List returns what is in a folder, sorted by the bytes of the names.
	List(pay Meter, path string) ([]Entry, error)
}

// readPart reads from a file that has been found to be e.
func readPart(pay Meter, fsys fs.FS, name string, e Entry, offset, length uint64) ([]byte, error) {
	offset = min(offset, uint64(e.Size))
	length = min(length, uint64(e.Size)-offset)
	switch {
	case e.Folder:
		return nil, ErrWrongKind
	case length > MaxRead:
		return nil, ErrTooLarge
	}
	if err := pay(length); err != nil || length == 0 {
		return nil, err
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	part := make([]byte, length)
	n, err := file.(io.ReaderAt).ReadAt(part, int64(offset))
	if errors.Is(err, io.EOF) { // it has shrunk since
		err = nil
	}
	return part[:n], err
}

// list returns the entries of a folder that keep accepts, in order. It reads a
// few at a time, so that an error from keep ends the work early.
func list(fsys fs.FS, name string, keep func(fs.FileInfo) (bool, error)) (entries []Entry, err error) {
	dir, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for {
		batch, err := dir.(fs.ReadDirFile).ReadDir(32)
		if errors.Is(err, io.EOF) {
			slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		for _, e := range batch {
			info, err := e.Info()
			if err != nil {
				continue // it has gone since
			}
			if kept, err := keep(info); err != nil {
				return nil, err
			} else if kept {
				entries = append(entries, entryOf(info))
			}
		}
	}
}
