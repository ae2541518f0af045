package wit

import (
	"errors"
	"io"
	"io/fs"
	"os"
	pathpkg "path"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/text"
)

// maxText is the most bytes that one load reads, over all its files.
const maxText = 16 << 20

// ErrBinary is the cause of an [*Error] about a package that is encoded as a component.
var ErrBinary = errors.New("it is WebAssembly, not WIT text; replace it with what `wasm-tools component wit` prints for it")

// Options says which `@unstable` items are part of the model. By default none is.
type Options struct {
	Features    []string
	AllFeatures bool
}

// Load reads a WIT file, or a folder. The `.wit` files in a folder are one package,
// and each folder or `.wit` file in its `deps` folder is another. Names that start
// with a dot are passed over.
//
// Files are UTF-8, or UTF-16 with a byte order mark. The package in [Builtins] is
// always at hand, and any copy of it must agree with it.
func Load(name string, opts Options) (*Model, error) {
	dir, base := name, "."
	if info, err := os.Stat(name); err != nil {
		return nil, readError(name, err)
	} else if !info.IsDir() {
		dir, base = filepath.Dir(name), filepath.Base(name)
	}
	l := &loader{fsys: os.DirFS(dir), shown: func(name string) string { return filepath.Join(dir, name) }}
	return l.load(base, opts)
}

// LoadFS is like [Load] for a file or folder in fsys.
func LoadFS(fsys fs.FS, name string, opts Options) (*Model, error) {
	return (&loader{fsys: fsys, shown: pathpkg.Clean}).load(name, opts)
}

// Parse is like [Load] for a single file that is already in memory. The name is
// only for messages.
func Parse(name, text string, opts Options) (_ *Model, err error) {
	defer catch(&err)
	l := &loader{}
	return l.resolve(newUnit(l.parse(name, strings.NewReader(text))), opts), nil
}

type loader struct {
	fsys   fs.FS
	shown  func(name string) string // a file's name in messages
	size   int
	others []*unit // every package but the root
}

func (l *loader) load(name string, opts Options) (_ *Model, err error) {
	defer catch(&err)
	if !l.isDir(name) {
		return l.resolve(newUnit(l.file(name)), opts), nil
	}
	blocks := l.folder(name)
	if blocks == nil {
		hint := ""
		if inner := pathpkg.Join(name, "wit"); l.isDir(inner) {
			hint = "; did you mean " + l.shown(inner) + "?"
		}
		fail(Pos{}, "%s holds no .wit files%s", l.shown(name), hint)
	}
	root := newUnit(blocks...)
	if deps := pathpkg.Join(name, "deps"); l.isDir(deps) {
		l.dependencies(deps)
	}
	return l.resolve(root, opts), nil
}

func (l *loader) resolve(root *unit, opts Options) *Model {
	r := newResolver(opts)
	r.add(root)
	for _, u := range l.others {
		if u.Builtin() {
			checkBuiltinCopy(u) // and pfx's own stands in for it
		} else {
			r.add(u)
		}
	}
	r.resolveAll()
	return &Model{Root: root.Package, Packages: r.packages}
}

func (l *loader) dependencies(dir string) {
	for _, name := range l.entries(dir) {
		var blocks []*block
		switch ext := pathpkg.Ext(name); {
		case l.isDir(name):
			blocks = l.folder(name)
		case ext == ".wit" || ext == ".wasm" || ext == ".wat":
			blocks = []*block{l.file(name)}
		}
		if blocks != nil {
			l.others = append(l.others, newUnit(blocks...))
		}
	}
}

func (l *loader) folder(dir string) []*block {
	var blocks []*block
	for _, name := range l.entries(dir) {
		if pathpkg.Ext(name) == ".wit" && !l.isDir(name) {
			blocks = append(blocks, l.file(name))
		}
	}
	return blocks
}

// entries lists a folder in order, without what editors and archivers leave in it.
func (l *loader) entries(dir string) []string {
	entries, err := fs.ReadDir(l.fsys, dir)
	if err != nil {
		panic(readError(l.shown(dir), err))
	}
	var names []string
	for _, e := range entries {
		const special = fs.ModeNamedPipe | fs.ModeSocket | fs.ModeDevice // opening one may never return
		if !strings.HasPrefix(e.Name(), ".") && e.Name() != "__MACOSX" && e.Type()&special == 0 {
			names = append(names, pathpkg.Join(dir, e.Name()))
		}
	}
	return names
}

// isDir follows links. Whatever makes it fail is reported when the file is opened.
func (l *loader) isDir(name string) bool {
	info, err := fs.Stat(l.fsys, name)
	return err == nil && info.IsDir()
}

func (l *loader) file(name string) *block {
	if ext := pathpkg.Ext(name); ext == ".wasm" || ext == ".wat" {
		panic(readError(l.shown(name), ErrBinary))
	}
	f, err := l.fsys.Open(name)
	if err != nil {
		panic(readError(l.shown(name), err))
	}
	defer f.Close()
	return l.parse(l.shown(name), f)
}

// parse returns the top level of a file, and keeps the packages nested in it.
func (l *loader) parse(name string, r io.Reader) *block {
	decoded, err := bounded.Read(text.NewReader(r), int64(maxText-l.size))
	if err != nil {
		panic(readError(name, err))
	}
	if l.size += len(decoded); l.size > maxText {
		fail(Pos{}, "%s takes the WIT past the limit of %d MiB", name, maxText>>20)
	}
	top, nested := parse(newSource(name, string(decoded)))
	for _, b := range nested {
		l.others = append(l.others, newUnit(b))
	}
	return top
}

func readError(name string, err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	e := errorf(Pos{}, "cannot read %s: %v", name, err)
	e.cause = err
	return e
}
