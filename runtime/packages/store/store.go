// Package store installs mods, with what they need, into a dot-folder of a mods
// folder, where packages.LoadDir finds them.
//
// A package is kept once, under its fingerprint. Each change adds a generation,
// in one step, so a game that is loading and a machine that has crashed both see
// the whole of the old one or the whole of the new. Changes wait for each other,
// across processes. Nothing outside the dot-folder is ever written.
//
// A game takes no lock and keeps no file open. It refuses a package that has been changed,
// with the mods that need it. If the current generation cannot be read, it loads only the
// player's own mods. The store has no links, so it may be copied or zipped.
//
// # Choosing versions
//
// Versions are chosen by PubGrub, which finds a solution if there is one, whatever the order
// of the files. That has one version of each id, nothing that is not needed, and no cycle
// of required dependencies.
//
// The installed version is preferred, even if a new mod must then be older; then the newest
// release; then the newest pre-release. For a capability, a provider that is needed anyway is
// preferred; then the one in use; then one that is installed; then the first by id.
//
// The store keeps what the player's own mods depend on and takes nothing that they conflict
// with, but does not fetch what they lack.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// A Generation is the installed mods at one time.
type Generation struct {
	// Number counts from 1. Generation 0 is the empty one before any other.
	Number int `json:"number"`
	// Previous is where a rollback goes from here, or -1.
	Previous int `json:"previous"`
	// Action says what made it, such as "install base".
	Action string `json:"action"`
	// Requests are the mods that were asked for, by id. The lock has what they need too.
	Requests []Request `json:"requests"`
	Lock     lock.Lock `json:"lock"`
}

// A Request is a mod that the player asked for.
type Request = struct {
	ID    string `json:"id"`
	Range string `json:"range"`
	// Features are the ones asked for, sorted, with "default" unless it was turned off.
	Features []string `json:"features"`
}

func readGeneration(root *os.Root, number int) (Generation, error) {
	g, err := installed.Read(root, number)
	return Generation(g), err
}

// A Store is the installed mods of one mods folder. It holds nothing open, and is
// safe for concurrent use.
type Store struct {
	// Progress, if it is set, is told of each part of long work before it starts.
	Progress func(Progress)

	dir    string
	limits runtime.Limits
	step   func() // called between one write and the next, for tests to stop at
}

// Progress is what a [Store] is about to do.
type Progress struct {
	// Doing is a few words that are safe to print, such as "storing base 1.2.0".
	Doing string
	// Done is how many parts of this kind are finished, of Total, which may be 0.
	Done, Total int
}

// New returns the store of the mods folder dir, which need not exist yet.
// Packages are held to the limits on size, which should be the game's.
func New(dir string, limits runtime.Limits) *Store {
	return &Store{dir: dir, limits: limits, step: func() {}}
}

// A Change is a switch of generations. If there was nothing to change, Before
// and After are the same one.
type Change struct {
	Before, After Generation
	// Repaired are the ids of mods whose packages were damaged, and are whole again.
	Repaired []string
	// SetAside are the ids that have gone to another mod than the last to have them, and
	// not by an update that the player asked for. The earlier mod's grants and data wait
	// for it to come back.
	SetAside []string
}

// Differences returns what the change did to each mod, with After's as Want and
// Before's as Have.
func (c Change) Differences() []lock.Difference { return lock.Compare(c.After.Lock, c.Before.Lock) }

// Current returns the generation that a game would load now.
func (s *Store) Current() (g Generation, err error) {
	g.Previous = -1
	err = s.reading(func(root *os.Root) error {
		return installed.View(root, func(current installed.Generation) { g = Generation(current) })
	})
	return g, err
}

// Generations returns those that are kept, oldest first. It leaves out any that
// cannot be read, which [Store.Verify] reports.
func (s *Store) Generations() (all []Generation, err error) {
	err = s.reading(func(root *os.Root) error {
		numbers, err := installed.Numbers(root)
		for _, n := range numbers {
			if g, err := readGeneration(root, n); err == nil {
				all = append(all, g)
			}
		}
		return err
	})
	return all, err
}

func (s *Store) path() string { return filepath.Join(s.dir, installed.Dir) }

// reading calls read with the store's folder, if there is one.
func (s *Store) reading(read func(*os.Root) error) error {
	root, err := os.OpenRoot(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot open the store: %w", err)
	}
	defer root.Close()
	return read(root)
}

// report tells of the next part of the work, unless ctx has ended.
func (s *Store) report(ctx context.Context, done, total int, format string, args ...any) error {
	if s.Progress != nil {
		s.Progress(Progress{fmt.Sprintf(format, args...), done, total})
	}
	return ctx.Err()
}
