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

// assets reads the assets folder, if there is one.
func (f folder) assets(l Limits) ([]txtar.File, *Refusal) {
	e, r := f.lookUp(assetsName)
	switch {
	case e == nil:
		return nil, r
	case !e.IsDir():
		return nil, notPlain(assetsName, filekind.Of(f.fsys, assetsName, e.Type()), "folder")
	}
	w := assetWalk{folder: f, limits: l}
	if r := w.walk(assetsName); r != nil {
		return nil, r
	}
	slices.SortFunc(w.files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
	return w.files, nil
}

type assetWalk struct {
	folder
	limits Limits
	files  []txtar.File
	count  int // of files and folders
	bytes  int64
}

func (w *assetWalk) walk(dir string) *Refusal {
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		return unreadable(text.Quote(dir), err)
	}
	entries = slices.DeleteFunc(entries, isClutter)
	if w.count += len(entries); w.count > w.limits.AssetFiles {
		return RefusedTooLarge.Because("has too many assets: the limit is %d files and folders", w.limits.AssetFiles)
	}
	byFold := map[string]string{}
	for _, e := range entries {
		name := dir + "/" + e.Name()
		fold := strings.ToLower(name)
		switch {
		case !utf8.ValidString(name) || strings.Contains(name, `\`) || text.Safe(name) != name || len(name) > maxAssetPath:
			return RefusedLayout.Because("has an asset %s whose name would not work on every system; rename it", text.Quote(name))
		case byFold[fold] != "":
			return RefusedLayout.Because("has assets %s and %s, which differ only in letter case; rename one",
				text.Quote(byFold[fold]), text.Quote(name))
		}
		byFold[fold] = name
		if r := w.add(name, e); r != nil {
			return r
		}
	}
	return nil
}

func (w *assetWalk) add(name string, e fs.DirEntry) *Refusal {
	if e.IsDir() {
		return w.walk(name)
	}
	data, r := w.read(name, e, w.limits.AssetBytes-w.bytes)
	switch {
	case r != nil && r.Kind == RefusedTooLarge:
		return RefusedTooLarge.Because("has assets that are too large: with %s they pass the limit of %d bytes",
			text.Quote(name), w.limits.AssetBytes)
	case r != nil:
		return r
	}
	w.bytes += int64(len(data))
	w.files = append(w.files, txtar.File{Name: strings.TrimPrefix(name, assetsName+"/"), Data: data})
	return nil
}
