package archive

import (
	"archive/zip"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/runtime"
)

// Write writes a mod's manifest, entry, assets and scripts as a package, whose bytes
// depend on those alone. That is why nothing is compressed: what a compressor
// writes changes from one release of it to the next.
func Write(w io.Writer, s *runtime.Source) error {
	z := zip.NewWriter(w)
	if err := z.SetComment(formatName + formatVersion); err != nil {
		return err
	}
	if err := add(z, manifestName, s.Manifest().Bytes()); err != nil {
		return err
	}
	if entry := s.Manifest().Entry; entry != "" {
		if err := add(z, entry, s.Entry()); err != nil {
			return err
		}
	}
	err := fs.WalkDir(s.Assets(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := fs.ReadFile(s.Assets(), name)
		if err != nil {
			return err
		}
		return add(z, "assets/"+name, data)
	})
	if err != nil {
		return err
	}
	for _, f := range inner.Of(s).Scripts {
		if err := add(z, script.Folder+"/"+f.Name, f.Data); err != nil {
			return err
		}
	}
	return z.Close()
}

// add gives a file's size ahead of its bytes, for tools that read a zip as a stream.
func add(z *zip.Writer, name string, data []byte) error {
	const (
		zip20     = 20
		utf8Names = 1 << 11
		firstDay  = 1<<5 | 1 // 1 January 1980, the earliest that a zip can say
	)
	header := &zip.FileHeader{
		Name: name, Method: zip.Store, Flags: utf8Names, CreatorVersion: zip20, ReaderVersion: zip20,
		ModifiedDate: firstDay, // CreateRaw does not look at Modified
		CRC32:        crc32.ChecksumIEEE(data), CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(data)),
	}
	header.SetMode(0o644)
	w, err := z.CreateRaw(header)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
