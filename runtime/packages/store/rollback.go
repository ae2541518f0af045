package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

var errNoHistory = errors.New("there is no earlier generation to roll back to")

// Rollback undoes the last install or removal that has not been undone yet. If
// the current generation cannot be read, it goes to the newest that can.
func (s *Store) Rollback(ctx context.Context) (Change, error) { return s.rollback(ctx, -1) }

// RollbackTo goes to any generation that is kept, which may undo a rollback.
func (s *Store) RollbackTo(ctx context.Context, number int) (Change, error) {
	if number < 0 {
		return Change{}, fmt.Errorf("there is no generation %d", number)
	}
	return s.rollback(ctx, number)
}

// rollback adds a copy of an earlier generation, once it has checked its packages.
func (s *Store) rollback(ctx context.Context, number int) (Change, error) {
	return s.change(ctx, errNoHistory, func(t txn) (Change, error) { return t.rollback(number) })
}

func (t txn) rollback(number int) (c Change, err error) {
	if c.Before, err = t.current(); errors.Is(err, installed.ErrNewer) {
		return c, err
	} else if err != nil {
		if c.Before, err = t.standIn(); err != nil {
			return c, err
		}
	}
	if number < 0 {
		number = c.Before.Previous
	}
	if number < 0 {
		return c, errNoHistory
	}
	target, err := readGeneration(t.root, number)
	switch {
	case number > c.Before.Number:
		return c, fmt.Errorf("there is no generation %d: the newest is %d", number, c.Before.Number)
	case errors.Is(err, fs.ErrNotExist):
		return c, fmt.Errorf("cannot roll back to generation %d, since it has been collected", number)
	case err != nil:
		return c, err
	case number == c.Before.Number:
		c.After = c.Before
		return c, nil
	}
	folder, err := t.survey()
	if err != nil {
		return c, err
	}
	var problems []error
	for i, m := range target.Lock.Mods {
		if err := t.report(t.ctx, i, len(target.Lock.Mods), "checking %s %s", m.ID, m.Version); err != nil {
			return c, err
		}
		problems = append(problems, folder.clash(m.ID), t.check(m))
	}
	if err := errors.Join(problems...); err != nil {
		return c, fmt.Errorf("cannot roll back to generation %d:\n%w", number, err)
	}
	target.Action = fmt.Sprintf("rollback to %d", number)
	return t.commit(c, target, func(string) bool { return false })
}

// standIn takes the place of a current generation that cannot be read. No game can
// load its mods, so it has none.
func (t txn) standIn() (g Generation, _ error) {
	numbers, err := installed.Numbers(t.root)
	for _, n := range numbers {
		if _, err := readGeneration(t.root, n); err == nil {
			g.Previous = n
		}
		g.Number = n
	}
	return g, err
}

// Collected is what [Store.Collect] deleted.
type Collected struct {
	Generations, Packages int
	Bytes                 int64
}

// Collect deletes every generation but the current one and those that keep
// rollbacks would reach, and then every package that none of them has. It is safe
// while a game runs or loads.
func (s *Store) Collect(ctx context.Context, keep int) (c Collected, err error) {
	err = s.locked(ctx, func(t txn) error {
		g, err := t.current()
		if err != nil {
			return err
		}
		live := map[string]bool{}
		for ; ; keep-- {
			live[installed.GenerationPath(g.Number)] = true
			for _, m := range g.Lock.Mods {
				live[installed.ObjectPath(m.Content)] = true
			}
			if keep <= 0 || g.Previous < 0 {
				break
			}
			if g, err = readGeneration(t.root, g.Previous); errors.Is(err, fs.ErrNotExist) {
				break
			} else if err != nil {
				return fmt.Errorf("%w; to delete it, keep fewer", err)
			}
		}
		numbers, err := installed.Numbers(t.root)
		if err != nil {
			return err
		}
		old := map[string]bool{}
		for _, n := range numbers {
			old[installed.GenerationPath(n)] = !live[installed.GenerationPath(n)]
		}
		// Generations go first, so that none is ever left without its packages.
		if c.Generations, c.Bytes, err = t.sweep(installed.Generations, func(path string) bool { return old[path] }); err != nil {
			return err
		}
		_, size, err := t.sweep(installed.Histories, func(string) bool { return false })
		if c.Bytes += size; err != nil {
			return err
		}
		c.Packages, size, err = t.sweep(installed.Objects, func(path string) bool { return !live[path] && strings.HasSuffix(path, archive.Ext) })
		c.Bytes += size
		return err
	})
	return c, err
}
