package folder

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

// Several mods may have one id in turn, and so one home. Each has a data folder of its
// own. The one that was used last is data/, and the rest wait in modfolder.SetAside.
//
// A folder's mark lies beside it at first, so that data/ has only the mod's files.
// Before the folder is moved the mark goes inside it, and from then on that one counts.
// So whatever is renamed, and wherever a process is killed, a folder keeps its mark.

// OwnedBy makes d one mod's: it sees no data/ that another mod left. It returns d.
func (d *Data) OwnedBy(m *owner.Mod) *Data {
	d.owner = m
	return d
}

// openOwn opens the owner's data/, having brought it back or made it if need be.
func (d *Data) openOwn(pay Meter, create bool) (*os.Root, error) {
	if d.owner == nil {
		return d.open(create)
	}
	home, err := d.openHome(create)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	data, err := d.openIfOwn(home, false)
	if !errors.Is(err, ErrNotFound) {
		return data, err
	}
	own, err := d.findAside(pay, home)
	if err != nil {
		return nil, err
	} else if own == "" && !create {
		return nil, ErrNotFound // and nothing has moved
	}
	d.entries, d.marked = nil, false
	if err := d.setAside(home); err != nil {
		return nil, err
	}
	if own != "" {
		err = atomicfile.Rename(home, own, string(inData), patience)
	} else {
		err = owner.Write(home, d.owner.Mark(d.paths()))
	}
	if err != nil {
		return nil, err
	}
	return d.openIfOwn(home, create)
}

// openIfOwn opens data/. Its error is [ErrNotFound] if that is another mod's.
func (d *Data) openIfOwn(home *os.Root, create bool) (*os.Root, error) {
	beside, besideErr := owner.Read(home) // first, since a mark only ever moves inwards
	data, err := d.open(create)
	if err != nil {
		return nil, err
	}
	holder := data
	mark, err := owner.Read(data)
	if errors.Is(err, fs.ErrNotExist) {
		holder, mark, err = home, beside, besideErr
	}
	if !d.owns(data, mark, err) {
		data.Close()
		return nil, ErrNotFound
	}
	if !d.marked { // once, or two builds that take turns would wait for the disk at every call
		d.marked = true
		_ = owner.Write(holder, d.owner.Mark(d.paths())) // a disk that cannot be written can still be read
	}
	return data, nil
}

func (d *Data) paths() owner.Paths { return owner.Paths{Base: d.home} }

// owns reports whether a folder is the owner's, given the result of reading its mark.
func (d *Data) owns(data *os.Root, mark owner.Mark, err error) bool {
	if errors.Is(err, fs.ErrNotExist) {
		info, err := data.Stat(".")
		return err == nil && d.owner.Inherits(info.ModTime())
	}
	return err == nil && d.owner.Owns(mark, d.paths())
}

// setAside leaves home with no data/ and no mark.
func (d *Data) setAside(home *os.Root) error {
	data, err := d.open(false)
	if err == nil {
		// Closed before it moves, or Windows would refuse.
		if err = errors.Join(moveMarkInside(home, data), data.Close()); err == nil {
			err = d.moveAside(home)
		}
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := home.Remove(modfolder.Mark); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func moveMarkInside(home, data *os.Root) error {
	if _, err := owner.Read(data); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	mark, err := owner.Read(home) // one that is damaged is nobody's, as the zero Mark is
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return owner.Write(data, mark)
}

func (d *Data) moveAside(home *os.Root) error {
	if err := home.MkdirAll(modfolder.SetAside, 0o777); err != nil {
		return err
	}
	if !d.isFolder(home, modfolder.SetAside) {
		return ErrWrongKind
	}
	return atomicfile.Rename(home, string(inData), path.Join(modfolder.SetAside, rand.Text()), patience)
}

// findAside returns the path of the owner's folder among those set aside, or "".
func (d *Data) findAside(pay Meter, home *os.Root) (string, error) {
	if !d.isFolder(home, modfolder.SetAside) {
		return "", nil
	}
	aside, err := home.Open(modfolder.SetAside)
	if err != nil {
		return "", err
	}
	defer aside.Close()
	for { // one at a time, since a mod's folder may come with any number
		entries, err := aside.ReadDir(1)
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err == nil {
			err = pay(2 * openFuel)
		}
		if err != nil {
			return "", err
		}
		name := path.Join(modfolder.SetAside, entries[0].Name())
		if !d.isFolder(home, name) {
			continue
		}
		data, err := home.OpenRoot(name)
		if err != nil {
			return "", err
		}
		mark, err := owner.Read(data)
		own := d.owns(data, mark, err)
		if data.Close(); own {
			return name, nil
		}
	}
}

func (d *Data) isFolder(home *os.Root, name string) bool {
	info, err := fs.Lstat(d.view(home), name)
	return err == nil && filekind.Of(d.view(home), name, info.Mode()) == filekind.Folder
}
