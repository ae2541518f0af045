package packages

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
)

// Found is what [Scan] found.
type Found struct {
	// Entries are in the order of their ids, and then their paths. An id may come
	// more than once: see [Found.Duplicates].
	Entries []Entry
	// Refused are those whose manifests could not be read, and files that a player would take
	// for mods, in the order of their paths.
	Refused []*runtime.Refusal

	probePart //nolint:unused // inner.Of opens it
}

// A probe is a [Found] as package reconcile sees it, through [inner.Of].
type probe struct{ zips zips }

type probePart = inner.Part[probe] //nolint:unused // inner.Of opens it

// Scan reads the manifest of each folder, zip and installed mod in the mods folders
// given. It takes a missing one for an empty one, and its error is for one that
// cannot be listed.
func Scan(limits runtime.Limits, roots ...string) (Found, error) {
	return probe{}.Rescan(limits, nil, roots...)
}

// Rescan is [Scan], but does not open a zip again unless it may have changed.
func (p probe) Rescan(limits runtime.Limits, changed func(path string) bool, roots ...string) (Found, error) {
	var found Found
	now := zips{}
	inner.Of(&found).zips = now
	for i, root := range roots {
		if slices.ContainsFunc(roots[:i], func(earlier string) bool { return disk.Same(earlier, root) }) {
			continue
		}
		folders, files, err := modfolder.List(root)
		if err != nil {
			return Found{}, err
		}
		for path, reason := range modfolder.Strays(files) {
			found.Refused = append(found.Refused, &runtime.Refusal{Kind: runtime.RefusedLayout, Folder: path, Reason: reason})
		}
		for _, path := range folders {
			found.add(Open(path, limits))
		}
		for _, path := range slices.DeleteFunc(files, func(path string) bool { return !modfolder.IsArchive(path) }) {
			now[path] = p.zips.open(path, limits, changed)
			found.add(now[path].entry, now[path].err)
		}
		found.addInstalled(root, limits)
	}
	slices.SortStableFunc(found.Entries, byID)
	sortRefusals(found.Refused)
	return found, nil
}

// zips are what came of opening each, by its path. That may take inflating a whole package
// within one, which a watcher should not do at every change to another mod.
type zips map[string]openedZip

type openedZip struct {
	file  fs.FileInfo // nil if the result may not hold
	entry Entry
	err   error
}

func (z zips) open(path string, limits runtime.Limits, changed func(string) bool) openedZip {
	info, statErr := os.Stat(path)
	if old := z[path]; statErr == nil && old.file != nil && old.file.Size() == info.Size() && old.file.ModTime().Equal(info.ModTime()) && !changed(path) {
		return old
	}
	e, err := Open(path, limits)
	if statErr != nil || errors.Is(err, runtime.RefusedUnreadable) {
		info = nil
	}
	return openedZip{info, e, err}
}

func (f *Found) add(e Entry, err error) {
	if err != nil {
		f.Refused = append(f.Refused, refusalIn(err))
	} else {
		f.Entries = append(f.Entries, e)
	}
}

// addInstalled makes a damaged store one refusal, so that the player's own mods still load.
func (f *Found) addInstalled(root string, limits runtime.Limits) {
	mods, err := installed.Current(root, limits)
	if err != nil {
		r := runtime.RefusedUnreadable.Because("store in %s cannot be read, so nothing that was installed is loaded: %v", root, err)
		r.Err = err // it names no mod, and so reads "the mod store in …"
		f.Refused = append(f.Refused, r)
	}
	before := len(f.Entries)
	for _, m := range mods {
		f.add(installedEntry(m))
	}
	trustPins(f.Entries[before:])
}

// Duplicates returns the entries of each id that has more than one. A menu can
// have the player pick one for [Load].
func (f Found) Duplicates() [][]Entry {
	return slices.DeleteFunc(groupByID(f.Entries), func(copies []Entry) bool { return len(copies) == 1 })
}

func byID(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.id(), b.id()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Form, b.Form))
}

func groupByID(entries []Entry) (groups [][]Entry) {
	for _, e := range slices.SortedStableFunc(slices.Values(entries), byID) {
		if last := len(groups) - 1; last >= 0 && groups[last][0].id() == e.id() {
			groups[last] = append(groups[last], e)
		} else {
			groups = append(groups, []Entry{e})
		}
	}
	return groups
}

func sortRefusals(list []*runtime.Refusal) {
	slices.SortStableFunc(list, func(a, b *runtime.Refusal) int {
		return cmp.Or(cmp.Compare(a.Folder, b.Folder), cmp.Compare(a.ID, b.ID))
	})
}
