// Package onedrive gives files the modes that Go has for them in a OneDrive folder on
// Windows, as os/types_windows.go works them out.
package onedrive

import (
	"io"
	"io/fs"
)

// FS shows every file and folder of fsys as a placeholder, and every link as a junction.
func FS(fsys fs.FS) fs.FS { return files{fsys} }

type files struct{ fsys fs.FS }

func (f files) Stat(name string) (fs.FileInfo, error)  { return reparsed(fs.Stat(f.fsys, name)) }
func (f files) Lstat(name string) (fs.FileInfo, error) { return reparsed(fs.Lstat(f.fsys, name)) }
func (f files) ReadLink(name string) (string, error)   { return fs.ReadLink(f.fsys, name) }

func (f files) Open(name string) (fs.File, error) {
	opened, err := f.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return file{opened}, nil
}

type file struct{ fs.File }

func (f file) Stat() (fs.FileInfo, error) { return reparsed(f.File.Stat()) }

func (f file) ReadAt(p []byte, offset int64) (int, error) {
	return f.File.(io.ReaderAt).ReadAt(p, offset)
}

func (f file) ReadDir(n int) ([]fs.DirEntry, error) {
	entries, err := f.File.(fs.ReadDirFile).ReadDir(n)
	for i, e := range entries {
		info, err := reparsed(e.Info())
		if err != nil {
			return nil, err
		}
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	return entries, err
}

type reparsePoint struct{ fs.FileInfo }

func (p reparsePoint) Mode() fs.FileMode { return p.FileInfo.Mode()&^fs.ModeSymlink | fs.ModeIrregular }

func reparsed(info fs.FileInfo, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return reparsePoint{info}, nil
}
