package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

// Key finds the data/ of a package, if it has one.
var Key = new(inner.Key[*Data])

// Limits bound what a mod does with its data/.
type Limits struct {
	Bytes     int64
	Files     int    // folders count too
	WriteFuel uint64 // for waiting until the disk has a file
}

// Data is the [Tree] of a mod's data/, which it may also write. It is safe for
// concurrent use, and keeps nothing open between calls.
type Data struct {
	home   string // the folder that data/ is in
	limits Limits
	*ledger
	view func(*os.Root) fs.FS // how a folder is read, so that a test can give other modes

	owner  *owner.Mod // or nil: see [Data.OwnedBy]
	marked bool       // whether data/ has been given its mark; guarded by the ledger's lock
}

// NewData returns the data/ in home, which is an absolute path. Neither is made
// before the first write.
func NewData(home string, limits Limits) *Data {
	return &Data{home: home, limits: limits, ledger: ledgerOf(home), view: (*os.Root).FS}
}

// A visit is one operation on one path in data/. It holds the ledger's lock.
type visit struct {
	*Data
	root *os.Root
	fsys fs.FS // of root
	pay  Meter
	name string
}

// enter opens data/ for a visit. Unless it fails, leave must follow.
func (d *Data) enter(pay Meter, path string, create bool) (*visit, error) {
	name, err := inData.parse(pay, path)
	if err != nil {
		return nil, err
	}
	if err := pay(openFuel * (1 + depth(name))); err != nil {
		return nil, err
	}
	root, err := d.openOwn(pay, create)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	return &visit{d, root, d.view(root), pay, name}, nil
}

func (v *visit) leave() {
	v.mu.Unlock()
	v.root.Close()
}

// openHome opens the folder that holds data/.
func (d *Data) openHome(create bool) (*os.Root, error) {
	if create {
		if err := os.MkdirAll(d.home, 0o777); err != nil {
			return nil, err
		}
	}
	home, err := os.OpenRoot(d.home)
	if err != nil {
		return nil, absent(err)
	}
	return home, nil
}

func (d *Data) open(create bool) (*os.Root, error) {
	home, err := d.openHome(create)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if create {
		if err := home.Mkdir(string(inData), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	// A mod can ship data as a link, and a Root would follow one to its own code.
	if info, err := fs.Lstat(d.view(home), string(inData)); err != nil {
		return nil, absent(err)
	} else if filekind.Of(d.view(home), string(inData), info.Mode()) != filekind.Folder {
		return nil, ErrWrongKind
	}
	return home.OpenRoot(string(inData))
}

func absent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

// plain reports whether a mod may see a file. A link or a junction could lead
// anywhere, and a pipe would wait for ever.
func (v *visit) plain(name string, info fs.FileInfo) bool {
	kind := filekind.Of(v.fsys, name, info.Mode())
	return kind == filekind.File || kind == filekind.Folder
}

// find returns what is at the path, if every step to it is plain and spelt as given.
func (v *visit) find() (Entry, error) {
	e := Entry{Folder: true}
	if v.name == "." {
		return e, nil
	}
	for step := range steps(v.name) {
		if !e.Folder {
			return Entry{}, ErrNotFound
		}
		switch info, err := fs.Lstat(v.fsys, step); {
		case err != nil:
			return Entry{}, absent(err)
		case !v.plain(step, info):
			return Entry{}, ErrNotFound
		default:
			e = entryOf(info)
		}
	}
	// Some systems will have found another spelling, which only a listing shows.
	if _, known := v.entries[v.name]; !known {
		if err := v.survey(); err != nil {
			return Entry{}, err
		}
		if _, known = v.entries[v.name]; !known {
			return Entry{}, ErrNotFound
		}
	}
	return e, nil
}

// look calls use with the file, or the folder, that is at path. A data/ that has
// yet to be made is an empty folder, for which use is not called.
func (d *Data) look(pay Meter, path string, folder bool, use func(*visit, Entry) error) error {
	if path == "" && !folder {
		return ErrWrongKind
	}
	v, err := d.enter(pay, path, false)
	if path == "" && errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer v.leave()
	switch e, err := v.find(); {
	case err != nil:
		return err
	case e.Folder != folder:
		return ErrWrongKind
	default:
		return use(v, e)
	}
}

// Read implements [Tree].
func (d *Data) Read(pay Meter, path string, offset, length uint64) (part []byte, err error) {
	err = d.look(pay, path, false, func(v *visit, e Entry) (err error) {
		part, err = readPart(pay, v.fsys, v.name, e, offset, length)
		return err
	})
	return part, err
}

// List implements [Tree].
func (d *Data) List(pay Meter, path string) (entries []Entry, err error) {
	err = d.look(pay, path, true, func(v *visit, _ Entry) (err error) {
		entries, err = v.list(v.name)
		return err
	})
	return entries, err
}

// list returns what a mod may see of a folder.
func (v *visit) list(dir string) ([]Entry, error) {
	return list(v.fsys, dir, func(info fs.FileInfo) (bool, error) {
		if dir == "." && info.Name() == modfolder.Mark {
			return false, nil
		}
		if dir == "." && v.leftOver(info) {
			_ = v.root.Remove(info.Name()) // it counts for nothing, and the next listing tries again
		}
		return v.plain(path.Join(dir, info.Name()), info) && inData.shows(dir, info.Name()), v.pay(entryFuel + nameFuel*uint64(len(info.Name())))
	})
}

// Remove deletes a file, and the folders that are left empty.
func (d *Data) Remove(pay Meter, name string) error {
	return d.look(pay, name, false, func(v *visit, _ Entry) error {
		if err := pay(removeFuel * depth(name)); err != nil {
			return err
		}
		if err := v.root.Remove(name); err != nil {
			return err
		}
		v.stored.Add(-v.entries[name].Size)
		delete(v.entries, name)
		for dir := path.Dir(name); dir != "." && v.root.Remove(dir) == nil; dir = path.Dir(dir) {
			delete(v.entries, dir)
		}
		return nil
	})
}
