package store

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// busyName is the file that is locked. The system unlocks it when its holder dies.
const busyName = "busy"

// A txn has a store to itself.
type txn struct {
	*Store
	ctx  context.Context
	root *os.Root
	// began is when it got the store.
	began time.Time
}

// create makes the store's folders.
func (s *Store) create() error {
	for _, name := range []string{installed.Objects, installed.Generations} {
		s.step()
		if err := os.MkdirAll(filepath.Join(s.path(), name), 0o777); err != nil {
			return fmt.Errorf("cannot make the store: %w", err)
		}
	}
	return errors.Join(syncDir(s.path()), syncDir(s.dir))
}

// locked calls work once no other process is at work in the store. If there is no
// store, it does not.
func (s *Store) locked(ctx context.Context, work func(txn) error) error {
	return s.reading(func(root *os.Root) error {
		// Made through the root, so that a link cannot put it elsewhere.
		file, err := root.OpenFile(busyName, os.O_RDONLY|os.O_CREATE, 0o666)
		if err != nil {
			return fmt.Errorf("cannot lock the store in %s: %w", s.dir, err)
		}
		file.Close()
		busy := flock.New(filepath.Join(s.path(), busyName))
		defer busy.Close()
		ok, err := busy.TryLock()
		if err == nil && !ok {
			_ = s.report(ctx, 0, 0, "waiting for another change to the store to finish") // the wait heeds ctx
			_, err = busy.TryLockContext(ctx, 10*time.Millisecond)
		}
		if err != nil {
			return fmt.Errorf("cannot lock the store in %s: %w", s.dir, err)
		}
		return work(txn{s, ctx, root, time.Now().UTC()})
	})
}

// change is locked for work that switches generations. If there is no store, its
// error is none.
func (s *Store) change(ctx context.Context, none error, work func(txn) (Change, error)) (c Change, _ error) {
	err := s.locked(ctx, func(t txn) (err error) {
		none = nil
		c, err = work(t)
		return err
	})
	return c, cmp.Or(err, none)
}

func (t txn) current() (Generation, error) {
	number, err := installed.Newest(t.root)
	if err != nil {
		return Generation{}, err
	}
	g, err := readGeneration(t.root, number)
	if err != nil && !errors.Is(err, installed.ErrNewer) {
		err = fmt.Errorf("%w; a rollback leaves it behind", err)
	}
	return g, err
}

// write makes a file appear whole, and its contents outlast a power cut.
func (t txn) write(name string, fill func(io.Writer) error) error {
	t.step()
	file, err := atomicfile.Create(t.root, name)
	if err == nil {
		defer file.Discard()
		t.step()
		buffered := bufio.NewWriter(file)
		err = errors.Join(fill(buffered), buffered.Flush())
	}
	if err == nil {
		t.step()
		err = file.Commit()
	}
	if err != nil {
		return fmt.Errorf("cannot write to the store in %s: %w", t.dir, err)
	}
	t.step()
	return nil
}

// keep stores a package, unless it is there and whole. It reports whether it wrote.
func (t txn) keep(source *runtime.Source) (bool, error) {
	if err := t.sameBytes(source); !errors.Is(err, errChanged) && !errors.Is(err, installed.ErrNoObject) {
		return false, err
	}
	name := installed.ObjectPath(source.Fingerprint())
	if err := t.discard(name); err != nil {
		return false, err
	}
	return true, t.write(name, func(w io.Writer) error { return archive.Write(w, source) })
}

func (t txn) writeBytes(name string, data []byte) error {
	return t.write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// commit completes a change by making next current, unless it is just like c.Before.
// asked picks the mods whose updates the player asked for. Packages and histories reach
// the disk first, and the rename that names the generation is the one step that counts.
func (t txn) commit(c Change, next Generation, asked func(id string) bool) (Change, error) {
	before := c.Before
	c.After = before
	if err := errors.Join(t.ctx.Err(), t.sync(installed.Objects)); err != nil {
		return c, err
	}
	if next.Previous == before.Number && len(lock.Compare(next.Lock, before.Lock)) == 0 && slices.EqualFunc(next.Requests, before.Requests, sameRequest) {
		return c, nil
	}
	next.Number = before.Number + 1
	data, err := installed.Encode(installed.Generation(next))
	if err == nil {
		err = t.trace(&c, next.Lock, asked)
	}
	if err == nil {
		err = t.writeBytes(installed.GenerationPath(next.Number), data)
	}
	if err != nil {
		return c, err
	}
	c.After = next
	return c, t.sync(installed.Generations)
}

func sameRequest(a, b Request) bool {
	return a.ID == b.ID && a.Range == b.Range && slices.Equal(a.Features, b.Features)
}

// discarded ends the name of a file that is on its way out.
const discarded = ".discarded"

// discard deletes a file, if it is there. It frees the name first: on some of
// Windows's file systems a deleted file keeps it for as long as a game has it open.
func (t txn) discard(name string) error {
	aside := path.Join(path.Dir(name), rand.Text()+discarded)
	t.step()
	if err := atomicfile.Rename(t.root, name, aside, time.Second); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot delete from the store in %s: %w", t.dir, err)
	}
	t.step()
	_ = t.root.RemoveAll(aside) // the next sweep tries again
	return nil
}

// sweep deletes the files in one of the store's folders that doomed picks, and
// what a killed process left half written. It returns how many of the first kind
// went, and the size of both.
func (t txn) sweep(dir string, doomed func(path string) bool) (files int, size int64, _ error) {
	entries, err := fs.ReadDir(t.root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, 0, err
	}
	for i, e := range entries {
		name, leftOver := path.Join(dir, e.Name()), atomicfile.IsTemporary(e.Name()) || path.Ext(e.Name()) == discarded
		if !leftOver && !doomed(name) {
			continue
		}
		if err := t.report(t.ctx, i, len(entries), "deleting %s", dir); err != nil {
			return files, size, err
		}
		info, err := e.Info()
		if leftOver {
			if t.step(); err == nil && t.root.Remove(name) == nil {
				size += info.Size()
			}
			continue
		}
		if err := cmp.Or(err, t.discard(name)); err != nil {
			return files, size, err
		}
		files, size = files+1, size+info.Size()
	}
	return files, size, t.sync(dir)
}

func (t txn) sync(dir string) error { return syncDir(filepath.Join(t.path(), dir)) }

// syncDir makes the names in a folder outlast a power cut. Windows has no such
// call, and journals them in order; some other file systems have none either.
func syncDir(dir string) error {
	if goruntime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(dir)
	if err == nil {
		defer file.Close()
		err = file.Sync()
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
