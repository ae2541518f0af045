package compute

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/atomicfile"
)

// Folder returns where the module with that id is installed, or would be.
func (h *Host) Folder(id string) (string, error) {
	if !validID(id) {
		return "", ModuleNotFound.errorf("no module can have the id %q", id)
	}
	home := cmp.Or(h.config.Home, os.Getenv("PFX_HOME"))
	if home == "" {
		var err error
		if home, err = os.UserHomeDir(); err != nil {
			return "", InternalError.errorf("there is no home for modules; set PFX_HOME: %w", err)
		}
	}
	return filepath.Join(home, ".pfx", "modules", id), nil
}

// Install puts a module in the host's home, and returns its folder. See [Host.Publish].
func (h *Host) Install(ctx context.Context, p Pair) (string, error) {
	dir, err := h.Folder(p.Manifest.ModuleID)
	if err != nil {
		return "", err
	}
	return h.Publish(ctx, p, filepath.Dir(dir))
}

// Publish checks that a module loads, and then makes it the folder <parent>/<id>, with
// wasm_sha256 in its manifest. The folder is replaced whole, so nobody finds half a pair.
func (h *Host) Publish(ctx context.Context, p Pair, parent string) (string, error) {
	m, err := h.Load(ctx, p)
	if err != nil {
		return "", err
	}
	m.Close()
	p.Manifest.WasmSHA256 = p.hash()
	manifest, err := encode(&p.Manifest, jsontext.WithIndent("  "))
	if len(manifest) >= maxManifestBytes { // the indents have taken it past the limit
		manifest, err = encode(&p.Manifest)
	}
	if err != nil {
		return "", InvalidManifest.errorf("%s: %w", manifestName, err)
	}
	manifest = append(manifest, '\n')
	if _, err := ParseManifest(manifest); err != nil {
		return "", err
	}
	id := p.Manifest.ModuleID
	dir := filepath.Join(parent, id)
	if err := replaceFolder(dir, map[string][]byte{manifestName: manifest, id + ".wasm": p.Wasm}); err != nil {
		return "", InternalError.errorf("writing module `%s`: %w", id, err)
	}
	return dir, nil
}

// replaceFolder makes dir hold just those files.
func replaceFolder(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".new-") // no id starts with a dot
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	next := filepath.Join(scratch, "next")
	if err := writeFolder(next, files); err != nil {
		return err
	}
	if os.Rename(next, dir) == nil || exchange(next, dir) == nil {
		return nil
	}
	// Where folders cannot be exchanged, the module is missing for a moment.
	old := filepath.Join(scratch, "old")
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(next, dir); err != nil {
		return errors.Join(err, os.Rename(old, dir))
	}
	return nil
}

func writeFolder(dir string, files map[string][]byte) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, data := range files {
		if err := atomicfile.Write(root, name, data); err != nil {
			return err
		}
	}
	return nil
}
