package runtime

import (
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/text"
)

const (
	assetsName = "assets"
	// maxAssetPath bounds the length of an asset's path, and so its depth.
	maxAssetPath = 1024
)

// tree reads the folder of assets or of scripts, if there is one.
func (f folder) tree(name string, maxFiles int, maxBytes int64) ([]txtar.File, *Refusal) {
	e, r := f.lookUp(name)
	switch {
	case e == nil:
		return nil, r
	case !e.IsDir():
		return nil, notPlain(name, filekind.Of(f.fsys, name, e.Type()), "folder")
	}
	w := treeWalk{folder: f, top: name, maxFiles: maxFiles, maxBytes: maxBytes}
	if r := w.walk(name); r != nil {
		return nil, r
	}
	slices.SortFunc(w.files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
	return w.files, nil
}

type treeWalk struct {
	folder
	top      string
	maxFiles int
	maxBytes int64

	files []txtar.File
	count int // of files and folders
	bytes int64
}

func (w *treeWalk) walk(dir string) *Refusal {
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		return unreadable(text.Quote(dir), err)
	}
	entries = slices.DeleteFunc(entries, isClutter)
	if w.count += len(entries); w.count > w.maxFiles {
		return RefusedTooLarge.Because("has too many %s: the limit is %d files and folders", w.top, w.maxFiles)
	}
	byFold := map[string]string{}
	for _, e := range entries {
		name := dir + "/" + e.Name()
		fold := strings.ToLower(name)
		switch {
		case !utf8.ValidString(name) || strings.Contains(name, `\`) || text.Safe(name) != name || len(name) > maxAssetPath:
			return RefusedLayout.Because("has %s %s whose name would not work on every system; rename it", w.one(), text.Quote(name))
		case byFold[fold] != "":
			return RefusedLayout.Because("has %s %s and %s, which differ only in letter case; rename one",
				w.top, text.Quote(byFold[fold]), text.Quote(name))
		}
		byFold[fold] = name
		if r := w.add(name, e); r != nil {
			return r
		}
	}
	return nil
}

func (w *treeWalk) add(name string, e fs.DirEntry) *Refusal {
	if e.IsDir() {
		return w.walk(name)
	}
	data, r := w.read(name, e, w.maxBytes-w.bytes)
	switch {
	case r != nil && r.Kind == RefusedTooLarge:
		return RefusedTooLarge.Because("has %s that are too large: with %s they pass the limit of %d bytes",
			w.top, text.Quote(name), w.maxBytes)
	case r != nil:
		return r
	}
	w.bytes += int64(len(data))
	w.files = append(w.files, txtar.File{Name: strings.TrimPrefix(name, w.top+"/"), Data: data})
	return nil
}

func (w *treeWalk) one() string {
	if w.top == assetsName {
		return "an asset"
	}
	return "a script"
}
