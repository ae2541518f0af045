package archive

import (
	"archive/zip"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// maxName is the longest path of an asset, with room for folders around the mod.
const maxName = 1024 + 256

// list checks the name and kind of every entry. It returns the files that are
// not clutter, each renamed to a clean path with slashes.
func list(entries []*zip.File, b bounds) (files []*zip.File, err error) {
	seen := tree{}
	for _, f := range entries {
		isDir := f.Mode().IsDir() || strings.HasSuffix(f.Name, `\`)
		if f.Name, err = cleanName(nameOf(f)); err != nil {
			return nil, err
		}
		parts := strings.Split(f.Name, "/")
		switch kind := f.Mode().Type() &^ fs.ModeDir; {
		case slices.ContainsFunc(parts, modfolder.IsClutter):
			continue
		case kind&fs.ModeSymlink != 0:
			return nil, runtime.RefusedLayout.Because("has %s as a link, but a package holds only plain files; ask its author for one from `pfxgen pack`", text.Quote(f.Name))
		case kind != 0:
			return nil, runtime.RefusedLayout.Because("has %s as a pipe, a device or the like, but a package holds only plain files", text.Quote(f.Name))
		case !utf8.ValidString(f.Name) && slices.Contains(parts, "assets"):
			// Any of a hundred code pages could be meant, and each gives another fingerprint.
			return nil, runtime.RefusedLayout.Because("has an asset %s whose name is not stored as UTF-8; ask its author for a package from `pfxgen pack`, or %s",
				text.Quote(f.Name), modfolder.Unpack)
		case !utf8.ValidString(f.Name):
			continue // a read-me, which nothing will open
		}
		if err := seen.add(f.Name, isDir); err != nil {
			return nil, err
		}
		if len(seen) > b.entries {
			return nil, b.tooMany()
		}
		if !isDir {
			files = append(files, f)
		}
	}
	return files, nil
}

// nameOf returns an entry's name. WinRAR, WinZip and 7-Zip may write that in the
// system's code page, and again as UTF-8 in Info-ZIP's Unicode Path field.
func nameOf(f *zip.File) string {
	const unicodePath, version = 0x7075, 1
	le := binary.LittleEndian
	for extra := f.Extra; len(extra) >= 4 && !utf8.ValidString(f.Name); {
		tag, end := le.Uint16(extra), min(4+int(le.Uint16(extra[2:])), len(extra))
		// The checksum shows that no later tool has changed the other name alone.
		if field := extra[4:end]; tag == unicodePath && len(field) > 5 && field[0] == version && le.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(f.Name)) {
			return string(field[5:])
		}
		extra = extra[end:]
	}
	return f.Name
}

func cleanName(name string) (string, error) {
	slashed := strings.ReplaceAll(name, `\`, "/")
	clean := path.Clean(slashed)
	switch hasDrive := len(clean) > 1 && clean[1] == ':'; {
	case len(name) > maxName:
		return "", runtime.RefusedTooLarge.Because("has an entry %s whose name is too long: the limit is %d bytes", text.Quote(name), maxName)
	case slashed == "/": // how some tools list the top folder
		return ".", nil
	case hasDrive || path.IsAbs(slashed) || slices.Contains(strings.Split(slashed, "/"), ".."):
		return "", runtime.RefusedLayout.Because("has an entry %s that leads out of the package", text.Quote(name))
	}
	return clean, nil
}

// A tree is the files and folders seen so far, by their paths in lower case.
type tree map[string]node

type node struct {
	name  string
	isDir bool
}

// add adds an entry and the folders above it, which a zip need not list.
func (t tree) add(name string, isDir bool) error {
	for ; name != "."; name, isDir = path.Dir(name), true {
		fold := strings.ToLower(name)
		switch had, ok := t[fold]; {
		case !ok:
			t[fold] = node{name, isDir}
		case had.name != name:
			return runtime.RefusedLayout.Because("has %s and %s, which differ only in letter case; rename one", text.Quote(had.name), text.Quote(name))
		case had.isDir && isDir:
			return nil
		default:
			return runtime.RefusedLayout.Because("has %s twice, and tools differ on which one counts", text.Quote(name))
		}
	}
	return nil
}

func resemblesManifest(name string) bool {
	return strings.HasPrefix(strings.ToLower(path.Base(name)), manifestName)
}

// unwrap returns the files of the mod's own folder, named from there. That is the
// folder of the topmost mod.toml, since people zip a folder as often as its contents.
func unwrap(files []*zip.File) ([]*zip.File, error) {
	var tops, misspelt []string
	for _, f := range files {
		if dir, base := path.Split(f.Name); base == manifestName {
			tops = append(tops, dir)
		} else if resemblesManifest(base) {
			misspelt = append(misspelt, dir)
		}
	}
	if len(tops) == 0 {
		tops = misspelt // so that the refusal can say how to rename it
	}
	if len(tops) == 0 {
		return files, nil
	}
	top := slices.MinFunc(tops, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if i := slices.IndexFunc(tops, func(dir string) bool { return !strings.HasPrefix(dir, top) }); i >= 0 {
		return nil, runtime.RefusedLayout.Because("holds several mods, in %s and %s, but a package is one mod; unzip it elsewhere, and move those that you want into the mods folder",
			text.Quote(top), text.Quote(tops[i]))
	}
	var inside []*zip.File
	for _, f := range files {
		if name, ok := strings.CutPrefix(f.Name, top); ok {
			f.Name = name
			inside = append(inside, f)
		}
	}
	return inside, nil
}
