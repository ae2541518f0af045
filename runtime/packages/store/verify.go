package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// A Report is what [Store.Verify] looked at, and what it found wrong.
type Report struct {
	Generations, Packages int
	Problems              []error
}

// Verify checks every generation that is kept, every byte of their packages, and
// that no mod of the player's own has the id of one that is installed.
func (s *Store) Verify(ctx context.Context) (r Report, err error) {
	err = s.locked(ctx, func(t txn) error {
		numbers, err := installed.Numbers(t.root)
		if err != nil {
			return err
		}
		folder, err := t.survey()
		if err != nil {
			return err
		}
		found := func(err error) {
			if err != nil {
				r.Problems = append(r.Problems, err)
			}
		}
		var mods []lock.Mod
		lastIn := map[runtime.Fingerprint]int{}
		for i, n := range numbers {
			g, err := readGeneration(t.root, n)
			found(err)
			for _, m := range g.Lock.Mods {
				if lastIn[m.Content] == 0 {
					mods = append(mods, m)
				}
				if lastIn[m.Content] = n; i == len(numbers)-1 {
					found(folder.clash(m.ID))
					if _, err := installed.ReadHistory(t.root, m.ID); !errors.Is(err, fs.ErrNotExist) {
						found(err)
					}
				}
			}
		}
		for i, m := range mods {
			if err := t.report(ctx, i, len(mods), "checking %s %s", m.ID, m.Version); err != nil {
				return err
			}
			if err := t.check(m); err != nil {
				found(fmt.Errorf("in generation %d, %w", lastIn[m.Content], err))
			}
		}
		r.Generations, r.Packages = len(numbers), len(mods)
		return nil
	})
	return r, err
}

// check reads the whole of a stored package.
func (t txn) check(m lock.Mod) error {
	file, size, err := installed.OpenObject(t.root, m.Content)
	if err != nil {
		return damaged(m, err)
	}
	defer file.Close()
	source, err := archive.Read(file, size, t.limits)
	switch {
	case err != nil:
		return damaged(m, err)
	case source.Fingerprint() != m.Content || source.Manifest().ID != m.ID || source.Manifest().Version != m.Version:
		return damaged(m, errChanged)
	}
	return damaged(m, t.sameBytes(source))
}

var errChanged = errors.New("its package was changed after it was stored")

// sameBytes holds a stored package to what would be written for source, since a
// zip has room for bytes that no fingerprint covers.
func (t txn) sameBytes(source *runtime.Source) error {
	file, _, err := installed.OpenObject(t.root, source.Fingerprint())
	if err != nil {
		return err
	}
	defer file.Close()
	stored, written := sha256.New(), sha256.New()
	if _, err := io.Copy(stored, file); err != nil {
		return err
	}
	if err := archive.Write(written, source); err != nil {
		return err
	}
	if !bytes.Equal(stored.Sum(nil), written.Sum(nil)) {
		return errChanged
	}
	return nil
}

// damaged returns the error for a stored package that has a fault, or else nil.
func damaged(m lock.Mod, fault error) error {
	if r, ok := errors.AsType[*runtime.Refusal](fault); ok && r.Kind == runtime.RefusedTooLarge {
		return fmt.Errorf("mod `%s` %s in the store %s", m.ID, m.Version, r.Reason)
	} else if ok {
		fault = errChanged
	}
	if fault == nil {
		return nil
	}
	return fmt.Errorf("mod `%s` %s is damaged in the store: %w; install it again, or remove it", m.ID, m.Version, fault)
}
