// Package archive reads and writes packages: a mod's folder as a zip, named
// *.pfxmod. A package is read where it lies, and nothing in it is ever written
// to disk.
//
// A zip made by hand works too: stored, deflated or in bzip2, with folders around the mod,
// with backslashes or clutter, or holding one package. A data folder in it is ignored.
// Names are taken byte for byte.
//
// An error from reading is a [*runtime.Refusal]. These are refused:
//
//   - a path that is absolute, has a drive or has "..", or is over 1,280 bytes;
//   - a link, a pipe or a device;
//   - a name that comes twice, in any letter case, or an asset's that is not in UTF-8;
//   - entries that overlap, a wrong size or checksum, a password, or another method;
//   - several mods side by side;
//   - more entries than twice [runtime.Limits.AssetFiles] and 1,000, clutter included;
//   - more bytes than the limits on the manifest, the component and the assets allow, or
//     than 1,032 times the file's size.
package archive

import (
	"archive/zip"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// Ext is how a package's name ends.
const Ext = ".pfxmod"

const (
	manifestName = "mod.toml"
	// A package's comment gives its format. A zip with another comment is taken
	// for one made by hand.
	formatName    = "pfxmod "
	formatVersion = "1"
)

// ReadFile reads the package at path, whose name does not matter. The Source's
// Folder is where the mod would lie if it were unpacked: beside the file, under
// its id. That is where its data folder goes.
func ReadFile(path string, limits runtime.Limits) (*runtime.Source, error) {
	s, err := fromFile(path, limits, runtime.ReadFS)
	if err == nil {
		s.Folder, inner.Of(s).Archive = filepath.Join(filepath.Dir(path), s.Manifest().ID), path
	}
	return s, err
}

// ReadManifest checks the list of files of the package at path, and unpacks only
// its mod.toml.
func ReadManifest(path string, limits runtime.Limits) (runtime.Manifest, error) {
	return fromFile(path, limits, runtime.ReadManifest)
}

// Read reads a package of the given size, such as one that was downloaded.
func Read(r io.ReaderAt, size int64, limits runtime.Limits) (*runtime.Source, error) {
	return from(r, size, limits, runtime.ReadFS)
}

func fromFile[T any](path string, limits runtime.Limits, read func(fs.FS, runtime.Limits) (T, error)) (v T, err error) {
	defer func() {
		if r, ok := errors.AsType[*runtime.Refusal](err); ok {
			r.Folder = path
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return v, unreadable(err)
	}
	if !filekind.IsFile(info) { // opening a pipe would wait for ever
		return v, runtime.RefusedLayout.Because("is not a plain file, which a package must be")
	}
	file, err := os.Open(path)
	if err != nil {
		return v, unreadable(err)
	}
	defer file.Close()
	return from(file, info.Size(), limits, read)
}

func from[T any](r io.ReaderAt, size int64, limits runtime.Limits, read func(fs.FS, runtime.Limits) (T, error)) (v T, err error) {
	fsys, err := Open(r, size, limits)
	if err != nil {
		return v, err
	}
	return read(fsys, limits)
}

// Open checks a zip, and returns the mod's folder in it, which reads from r.
func Open(r io.ReaderAt, size int64, limits runtime.Limits) (fs.FS, error) {
	b := boundsFor(limits, size)
	files, err := filesOf(r, size, b)
	if err != nil {
		return nil, err
	}
	inside, err := packageIn(files)
	if inside != nil {
		files, err = filesOf(inside, inside.Size(), b)
	}
	if err == nil {
		files, err = unwrap(files)
	}
	if err != nil {
		return nil, err
	}
	return folder{&zip.Reader{File: files}}, nil
}

// filesOf checks a zip, and returns its files.
func filesOf(r io.ReaderAt, size int64, b bounds) ([]*zip.File, error) {
	rationed := &rationedReader{r, b.listBytes}
	z, err := zip.NewReader(rationed, size)
	_, isSystem := errors.AsType[*fs.PathError](err)
	switch {
	case rationed.left < 0:
		return nil, b.tooMany()
	case isSystem:
		return nil, unreadable(err)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // list says which path
		return nil, notZip(r)
	case len(z.File) > b.entries:
		return nil, b.tooMany()
	}
	rationed.left = unlimited
	if version, ok := strings.CutPrefix(z.Comment, formatName); ok && version != formatVersion && strings.Trim(version, "0123456789") == "" {
		return nil, runtime.RefusedLayout.Because("is a package of format %s, but this game reads format %s; it needs a newer game",
			text.Quote(version), formatVersion)
	}
	files, err := list(z.File, b)
	if err != nil {
		return nil, err
	}
	z.RegisterDecompressor(bzip2Method, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	return files, checkData(files, size, b)
}

func unreadable(err error) *runtime.Refusal {
	cause := err
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		cause = pathErr.Err
	}
	r := runtime.RefusedUnreadable.Because("cannot be loaded, since its file cannot be read: %v", cause)
	r.Err = err
	return r
}
