package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/filekind"
)

// arm watches the folders that are there now. Each is watched before it is listed
// or entered, so nothing can appear unseen.
func (w *Watcher) arm() error {
	roots := slices.Clone(w.trees)
	for _, r := range w.trees {
		roots = slices.Concat(roots, r.links(), r.sources())
	}
	w.mu.Lock()
	moved := w.moved
	w.roots, w.moved = roots, map[string]bool{}
	w.mu.Unlock()

	// A watch follows its folder, and not its path.
	maps.DeleteFunc(w.watched, func(dir string, _ bool) bool {
		stale := slices.ContainsFunc(lineage("", dir), func(path string) bool { return moved[path] })
		if stale {
			_ = w.notify.Remove(dir) // it may have gone with the folder
		}
		return stale
	})
	var errs []error
	for _, r := range roots {
		errs = append(errs, w.approach(r), w.walk(r, nil))
	}
	return errors.Join(errs...)
}

// approach watches the folders above a root. Only the innermost that exists is
// needed; the rest tell when it is moved.
func (w *Watcher) approach(r root) (err error) {
	if r.abs == r.top {
		return nil
	}
	for _, dir := range lineage(r.top, filepath.Dir(r.abs)) {
		if !isDir(dir) {
			break
		}
		err = w.add(dir)
	}
	return err
}

// walk watches a folder within a root. It follows a link only among the root's
// own entries, so it cannot go round in a circle.
func (w *Watcher) walk(r root, inner []string) error {
	dir := filepath.Join(r.abs, filepath.Join(inner...))
	if r.link != "" || r.skips(inner) || !isDir(dir) {
		return nil
	}
	errs := []error{w.add(dir)}
	entries, _ := os.ReadDir(dir) // whoever reads the files says if they cannot be read
	for _, e := range entries {
		if e.IsDir() || len(inner) == 0 && isLink(dir, e) {
			errs = append(errs, w.walk(r, append(slices.Clip(inner), e.Name())))
		}
	}
	return errors.Join(errs...)
}

func (w *Watcher) add(dir string) error {
	if w.watched[dir] {
		return nil
	}
	switch err := w.notify.Add(dir); {
	case err == nil:
		w.watched[dir] = true
	case !errors.Is(err, fs.ErrNotExist): // if it has gone, the folder above says so
		return fmt.Errorf("cannot watch %s: %w", dir, err)
	}
	return nil
}

func (r root) skips(inner []string) bool {
	return len(inner) > 0 && (r.link != "" || r.Skip != nil && r.Skip(inner))
}

// Beneath returns the elements that lead from dir to path, if it is dir or lies in it.
func Beneath(dir, path string) (inner []string, ok bool) {
	dir, dirErr := filepath.Abs(dir)
	path, pathErr := filepath.Abs(path)
	switch rel, err := filepath.Rel(dir, path); {
	case errors.Join(dirErr, pathErr, err) != nil || !filepath.IsLocal(rel):
		return nil, false
	case rel == ".":
		return nil, true
	default:
		return strings.Split(rel, string(filepath.Separator)), true
	}
}

// lineage returns the paths down to path from top or, if it is not beneath top,
// from the file system's root.
func lineage(top, path string) []string {
	if path == top || filepath.Dir(path) == path {
		return []string{path}
	}
	return append(lineage(top, filepath.Dir(path)), path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isLink(dir string, e fs.DirEntry) bool {
	return filekind.Of(os.DirFS(dir), e.Name(), e.Type()) == filekind.Link
}

// links returns a root for where r leads, if it is a link, and likewise for each
// entry that it reports by itself. A target may then go and come back.
func (r root) links() (roots []root) {
	names := []string{"."}
	if r.Each {
		entries, _ := os.ReadDir(r.abs) // as in walk
		for _, e := range entries {
			if isLink(r.abs, e) && !r.skips([]string{e.Name()}) {
				names = append(names, e.Name())
			}
		}
	}
	for _, name := range names {
		link := filepath.Join(r.abs, name)
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		roots = append(roots, root{Tree{Path: filepath.Join(r.Path, name)}, target, r.top, link})
	}
	return roots
}

// sources returns a root for each entry's [Tree.Source].
func (r root) sources() (roots []root) {
	if r.Source == nil {
		return nil
	}
	entries, _ := os.ReadDir(r.abs) // as in walk
	for _, e := range entries {
		skip := func(inner []string) bool { return r.skips(append([]string{e.Name()}, inner...)) }
		if source := r.Source(filepath.Join(r.abs, e.Name())); source != "" && !skip(nil) {
			roots = append(roots, root{Tree: Tree{Path: filepath.Join(r.Path, e.Name()), Skip: skip}, abs: source, top: filepath.Dir(source)})
		}
	}
	return roots
}
