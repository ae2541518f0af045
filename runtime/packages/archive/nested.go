package archive

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// packageIn returns the one package in a zip that has no mod of its own, as sites that
// zip every download make. It returns nil if there is none.
func packageIn(files []*zip.File) (*bytes.Reader, error) {
	inside := slices.DeleteFunc(slices.Clone(files), func(f *zip.File) bool { return !modfolder.IsArchive(f.Name) })
	switch {
	case len(inside) == 0 || slices.ContainsFunc(files, func(f *zip.File) bool { return resemblesManifest(f.Name) }):
		return nil, nil
	case len(inside) > 1:
		return nil, runtime.RefusedLayout.Because("holds several packages, such as %s and %s; unzip it, and put those that you want in the mods folder",
			text.Quote(inside[0].Name), text.Quote(inside[1].Name))
	}
	var data []byte
	r, err := inside[0].Open()
	if err == nil {
		defer r.Close()
		data, err = bounded.Read(r, int64(inside[0].UncompressedSize64)) // which checkData has seen, and package zip holds it to
	}
	if err != nil {
		return nil, runtime.RefusedLayout.Because("has %s, but %v", text.Quote(inside[0].Name), errDamaged)
	}
	return bytes.NewReader(data), nil
}

// notZip says what a file is, which package zip could not read.
func notZip(r io.ReaderAt) error {
	start := make([]byte, 64)
	n, _ := r.ReadAt(start, 0) // only a hint rests on this
	begins := func(magic string) bool { return bytes.HasPrefix(bytes.TrimSpace(start[:n]), []byte(magic)) }
	switch {
	case n == 0:
		return runtime.RefusedLayout.Because("is empty, and not a zip; if its download has finished, download it again")
	case slices.ContainsFunc([]string{"7z\xbc\xaf", "Rar!", "\x1f\x8b", "\xfd7zXZ", "BZh"}, begins):
		return runtime.RefusedLayout.Because("is not a zip, but an archive of another kind; %s", modfolder.Unpack)
	case begins("<"):
		return runtime.RefusedLayout.Because("is not a zip, but a web page; open the link in a browser, and download the mod from there")
	}
	return runtime.RefusedLayout.Because("is not a zip, or is cut off; pack or download it again")
}
