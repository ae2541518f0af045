// Package filekind tells plain files and folders from what redirects a path.
//
// A mode alone cannot. Windows has [fs.ModeIrregular] for most reparse points, among
// them OneDrive's files and folders, which are plain to whoever opens them, and
// junctions, which have neither [fs.ModeDir] nor [fs.ModeSymlink].
package filekind

import (
	"io/fs"
)

// A Kind is what a name in a folder stands for.
type Kind int

const (
	// Special is a pipe, a device or the like. Opening one may wait for ever.
	Special Kind = iota
	// File is a plain file, wherever its contents are kept.
	File
	// Folder is likewise a plain folder.
	Folder
	// Link is a symbolic link or a junction.
	Link
)

func (k Kind) String() string {
	return [...]string{"a pipe, a device or the like", "a file", "a folder", "a link"}[k]
}

// Of returns the kind of a name in fsys, given the mode that a listing or Lstat has for it.
func Of(fsys fs.FS, name string, mode fs.FileMode) Kind {
	switch {
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode.IsDir():
		return Folder
	case mode.Type() == 0:
		return File
	case mode.Type() != fs.ModeIrregular:
		return Special
	}
	if _, err := fs.ReadLink(fsys, name); err == nil {
		return Link
	}
	// Not every file system can read a link, but Stat follows one.
	if info, err := fs.Stat(fsys, name); err != nil || !IsFile(info) {
		return Link
	}
	return File
}

// IsFile reports whether Stat, which follows links, has found a plain file.
func IsFile(info fs.FileInfo) bool { return info.Mode().Type()&^fs.ModeIrregular == 0 }
