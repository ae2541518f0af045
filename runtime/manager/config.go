package manager

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// A Config says where mods come from. The zero Config has none: see [Manager.Put].
//
// In a browser, which has no disk, Dirs are empty and Watch does nothing.
type Config struct {
	// Dirs are mods folders, which may hold folders, zips and installed mods, or be missing.
	Dirs []string
	// Embedded has a folder for each of the game's own mods. The player can turn them off,
	// but no other mod can take their ids.
	Embedded fs.FS
	// Entries are single mods, from [packages.Open] or [packages.FromFS].
	Entries []packages.Entry
	// Modules are gameplay modules, from [live.ReadProject]. They come before the mods.
	Modules []live.File

	// Home is the folder for the player's choices and grants, and for the data of mods that
	// have no folder. Keep it out of Dirs. If it is empty, nothing is kept on disk.
	Home string
	// Storage keeps the player's choices and grants in place of Home, as a browser needs: see [LocalStorage].
	Storage Storage
	// Watch reloads each mod as its files change, and starts and removes mods as they
	// come and go. The clock decides the tick, so lockstep peers use [Manager.Rescan].
	Watch bool

	// Lock, if it is set, runs only the builds that it names. A module or an embedded mod
	// that it has no entry for runs too.
	Lock *lock.Lock
	// Lineup runs a server's mods, in its order and with its settings, in place of the
	// player's. Only local mods follow the player's choices.
	Lineup *Lineup

	// Faults says when a mod that fails is restarted. Default: [faults.Restart]. With
	// Faults.Faults set to 1, a mod's own first fault disables it.
	Faults faults.Policy
	// Forget tells the game to forget what a mod has registered: when it has stopped or
	// left, and before it starts again. The game's state for the mod outlasts a restart.
	Forget func(id string)
	// Layers is given the data layers of the shared mods, in order: before the first mod
	// starts, and whenever they change.
	Layers func([]*layers.Layer)
}

// sources returns what package reconcile needs to find the mods. embedded is from [Config.embedded].
func (c Config) sources(embedded map[string]packages.Entry) (rc reconcile.Config, _ error) {
	rc = reconcile.Config{Dirs: slices.Clone(c.Dirs), Lock: c.Lock}
	if c.Home != "" {
		rc.Data = filepath.Join(c.Home, embeddedName)
	}
	for _, f := range c.Modules {
		if slices.ContainsFunc(rc.Modules, func(other reconcile.File) bool { return other.ID == f.ID }) {
			return rc, fmt.Errorf("two modules have the id `%s`", f.ID)
		}
		rc.Modules = append(rc.Modules, reconcile.File(f))
	}
	for _, folder := range slices.Sorted(maps.Keys(embedded)) {
		rc.Entries = append(rc.Entries, embedded[folder])
	}
	for _, e := range c.Entries {
		rc.Entries = append(rc.Entries, c.housed(e))
	}
	if c.Lineup != nil {
		if c.Lock != nil {
			return rc, errors.New("a manager takes a Lock or a Lineup, and not both")
		}
		l, err := lock.New(plan.Lineup, c.Lineup.Mods)
		if err != nil {
			return rc, fmt.Errorf("the lineup is not valid: %w", err)
		}
		rc.Lock = &l
	}
	rc.Own = func(e packages.Entry) bool { return c.isOwn(e.Form, e.Path) }
	rc.Exempt = func(e packages.Entry) bool {
		_, named := rc.Lock.Get(e.Manifest.ID)
		return !named && (c.Lineup != nil || rc.Own(e))
	}
	return rc, nil
}

// embedded reads the manifests of the game's own mods, by folder. A bad one is the game's mistake.
func (c Config) embedded(limits runtime.Limits) (map[string]packages.Entry, error) {
	if c.Embedded == nil {
		return nil, nil
	}
	folders, err := fs.ReadDir(c.Embedded, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot list the embedded mods: %w", err)
	}
	entries := map[string]packages.Entry{}
	for _, folder := range folders {
		if !folder.IsDir() || modfolder.IsClutter(folder.Name()) {
			continue
		}
		fsys, err := fs.Sub(c.Embedded, folder.Name())
		if err != nil {
			return nil, err
		}
		if entries[folder.Name()], err = c.ownEntry(folder.Name(), fsys, limits); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (c Config) ownEntry(folder string, fsys fs.FS, limits runtime.Limits) (packages.Entry, error) {
	e, err := packages.FromFS(fsys, limits)
	if err != nil {
		return e, fmt.Errorf("in the embedded folder %s, %w", folder, err)
	}
	e.Path = "" // it is the game's own, even while it is read from disk
	return c.housed(e), nil
}

// housed gives a mod that has no folder one for its data.
func (c Config) housed(e packages.Entry) packages.Entry {
	if e.Form == packages.Embedded && e.Path == "" && c.Home != "" {
		e.Path = filepath.Join(c.Home, embeddedName, e.Manifest.ID)
	}
	return e
}

// isOwn reports whether a mod is built into the game, and not in a folder that anyone might fill.
func (c Config) isOwn(form packages.Form, path string) bool {
	return form == packages.Embedded && (path == "" || filepath.Dir(path) == filepath.Join(c.Home, embeddedName))
}
