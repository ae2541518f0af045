package folder

import "io/fs"

// Assets is the [Tree] of a package's assets. They are in memory, so the answers
// and their cost are the same on every machine.
type Assets struct {
	// FS has files that are an [io.ReaderAt].
	FS fs.FS
}

func (a Assets) find(pay Meter, path string) (name string, e Entry, err error) {
	if name, err = inAssets.parse(pay, path); err != nil {
		return "", Entry{}, err
	}
	if err := pay(assetFuel); err != nil {
		return "", Entry{}, err
	}
	info, err := fs.Stat(a.FS, name)
	if err != nil {
		return "", Entry{}, ErrNotFound
	}
	return name, entryOf(info), nil
}

// Read implements [Tree].
func (a Assets) Read(pay Meter, path string, offset, length uint64) ([]byte, error) {
	name, e, err := a.find(pay, path)
	if err != nil {
		return nil, err
	}
	return readPart(pay, a.FS, name, e, offset, length)
}

// List implements [Tree].
func (a Assets) List(pay Meter, path string) ([]Entry, error) {
	name, e, err := a.find(pay, path)
	switch {
	case err != nil:
		return nil, err
	case !e.Folder:
		return nil, ErrWrongKind
	}
	return list(a.FS, name, func(info fs.FileInfo) (bool, error) {
		return inAssets.shows(name, info.Name()), pay(assetFuel + nameFuel*uint64(len(info.Name())))
	})
}
