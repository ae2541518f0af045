package files

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	api "github.com/pfx-mod/pfx/runtime/mods/files"
)

// A Config says where mods keep their data, and how much. A field that is zero
// has its default.
type Config struct {
	// Root, if it is set, puts each mod's data in Root/<id>/data and not in the
	// mod's own folder. Set it if that folder is not the player's to write, or if a
	// mod has none, as an embedded one does not.
	Root string

	// Bytes is the quota for each mod's data/. Default: 256 MiB.
	Bytes int64
	// Files is the most files and folders in it. Default: 1,024. Every write goes
	// through them all, for about 3,000 fuel each.
	Files int
	// WriteFuel is the price of waiting for the disk, at each write. Default:
	// 2,000,000, so the default budget buys four writes.
	WriteFuel uint64

	// OnError, if it is not nil, is told the system's error when a mod is told only
	// `io`. It is called from the mod's import.
	OnError func(*runtime.Mod, error)
}

// An Extension serves pfx:mods/files. Add it with [runtime.Host.Use].
type Extension struct{ config Config }

// New returns an extension. It touches no file until a mod does.
func New(c Config) *Extension {
	c.Bytes, c.Files, c.WriteFuel = cmp.Or(c.Bytes, 256<<20), cmp.Or(c.Files, 1024), cmp.Or(c.WriteFuel, 2_000_000)
	return &Extension{c}
}

// Tables implements [runtime.Extension].
func (*Extension) Tables() []string { return nil }

// Provides is for the host: see [runtime.Extension].
func (*Extension) Provides() []*schema.Interface { return []*schema.Interface{api.Interface} }

// Admit implements [runtime.Extension].
func (e *Extension) Admit(c *runtime.Candidate) error {
	api.AddToLinker(c.Linker, func(m *runtime.Mod) api.Host { return host{m, e.config.OnError} })
	home := c.Folder
	if e.config.Root != "" {
		home = filepath.Join(e.config.Root, c.Manifest().ID)
	}
	if !disk.Exists() {
		// The mod runs as it does on a peer whose disk has failed: each use of data/ gives `io`.
		home = cmp.Or(home, c.Manifest().ID)
	}
	if home == "" {
		if slices.ContainsFunc(c.World.Imports, usesData) {
			return errors.New("keeps files but has no folder to keep them in, so the game must set files.Config.Root")
		}
		return nil
	}
	home = disk.Abs(home) // the game may change its working folder later
	limits := folder.Limits{Bytes: e.config.Bytes, Files: e.config.Files, WriteFuel: e.config.WriteFuel}
	folder.Key.Set(c, folder.NewData(home, limits).OwnedBy(owner.Of(c.Source)))
	return nil
}

// usesData reports whether one of a mod's imports is of pfx:mods/files, and is
// for more than assets.
func usesData(i *schema.Interface) bool {
	return strings.HasPrefix(i.Name, "pfx:mods/files@") &&
		slices.ContainsFunc(api.Interface.Funcs, func(f *schema.Func) bool { return annotation.Gated(f.Meta) && i.Func(f.Name) != nil })
}
