package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/text"
)

// Loaded is what [Host.LoadDir] found. Both lists are in the order of the
// folders' names, which for packages is the order of their ids.
type Loaded struct {
	Packages []*Package
	Refused  []*Refusal
}

// LoadDir loads each folder in dir as [Host.LoadFolder] does, on all cores. It
// passes over loose files and what systems leave behind, such as __MACOSX, and
// takes a missing dir for an empty one.
//
// A bad mod is only ever refused. The error is for the game's own mistake, such
// as an import left unregistered, or a dir that cannot be listed.
func (h *Host[T]) LoadDir(dir string) (Loaded, error) {
	if err := h.begin(); err != nil {
		return Loaded{}, err
	}
	defer h.end()
	folders, err := modFolders(dir)
	if err != nil {
		return Loaded{}, err
	}

	packages, refused := make([]*Package, len(folders)), make([]*Refusal, len(folders))
	var group errgroup.Group
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i, folder := range folders {
		group.Go(func() error {
			packages[i], refused[i] = h.loadFolder(folder)
			return nil
		})
	}
	err = group.Wait()
	return Loaded{withoutNil(packages), withoutNil(refused)}, err
}

// LoadFolder loads the mod in a folder, which must be named for its id. The
// error of each Load method is a [*Refusal], unless the mistake is the game's.
func (h *Host[T]) LoadFolder(path string) (*Package, error) {
	return h.load(func() (*Package, *Refusal) { return h.loadFolder(path) })
}

// LoadFS loads the mod whose mod.toml is at the root of fsys, and takes its id
// from there: for mods that are embedded, or in folders named by number.
func (h *Host[T]) LoadFS(fsys fs.FS) (*Package, error) {
	return h.load(func() (*Package, *Refusal) { return h.loadFS(fsys, func(string) *Refusal { return nil }) })
}

// Load loads a mod with no assets from the contents of its two files.
func (h *Host[T]) Load(manifest, component []byte) (*Package, error) {
	return h.load(func() (*Package, *Refusal) {
		if int64(len(manifest)) > h.limits.ManifestBytes {
			return nil, tooLarge(manifestName, h.limits.ManifestBytes)
		}
		m, r := parseManifest(manifest)
		switch {
		case r != nil:
			return nil, r
		case int64(len(component)) > h.limits.ComponentBytes:
			return nil, tooLarge(m.Entry, h.limits.ComponentBytes).of(m)
		}
		if r := h.checkAPIVersion(m); r != nil {
			return nil, r.of(m)
		}
		// The package outlives this call, and the game may reuse its buffers.
		pkg, r := h.build(m, contents{manifest: manifest, component: slices.Clone(component)})
		return pkg, r.of(m)
	})
}

func (h *Host[T]) load(read func() (*Package, *Refusal)) (*Package, error) {
	if err := h.begin(); err != nil {
		return nil, err
	}
	defer h.end()
	pkg, refusal := read()
	if refusal != nil {
		return nil, refusal
	}
	return pkg, nil
}

// begin checks for the game's own mistakes, and keeps the engine open until end.
func (h *Host[T]) begin() error {
	if err := h.linker.Check(h.api); err != nil {
		return err
	}
	return h.acquire()
}

func (h *hostCore) end() {
	_ = h.release(nil) // it fails only in closing the engine, which is no fault of the load
}

// modFolders lists what might be a mod in dir, in order.
func modFolders(dir string) (folders []string, err error) {
	entries, err := os.ReadDir(dir)
	if info, statErr := os.Stat(dir); errors.Is(statErr, fs.ErrNotExist) {
		return nil, nil
	} else if statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("the mods folder %s is a file", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the mods folder: %w", err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// Stat follows a link. One that leads nowhere stays, to be refused.
		if info, err := os.Stat(path); !isClutter(entry.Name()) && (err != nil || info.IsDir()) {
			folders = append(folders, path)
		}
	}
	return folders, nil
}

func (h *hostCore) loadFolder(path string) (pkg *Package, r *Refusal) {
	defer func() {
		if r != nil {
			r.Folder = path
		}
	}()
	info, err := os.Stat(path)
	if target, linkErr := os.Readlink(path); err != nil && linkErr == nil {
		return nil, refusef(RefusedLayout, "is a link to %s, which cannot be reached", text.Quote(target))
	}
	switch {
	case err != nil:
		return nil, unreadable("its folder", err)
	case !info.IsDir():
		return nil, refusef(RefusedLayout, "is a file, but a mod is a folder that holds a %s", manifestName)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, unreadable("its folder", err)
	}
	defer root.Close()
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, unreadable("its folder", err)
	}
	return h.loadFS(root.FS(), func(id string) *Refusal {
		if name := filepath.Base(absolute); name != id {
			return refusef(RefusedLayout, "is in a folder named %s, but a mod's folder must have its id for a name; rename it to `%s`",
				text.Quote(name), id)
		}
		return nil
	})
}

func (h *hostCore) loadFS(fsys fs.FS, checkID func(id string) *Refusal) (*Package, *Refusal) {
	f, r := openFolder(fsys)
	if r != nil {
		return nil, r
	}
	var c contents
	if c.manifest, r = f.manifest(h.limits); r != nil {
		return nil, r
	}
	m, r := parseManifest(c.manifest)
	if r != nil {
		return nil, r
	}
	if r = checkID(m.ID); r == nil {
		r = h.checkAPIVersion(m)
	}
	if r == nil {
		c.component, r = f.entry(m.Entry, h.limits)
	}
	if r == nil {
		c.assets, r = f.assets(h.limits)
	}
	if r != nil {
		return nil, r.of(m)
	}
	pkg, r := h.build(m, c)
	return pkg, r.of(m)
}

// of names the mod in a refusal, if there is one.
func (r *Refusal) of(m Manifest) *Refusal {
	if r != nil {
		r.ID = m.ID
	}
	return r
}

func withoutNil[T any](list []*T) []*T {
	return slices.DeleteFunc(list, func(p *T) bool { return p == nil })
}
