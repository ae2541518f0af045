package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
)

// A folder is a mod's files. Names are looked up in its listing, never by
// opening them, so that letter case counts on every system.
type folder struct {
	fsys    fs.FS
	entries []fs.DirEntry
}

func openFolder(fsys fs.FS) (folder, *Refusal) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return folder{}, unreadable("its folder", err)
	}
	return folder{fsys, slices.DeleteFunc(entries, isClutter)}, nil
}

func isClutter(e fs.DirEntry) bool { return modfolder.IsClutter(e.Name()) }

// find returns the first entry whose name satisfies match, or nil.
func (f folder) find(match func(name string) bool) fs.DirEntry {
	if i := slices.IndexFunc(f.entries, func(e fs.DirEntry) bool { return match(e.Name()) }); i >= 0 {
		return f.entries[i]
	}
	return nil
}

// lookUp returns the entry with exactly that name, or nil. One that differs
// only in letter case is a refusal, since some systems would find it.
func (f folder) lookUp(name string) (fs.DirEntry, *Refusal) {
	if e := f.find(func(n string) bool { return n == name }); e != nil {
		return e, nil
	}
	if e := f.find(func(n string) bool { return strings.EqualFold(n, name) }); e != nil {
		return nil, RefusedLayout.Because("has %s where it needs %s: letter case matters, so rename it",
			text.Quote(e.Name()), text.Quote(name))
	}
	return nil, nil
}

func (f folder) manifest(l Limits) (Manifest, *Refusal) {
	data, r := f.readManifest(l)
	if r != nil {
		return Manifest{}, r
	}
	m, r := parseManifest(data)
	if r != nil && errors.Is(r.Err, errNoEntry) && f.find(isData) != nil && f.find(isCode) == nil {
		r.Reason = "has no code, and no `[layer]` in its " + manifestName + "; add that line at the end, and put the data in `assets/layer.toml`"
	}
	return m, r
}

func isData(name string) bool {
	return strings.EqualFold(name, assetsName) || hasPrefixFold(name, "layer.")
}

func isCode(name string) bool {
	return slices.Contains([]string{".wasm", ".wat", ".lua", ".go", ".c", ".cpp"}, strings.ToLower(path.Ext(name))) || name == "Cargo.toml"
}

func (f folder) readManifest(l Limits) ([]byte, *Refusal) {
	e, r := f.lookUp(manifestName)
	switch {
	case r != nil:
		return nil, r
	case e != nil:
		return f.read(manifestName, e, l.ManifestBytes)
	}
	if e := f.find(func(n string) bool { return hasPrefixFold(n, manifestName) }); e != nil {
		return nil, RefusedLayout.Because("has %s where it needs `%s`; rename it (Windows may be hiding the last extension)",
			text.Quote(e.Name()), manifestName)
	}
	switch inner := f.buried(".", 3); len(inner) {
	case 0:
		if e := f.find(func(n string) bool { return modfolder.IsArchive(n) || modfolder.IsOtherArchive(n) }); e != nil {
			return nil, RefusedLayout.Because("has no `%s`, but holds %s; take that out, and put it in the mods folder itself", manifestName, text.Quote(e.Name()))
		}
		return nil, RefusedLayout.Because("has no `%s`; if it is a mod for this game, download the whole of it again", manifestName)
	case 1:
		return nil, RefusedLayout.Because("is a folder too deep: its %s is inside %s; move what is in there up",
			manifestName, text.Quote(inner[0]))
	default:
		return nil, RefusedLayout.Because("is a folder too deep: there are several mods inside, such as %s and %s; "+
			"each is loaded from its own folder, directly in the mods folder", text.Quote(inner[0]), text.Quote(inner[1]))
	}
}

// buried looks a little way beneath dir for folders with a manifest, as
// unzipping often leaves them.
func (f folder) buried(dir string, depth int) (found []string) {
	const widest = 8
	entries, _ := fs.ReadDir(f.fsys, dir) // only a hint rests on this
	if dir != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return hasPrefixFold(e.Name(), manifestName) }) {
		return []string{dir}
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return depth == 0 || !e.IsDir() || isClutter(e) })
	for _, e := range entries[:min(len(entries), widest)] {
		found = append(found, f.buried(path.Join(dir, e.Name()), depth-1)...)
	}
	return found
}

func (f folder) entry(name string, l Limits) ([]byte, *Refusal) {
	e, r := f.lookUp(name)
	switch {
	case r != nil:
		return nil, r
	case e != nil:
		return f.read(name, e, l.ComponentBytes)
	}
	missing := fmt.Sprintf("has no %s, which its %s gives as the entry", text.Quote(name), manifestName)
	hasExt := func(ext string) func(string) bool {
		return func(n string) bool { return strings.EqualFold(path.Ext(n), ext) }
	}
	if e := f.find(func(n string) bool { return hasExt(".wasm")(n) || hasExt(path.Ext(name))(n) || hasPrefixFold(n, name) }); e != nil {
		return nil, RefusedLayout.Because("%s; it has %s, so rename that or change `entry`", missing, text.Quote(e.Name()))
	}
	if e := f.find(hasExt(".wat")); e != nil {
		return nil, RefusedLayout.Because("%s; %s is %s", missing, text.Quote(e.Name()), isText)
	}
	if f.find(func(n string) bool { return n == "go.mod" || n == "Cargo.toml" || hasExt(".c")(n) }) != nil {
		return nil, RefusedLayout.Because("%s; this is the mod's source, from which `pfxgen build` makes the folder to load", missing)
	}
	return nil, RefusedLayout.Because("%s", missing)
}

// read returns the file at name, whose entry is e, reading at most one byte
// past limit. It refuses anything but a plain file before opening it: a link
// could lead out of the mod, and a pipe would wait for ever.
func (f folder) read(name string, e fs.DirEntry, limit int64) ([]byte, *Refusal) {
	if kind := filekind.Of(f.fsys, name, e.Type()); kind != filekind.File {
		return nil, notPlain(name, kind, "file")
	}
	file, err := f.fsys.Open(name)
	if err != nil {
		return nil, unreadable(text.Quote(name), err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(name, limit)
	}
	data, err := bounded.Read(file, limit)
	switch {
	case err != nil:
		return nil, unreadable(text.Quote(name), err)
	case int64(len(data)) > limit:
		return nil, tooLarge(name, limit)
	}
	return data, nil
}

func notPlain(name string, kind filekind.Kind, want string) *Refusal {
	r := RefusedLayout.Because("has %s as %s, but that must be a plain %s", text.Quote(name), kind, want)
	if kind == filekind.Link {
		r.Reason += "; put a copy in its place, or have the mod manager deploy copies or hard links"
	}
	return r
}

func tooLarge(name string, limit int64) *Refusal {
	return RefusedTooLarge.Because("has a %s that is too large: the limit is %d bytes", text.Quote(name), limit)
}

func unreadable(what string, err error) *Refusal {
	cause := err
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		cause = pathErr.Err
	}
	return RefusedUnreadable.Because("cannot be loaded, since %s cannot be read: %v", what, cause).wrapping(err)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
