package archive

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

const (
	unlimited    = math.MaxInt64
	deflateRatio = 1032 // the most that the format can do
	bzip2Method  = 12
)

var otherMethods = map[uint16]string{9: "Deflate64", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}

// bounds hold a zip as a whole to what its mod could need. Each file that is
// unpacked is then held to its own limit, as in a folder.
type bounds struct {
	entries   int    // files and folders, clutter included
	listBytes int64  // of the zip's list of them
	bytes     uint64 // of all files, unpacked
	// size is that of the outermost zip. Neither bzip2 nor a zip within it may make more of
	// so many bytes than Deflate could, or a few tiny files would fill the memory.
	size uint64
}

func boundsFor(l runtime.Limits, size int64) bounds {
	// macOS adds an entry for each file, and people add read-mes.
	entries := 2*min(l.AssetFiles, 1<<29) + 1000
	var bytes uint64
	for _, n := range []int64{l.ManifestBytes, l.ComponentBytes, l.AssetBytes} {
		bytes += uint64(min(n, unlimited/4))
	}
	return bounds{entries, int64(entries) * maxName / 2, bytes, uint64(size)}
}

func (b bounds) tooMany() error {
	return runtime.RefusedTooLarge.Because("has too many entries: the limit is %d files and folders", b.entries)
}

// A rationedReader fails once it has been asked for too much. Package zip reads
// a list of entries to its end, however long it is and whatever count it claims.
type rationedReader struct {
	r    io.ReaderAt
	left int64
}

func (r *rationedReader) ReadAt(p []byte, off int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, zip.ErrFormat
	}
	return r.r.ReadAt(p, off)
}

// checkData checks what the files claim of their contents, in a zip of that size.
func checkData(files []*zip.File, size int64, b bounds) error {
	const encrypted = 1
	type span struct {
		name       string
		start, end int64
	}
	spans := make([]span, len(files))
	left := b.bytes
	for i, f := range files {
		packed, unpacked := f.CompressedSize64, f.UncompressedSize64
		start, err := f.DataOffset()
		switch {
		case f.Flags&encrypted != 0:
			return runtime.RefusedLayout.Because("has %s under a password, which its author can give you; %s", text.Quote(f.Name), modfolder.Unpack)
		case f.Method != zip.Store && f.Method != zip.Deflate && f.Method != bzip2Method:
			return runtime.RefusedLayout.Because("has %s compressed by %s, which this game cannot open; %s",
				text.Quote(f.Name), cmp.Or(otherMethods[f.Method], fmt.Sprint("method ", f.Method)), modfolder.Unpack)
		case unpacked > left:
			return runtime.RefusedTooLarge.Because("is too large: with %s it unpacks past the limit of %d bytes", text.Quote(f.Name), b.bytes)
		case err != nil || start > size || packed > uint64(size-start) || f.Method == zip.Deflate && unpacked/deflateRatio > packed || f.Method == zip.Store && packed != unpacked:
			return runtime.RefusedLayout.Because("has %s, but %v", text.Quote(f.Name), errDamaged)
		case (b.bytes-left+unpacked)/deflateRatio > b.size:
			return runtime.RefusedTooLarge.Because("unpacks to over %d times its size, which this game does not allow; %s", deflateRatio, modfolder.Unpack)
		}
		left -= unpacked
		spans[i] = span{f.Name, start - 1, start + int64(packed)} // with a byte of its header, so that none is empty
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(spans); i++ {
		if a, b := spans[i-1], spans[i]; a.end > b.start {
			return runtime.RefusedLayout.Because("has entries %s and %s that overlap, which no tool would write", text.Quote(a.name), text.Quote(b.name))
		}
	}
	return nil
}

var errDamaged = errors.New("its bytes do not match the size or the checksum that the zip gives; pack or download it again")

// A folder is a checked zip, whose files say plainly when they are damaged.
type folder struct{ zip *zip.Reader }

func (f folder) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(f.zip, name) }

func (f folder) Open(name string) (fs.File, error) {
	opened, err := f.zip.Open(name)
	if err != nil {
		return nil, err
	}
	return file{opened}, nil
}

type file struct{ fs.File }

func (f file) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	if _, isSystem := errors.AsType[*fs.PathError](err); err != nil && !errors.Is(err, io.EOF) && !isSystem {
		err = errDamaged
	}
	return n, err
}
