package manager

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

// Put writes a file in a mods folder that the manager holds in memory: a zip that the game
// has fetched or the player has dropped, or a script from an editor.
//
//	mods.Put(ctx, "brittle-1.0.0.pfxmod", zip)
//	mods.Put(ctx, "brittle/main.lua", script)
//
// All follows as in a folder on disk: the mod starts, or is reloaded with its state, or is
// refused. It compiles on the caller's goroutine, and the next [Manager.Step] has the notice.
// A file in a folder of [Config.Embedded] changes that mod, which stays the game's own.
// Nothing that is put outlasts the manager.
//
// The error is for a bad path, for a change that leaves an embedded mod with a bad manifest
// or another id, or is that of ctx. Nothing has then changed.
func (m *Manager[M]) Put(ctx context.Context, path string, contents []byte) error {
	name, inside, inFolder := strings.Cut(path, "/")
	if !fs.ValidPath(path) || inFolder == modfolder.IsArchive(name) {
		return fmt.Errorf("cannot put %s: it must be the name of a .pfxmod or a .zip, or a path in a mod's folder, such as `brittle/main.lua`", text.Quote(path))
	}
	contents = bytes.Clone(contents)
	return m.core.rewrite(ctx, name, func(f tree) error {
		f[inside] = contents
		return nil
	})
}

// Delete takes away a zip, a file or a whole folder that [Manager.Put] wrote. An embedded mod
// has its own file again. The error is [fs.ErrNotExist] if nothing was put there.
func (m *Manager[M]) Delete(ctx context.Context, path string) error {
	name, inside, inFolder := strings.Cut(path, "/")
	return m.core.rewrite(ctx, name, func(f tree) error {
		before := len(f)
		maps.DeleteFunc(f, func(file string, _ []byte) bool { return !inFolder || strings.HasPrefix(file+"/", inside+"/") })
		if len(f) == before {
			return fmt.Errorf("cannot delete %s from memory: %w", text.Quote(path), fs.ErrNotExist)
		}
		return nil
	})
}

// A tree is the contents of a folder, by path. A zip's is its bytes, under "".
type tree map[string][]byte

// rewrite changes what has been put under one name, and makes a plan.
func (c *core) rewrite(ctx context.Context, name string, change func(tree) error) error {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	f := tree{}
	maps.Copy(f, c.written[name])
	if err := change(f); err != nil {
		return err
	}
	if err := c.reconciler.Update(ctx, func(e reconcile.Edit) error { return c.offer(e, name, f) }); err != nil {
		return err
	}
	if c.written[name] = f; len(f) == 0 {
		delete(c.written, name)
	}
	return nil
}

func (c *core) offer(e reconcile.Edit, name string, f tree) error {
	own, isEmbedded := c.embedded[name]
	switch zip, zipped := f[""]; {
	case zipped:
		fsys, err := archive.Open(bytes.NewReader(zip), int64(len(zip)), c.limits)
		e.Hold(name, fsys, err)
	case isEmbedded:
		return c.patch(e, name, own.Manifest.ID, f)
	case len(f) == 0:
		e.Hold(name, nil, nil)
	default:
		fsys, err := f.fs(name)
		if err != nil {
			return err
		}
		e.Hold(name, fsys, nil)
	}
	return nil
}

// patch lays files over those of an embedded mod.
func (c *core) patch(e reconcile.Edit, folder, id string, over tree) error {
	shipped, err := fs.Sub(c.config.Embedded, folder)
	if err != nil {
		return err
	}
	all := tree{}
	if err := fs.WalkDir(shipped, ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			all[path], err = fs.ReadFile(shipped, path)
		}
		return err
	}); err != nil {
		return err
	}
	maps.Copy(all, over)
	fsys, err := all.fs(folder)
	if err != nil {
		return err
	}
	entry, err := c.config.ownEntry(folder, fsys, c.limits)
	if err != nil {
		return err
	} else if entry.Manifest.ID != id {
		return fmt.Errorf("mod `%s` is embedded, so its id cannot change to `%s`", id, entry.Manifest.ID)
	}
	e.Replace(entry)
	return nil
}

func (f tree) fs(folder string) (fs.FS, error) {
	var a txtar.Archive
	for _, path := range slices.Sorted(maps.Keys(f)) {
		a.Files = append(a.Files, txtar.File{Name: path, Data: f[path]})
	}
	fsys, err := txtar.FS(&a)
	if err != nil {
		return nil, fmt.Errorf("cannot put that in %s, where a file and a folder would have one name: %w", text.Quote(folder), err)
	}
	return fsys, nil
}
