package homefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/filekind"
)

// A File is where contents are kept: at a [Path], or [In] a game's own storage. It prints as its name.
type File interface {
	// read may stop once it has over maxBytes. Its error is [fs.ErrNotExist] if there is no file.
	read() ([]byte, error)
	write([]byte) error
	// moveTo gives it a name beside its own. Its error is [fs.ErrExist] if that is taken.
	moveTo(name string) error
	// locked keeps others from changing the file while do runs.
	locked(do func(File) error) error
}

// A Path is a file on disk.
type Path string

var errNotPlain = errors.New("not a plain file")

func (p Path) read() ([]byte, error) {
	if info, err := os.Stat(string(p)); err != nil {
		return nil, err
	} else if !filekind.IsFile(info) {
		return nil, errNotPlain
	}
	f, err := os.Open(string(p))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return bounded.Read(f, maxBytes)
}

func (p Path) write(data []byte) error { return atomicfile.WriteFile(string(p), data) }

func (p Path) moveTo(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fs.ErrExist
	}
	return os.Rename(string(p), name)
}

// The lock is on a file of its own, since each change replaces this one.
func (p Path) locked(do func(File) error) error {
	target, _ := filepath.EvalSymlinks(string(p))
	path := cmp.Or(target, string(p))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if runtime.GOOS == "js" { // Node has files, but no locks on them
		storing.Lock()
		defer storing.Unlock()
		return do(Path(path))
	}
	busy := flock.New(path+".lock", flock.SetPermissions(0o666))
	if err := busy.Lock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer busy.Close()
	return do(Path(path))
}

// A Storage is as package manager describes it.
type Storage interface {
	Load(name string) ([]byte, error)
	Save(name string, contents []byte) error
}

// In returns the file of that name in a storage.
func In(s Storage, name string) File { return stored{storage: s, name: name} }

type stored struct {
	storage Storage
	name    string
	held    bool // whether its user holds storing
}

// storing is held during every call to a storage, which several managers may share.
var storing sync.Mutex

func (s stored) String() string { return s.name }

func (s stored) read() ([]byte, error) {
	if !s.held {
		storing.Lock()
		defer storing.Unlock()
	}
	data, err := s.storage.Load(s.name)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", s, err)
	} else if len(data) == 0 {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

func (s stored) write(data []byte) error { return s.storage.Save(s.name, data) }

func (s stored) moveTo(name string) error {
	to := stored{s.storage, name, s.held}
	if _, err := to.read(); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	data, err := s.read()
	if err != nil {
		return err
	}
	if err := to.write(data); err != nil {
		return err
	}
	return s.write(nil)
}

func (s stored) locked(do func(File) error) error {
	storing.Lock()
	defer storing.Unlock()
	s.held = true
	return do(s)
}
