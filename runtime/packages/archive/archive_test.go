package archive_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

var limits = runtime.DefaultLimits()

var files = [][2]string{
	{"mod.toml", "id = \"sample\"\nversion = \"1.0.0\"\napi = \"0.1.0\"\nentry = \"sample.wasm\"\n"},
	{"sample.wasm", "\x00asm\x0d\x00\x01\x00"},
	{"assets/maps/café.txt", strings.Repeat("#..#\n", 20)},
	{"assets/empty", ""},
}

func folder() *runtime.Source {
	fsys := fstest.MapFS{"data/scores": {}, "assets/.DS_Store": {}, "README.md": {}}
	for _, f := range files {
		fsys[f[0]] = &fstest.MapFile{Data: []byte(f[1])}
	}
	return must.Get(runtime.ReadFS(fsys, limits))
}

func read(b []byte) (*runtime.Source, error) {
	return archive.Read(bytes.NewReader(b), int64(len(b)), limits)
}

// The sample is format 1. It must always open, and packing must keep giving its bytes.
func TestSample(t *testing.T) {
	const path = "testdata/sample-v1.pfxmod"
	var b bytes.Buffer
	if must.Do(archive.Write(&b, folder())); os.Getenv("PFX_MOD_BLESS") != "" {
		must.Do(os.WriteFile(path, b.Bytes(), 0o666))
	}
	if !bytes.Equal(b.Bytes(), must.Get(os.ReadFile(path))) {
		t.Error("the same files were packed differently")
	}
	if s := must.Get(archive.ReadFile(path, limits)); s.Fingerprint() != folder().Fingerprint() || s.Folder != filepath.Join("testdata", "sample") {
		t.Errorf("got %s in %s", s.Fingerprint(), s.Folder)
	}
}

// zipOf zips the mod with each name passed through rename, and then calls more.
func zipOf(rename func(string) string, more ...func(*zip.Writer)) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, f := range files {
		must.Get(must.Get(z.Create(rename(f[0]))).Write([]byte(f[1])))
	}
	for _, f := range more {
		f(z)
	}
	must.Do(z.Close())
	return b.Bytes()
}

func under(prefix string) func(string) string {
	return func(name string) string { return prefix + name }
}

func with(more ...func(*zip.Writer)) []byte { return zipOf(under(""), more...) }

// around returns a zip that has data under each of the names.
func around(data []byte, names ...string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, name := range names {
		must.Get(must.Get(z.Create(name)).Write(data))
	}
	must.Do(z.Close())
	return b.Bytes()
}

func named(names ...string) func(*zip.Writer) {
	return func(z *zip.Writer) {
		for _, name := range names {
			must.Get(z.CreateRaw(&zip.FileHeader{Name: name}))
		}
	}
}

// raw adds an entry whose header says whatever it likes.
func raw(h zip.FileHeader, data string) func(*zip.Writer) {
	return func(z *zip.Writer) { must.Get(must.Get(z.CreateRaw(&h)).Write([]byte(data))) }
}

func withMode(name string, mode fs.FileMode) func(*zip.Writer) {
	h := zip.FileHeader{Name: name}
	h.SetMode(mode)
	return raw(h, "")
}

// inCodePage zips the mod as WinRAR does on a Western system, with the name given
// in the Unicode Path field of its one entry that is not ASCII.
func inCodePage(unicodeName string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, f := range files {
		h := &zip.FileHeader{Name: strings.ReplaceAll(f[0], "é", "\x82")}
		if h.Name != f[0] {
			h.Extra = []byte{0x75, 0x70, byte(5 + len(unicodeName)), 0, 1}
			h.Extra = append(binary.LittleEndian.AppendUint32(h.Extra, crc32.ChecksumIEEE([]byte(h.Name))), unicodeName...)
		}
		must.Get(must.Get(z.CreateHeader(h)).Write([]byte(f[1])))
	}
	must.Do(z.Close())
	return b.Bytes()
}

func TestAUnicodePathIsCheckedLikeAnyName(t *testing.T) {
	if _, err := read(inCodePage("../café.txt")); err == nil || !strings.Contains(err.Error(), "leads out") {
		t.Errorf("got %v", err)
	}
}

func TestMadeByHand(t *testing.T) {
	for name, b := range map[string][]byte{
		"no folders listed": with(),
		"a template beside": zipOf(under("sample/"), named("mod.toml.example", "docs/mod.toml.md")),
		"a code page":       inCodePage("assets/maps/café.txt"),
		"folders listed":    with(named("/", "./", "assets/", "assets/", "assets/maps/", "assets/unused/")),
		"a wrapper":         zipOf(under("Sample v1.0/"), named("Sample v1.0/", "README.txt")),
		"two wrappers":      zipOf(under("mods/sample/")),
		"dots":              zipOf(under("./")),
		"backslashes":       zipOf(func(name string) string { return strings.ReplaceAll("sample/"+name, "/", `\`) }, named(`sample\assets\`)),
		"from macOS":        zipOf(under("sample/"), named("__MACOSX/sample/._mod.toml", "__MACOSX/sample/mod.toml", "sample/assets/.DS_Store")),
		"leftovers":         with(named("data/scores", "mod.toml.bak", "src/other/mod.toml", "L\x82eme.txt", "assets/Thumbs.db"), withMode(".git/link", fs.ModeSymlink)),
		"bzip2":             must.Get(os.ReadFile("testdata/bzip2.zip")),
		"zipped again":      around(with(), "dist/sample.pfxmod", "README.txt", "__MACOSX/dist/._sample.pfxmod"),
		"a zip beside":      with(named("source.zip")),
		"a comment":         with(func(z *zip.Writer) { must.Do(z.SetComment("pfxmod by me")) }),
	} {
		if s, err := read(b); err != nil || s.Fingerprint() != folder().Fingerprint() {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRefused(t *testing.T) {
	many := func(n int, format string) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprintf(format, i))
		}
		return names
	}
	const emptyDeflate = "\x03\x00"
	good := with()
	for _, c := range []struct {
		want string
		zip  []byte
	}{
		{"`../evil` that leads out", with(named("../evil"))},
		{"leads out", with(named(`assets\..\..\evil`))},
		{"leads out", with(named("/etc/evil"))},
		{"leads out", with(named(`C:\evil`))},
		{"leads out", with(named("__MACOSX/../../evil"))},
		{"`assets/link` as a link", with(withMode("assets/link", fs.ModeSymlink))},
		{"as a pipe", with(withMode("assets/pipe", fs.ModeNamedPipe))},
		{"`mod.toml` twice", with(named("./mod.toml"))},
		{"`assets/empty` twice", with(named("assets/empty/inside"))},
		{"`mod.toml` and `MOD.toml`", with(named("MOD.toml"))},
		{"`assets/maps` and `assets/Maps`", with(named("assets/Maps/b"))},
		{"not stored as UTF-8", with(named("assets/caf\x82"))},
		{"would not work on every system", with(named("assets/\x1b[2J"))},
		{"name is too long", with(named(strings.Repeat("a", 2000)))},
		{"too many entries", with(named(many(21_001, ".git/%d")...))},
		{"too many entries", with(named(many(50, "%d"+strings.Repeat("/a", 500))...))},
		{"`bomb` it unpacks past", with(raw(zip.FileHeader{Name: "bomb", Method: zip.Deflate, UncompressedSize64: 1 << 40}, ""))},
		{"`assets/a`, but its bytes do not match", with(raw(zip.FileHeader{Name: "assets/a", Method: zip.Deflate, CompressedSize64: 2, UncompressedSize64: 200 << 20}, emptyDeflate))},
		{"`assets/a` cannot be read: its bytes do not match", with(raw(zip.FileHeader{Name: "assets/a", Method: zip.Deflate, CompressedSize64: 2, UncompressedSize64: 9}, emptyDeflate))},
		{"`assets/a` cannot be read: its bytes do not match", with(raw(zip.FileHeader{Name: "assets/a", Method: zip.Deflate, CompressedSize64: 3}, "\x4b\x04\x00"))},
		{"`assets/a` cannot be read: its bytes do not match", with(raw(zip.FileHeader{Name: "assets/a", CRC32: 1, CompressedSize64: 1, UncompressedSize64: 1}, "a"))},
		{"`a` and `b` that overlap", with(raw(zip.FileHeader{Name: "a", CompressedSize64: 40, UncompressedSize64: 40}, ""), named("b"))},
		{"under a password", with(raw(zip.FileHeader{Name: "a", Flags: 1}, ""))},
		{"by LZMA, which this game cannot open; unpack it", with(raw(zip.FileHeader{Name: "a", Method: 14}, ""))},
		{"by Deflate64, which this game cannot open; unpack it", with(raw(zip.FileHeader{Name: "a", Method: 9}, ""))},
		{"over 1032 times its size", must.Get(os.ReadFile("testdata/bzip2-zeros.zip"))},
		{"over 1032 times its size", around(around(make([]byte, 8<<20), "assets/zeros"), "a.zip")},
		{"holds several packages", around(good, "a.pfxmod", "b.zip")},
		{"holds `b.zip`; take that out", around(around(good, "b.zip"), "a.zip")},
		{"holds `a.7z`; take that out", around(good, "a.7z")},
		{"leads out", around(with(named("../evil")), "a.zip")},
		{"an archive of another kind", []byte("Rar!\x1a\x07")},
		{"a web page", []byte("\n<!DOCTYPE html>")},
		{"holds several mods", zipOf(under("a/"), named("b/mod.toml"))},
		{"letter case matters", zipOf(func(name string) string { return "a/" + strings.ToUpper(name) })},
		{"format `2`", with(func(z *zip.Writer) { must.Do(z.SetComment("pfxmod 2")) })},
		{"cut off", good[:len(good)-30]},
		{"not a zip", nil},
	} {
		_, err := read(c.zip)
		if _, ok := errors.AsType[*runtime.Refusal](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// A flipped bit is a refusal, or else leaves the manifest and the component as they were.
func TestDamage(t *testing.T) {
	good, want, rng := with(), folder(), rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		b := slices.Clone(good)
		b[rng.IntN(len(b))] ^= 1 << rng.IntN(8)
		s, err := read(b)
		if _, refused := errors.AsType[*runtime.Refusal](err); !refused && (err != nil || !bytes.Equal(s.Entry(), want.Entry()) || !bytes.Equal(s.Manifest().Bytes(), want.Manifest().Bytes())) {
			t.Fatalf("got %v for %x", err, b)
		}
	}
}
