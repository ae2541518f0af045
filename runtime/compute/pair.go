package compute

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/publish"
	"github.com/pfx-mod/pfx/internal/text"
)

// A Pair is a module's two files: manifest.json and <id>.wasm.
type Pair struct {
	Manifest Manifest
	Wasm     []byte
}

func (p *Pair) hash() string { return fmt.Sprintf("%x", sha256.Sum256(p.Wasm)) }

func (p *Pair) check(l *Limits) error {
	if err := p.Manifest.check(); err != nil {
		return InvalidManifest.errorf("%s: %w", manifestName, err)
	}
	if len(p.Wasm) > l.ModuleBytes {
		return InvalidModule.errorf("module `%s` is larger than %d bytes", p.Manifest.ModuleID, l.ModuleBytes)
	}
	if want := p.Manifest.WasmSHA256; want != "" && want != p.hash() {
		return InternalError.errorf("module `%s`: wasm does not match manifest wasm_sha256", p.Manifest.ModuleID)
	}
	return nil
}

// ReadFolder reads the pair in dir, whose name must be the module's id.
// With no wasm_sha256, it fails if either file changes while they are read. That cannot catch a
// pair that was mixed before.
func (h *Host) ReadFolder(dir string) (Pair, error) {
	f, err := folderAt(dir)
	if err != nil {
		return Pair{}, err
	}
	return f.read(&h.config.Limits)
}

// ReadManifest reads the manifest in dir, whose name must be the module's id.
func ReadManifest(dir string) (Manifest, error) {
	f, err := folderAt(dir)
	if err != nil {
		return Manifest{}, err
	}
	return f.readManifest()
}

// A folder is where a module's pair should be. Its errors name no path, since a
// stranger may see them.
type folder struct {
	fs.FS
	id string
}

func folderAt(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return folder{}, InternalError.errorf("%w", err)
	}
	return folder{os.DirFS(dir), filepath.Base(dir)}, nil
}

// A fence is what the system says of a pair's files. One that is missing is nil.
type fence [2]fs.FileInfo

func (f folder) fence() (now fence) {
	for i, name := range []string{manifestName, f.id + ".wasm"} {
		now[i], _ = fs.Stat(f.FS, name) // reading it says what is wrong
		os.SameFile(now[i], now[i])     // Windows looks up a file's identity only when first asked
	}
	return now
}

func (a fence) equal(b fence) bool {
	for i := range a {
		if a[i] == nil && b[i] == nil {
			continue
		}
		if !os.SameFile(a[i], b[i]) || a[i].Size() != b[i].Size() || !a[i].ModTime().Equal(b[i].ModTime()) {
			return false
		}
	}
	return true
}

// read returns two files that belong together. It tries again if an install gets in its way.
func (f folder) read(l *Limits) (Pair, error) {
	const attempts = 5
	for range attempts {
		before := f.fence()
		p, err := f.readOnce(l)
		switch hashed := p.Manifest.WasmSHA256 != ""; {
		case err == nil && hashed, before.equal(f.fence()):
			return p, err
		case err == nil: // reading again could find the same half-made swap, now at rest
			return Pair{}, f.swapped()
		}
	}
	return Pair{}, f.swapped()
}

func (f folder) swapped() error {
	return InternalError.errorf("the files of module %s were replaced while they were being read", text.Quote(f.id))
}

func (f folder) readOnce(l *Limits) (p Pair, err error) {
	if p.Manifest, err = f.readManifest(); err != nil {
		return p, err
	}
	if p.Wasm, err = f.readFile(f.id+".wasm", l.ModuleBytes); err != nil {
		return p, err
	}
	if err = p.check(l); err != nil {
		// Between an install's two renames, even if it was killed there, the manifest
		// that goes with this module is still staged.
		staged, _ := f.readManifestAt(publish.Staged + "/" + manifestName)
		if next := (Pair{staged, p.Wasm}); staged.WasmSHA256 != "" && next.check(l) == nil {
			return next, nil
		}
	}
	return p, err
}

func (f folder) readManifest() (Manifest, error) { return f.readManifestAt(manifestName) }

func (f folder) readManifestAt(name string) (Manifest, error) {
	data, err := f.readFile(name, maxManifestBytes)
	if err != nil {
		return Manifest{}, err
	}
	m, err := ParseManifest(data)
	if err == nil && m.ModuleID != f.id {
		err = InvalidManifest.errorf("%s: `module_id` is `%s`, but its folder is %s; they must match", manifestName, m.ModuleID, text.Quote(f.id))
	}
	return m, err
}

// readFile reads at most one byte past the limit, which is enough to refuse the file.
func (f folder) readFile(name string, limit int) ([]byte, error) {
	// Opening a named pipe would wait for a writer.
	info, err := fs.Stat(f.FS, name)
	if err != nil && !errors.Is(err, fs.ErrPermission) || err == nil && !filekind.IsFile(info) {
		return nil, ModuleNotFound.errorf("module %s has no file %s", text.Quote(f.id), text.Quote(name))
	}
	var data []byte
	file, err := f.Open(name)
	if err == nil {
		defer file.Close()
		data, err = bounded.Read(file, int64(limit))
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return nil, InternalError.errorf("reading %s of module %s: %w", text.Quote(name), text.Quote(f.id), err)
	}
	return data, nil
}
