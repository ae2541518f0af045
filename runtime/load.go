package runtime

import (
	"context"
	"io/fs"
	goruntime "runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/modfolder"
)

// Loaded is what [Host.LoadDir] found. The packages are in the order to start them,
// which for that method is by id. The refusals are sorted by folder.
type Loaded struct {
	Packages []*Package
	Refused  []*Refusal
}

// LoadDir loads each folder in dir as [Host.LoadFolder] does, on all cores. It
// passes over read-mes and the like, folders that hold only a mod's data, and what systems
// leave behind, such as __MACOSX. It takes a missing dir for an empty one. It
// refuses zips and installed mods, which packages.LoadDir loads.
//
// A bad mod is only ever refused. The error is for the game's own mistake, such
// as an import left unregistered, or a dir that cannot be listed.
func (h *Host[T]) LoadDir(dir string) (Loaded, error) {
	if err := h.begin(); err != nil {
		return Loaded{}, err
	}
	defer h.end()
	folders, files, err := modfolder.List(dir)
	if err != nil {
		return Loaded{}, err
	}

	packages, refusals := make([]*Package, len(folders)), make([]*Refusal, len(folders))
	var group errgroup.Group
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i, folder := range folders {
		group.Go(func() error {
			s, r := readFolder(folder, h.limits)
			if r == nil {
				packages[i], r = h.build(context.Background(), s, nil)
			} else {
				h.noteUnread(r)
			}
			refusals[i] = r
			return nil
		})
	}
	err = group.Wait()
	refusals = append(withoutNil(refusals), notFolders(dir, files)...)
	slices.SortStableFunc(refusals, func(a, b *Refusal) int { return strings.Compare(a.Folder, b.Folder) })
	return Loaded{withoutNil(packages), refusals}, err
}

// notFolders refuses the mods in dir that are not folders, which a player expects to load.
func notFolders(dir string, files []string) (refusals []*Refusal) {
	for path, what := range modfolder.Packaged(dir, files) {
		r := RefusedLayout.Because("is %s, but this game loads only folders; its author can change that with a manager, or packages.LoadDir", what)
		r.Folder, refusals = path, append(refusals, r)
	}
	for path, reason := range modfolder.Strays(files) {
		refusals = append(refusals, &Refusal{Kind: RefusedLayout, Folder: path, Reason: reason})
	}
	return refusals
}

// LoadFolder loads the mod in a folder, which must be named for its id. The
// error of each Load method is a [*Refusal], unless the mistake is the game's.
func (h *Host[T]) LoadFolder(path string) (*Package, error) {
	return h.load(readFolder(path, h.limits))
}

// LoadFS loads the mod whose mod.toml is at the root of fsys, and takes its id
// from there: for mods that are embedded, or in folders named by number.
func (h *Host[T]) LoadFS(fsys fs.FS) (*Package, error) { return h.load(readAnywhere(fsys, h.limits)) }

// Load loads a mod with no assets from the contents of its two files.
func (h *Host[T]) Load(manifest, component []byte) (*Package, error) {
	if int64(len(manifest)) > h.limits.ManifestBytes {
		return nil, tooLarge(manifestName, h.limits.ManifestBytes)
	}
	m, r := parseManifest(manifest)
	switch {
	case r != nil:
		return nil, r
	case m.Entry == "" && len(component) > 0:
		return nil, RefusedManifest.Because("has a component, but its %s has no `entry`", manifestName).of(m)
	case int64(len(component)) > h.limits.ComponentBytes:
		return nil, tooLarge(m.Entry, h.limits.ComponentBytes).of(m)
	}
	// The package outlives this call, and the game may reuse its buffer.
	return h.load(newSource(m, slices.Clone(component), nil))
}

func (h *Host[T]) load(s *Source, r *Refusal) (*Package, error) {
	if r != nil {
		h.noteUnread(r)
		return nil, r
	}
	return h.LoadSource(context.Background(), s)
}

// LoadSource checks and compiles a mod that has been read. The extensions apply
// to this load alone, after the host's. If ctx ends first, its error is returned.
func (h *Host[T]) LoadSource(ctx context.Context, s *Source, extensions ...Extension) (*Package, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := h.begin(extensions...); err != nil {
		return nil, err
	}
	defer h.end()
	pkg, r := h.build(ctx, s, extensions)
	if r != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return refused(pkg, r)
}

// begin checks for the game's own mistakes, and keeps the engine open until end.
func (h *hostCore) begin(more ...Extension) error {
	extensions := h.extensionsAnd(more)
	served := provided(extensions)
	if err := h.checkImports(without(h.api, served...)); err != nil {
		return err
	}
	if !keepsGates(extensions) {
		if err := checkGates(offering(h.api, served...), nil); err != nil {
			return err
		}
	}
	return h.acquire()
}

func (h *hostCore) end() {
	_ = h.release(nil) // it fails only in closing the engine, which is no fault of the load
}

func withoutNil[T any](list []*T) []*T {
	return slices.DeleteFunc(list, func(p *T) bool { return p == nil })
}
