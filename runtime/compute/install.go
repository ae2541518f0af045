package compute

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/publish"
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

// Publish checks that a module loads, and then writes it to the folder <parent>/<id>, with
// wasm_sha256 in its manifest. A host never finds half a pair there. Other files stay, and
// it is an error if one that pfx did not write, or that someone has edited, is in the way.
// Installing again does repair a module that can no longer be read, and keeps a copy of it.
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
	// [folder.readOnce] depends on this order.
	files := []publish.File{{Name: id + ".wasm", Data: p.Wasm}, {Name: manifestName, Data: manifest}}
	if _, err := (publish.Job{Folder: dir, Files: files, Adopt: h.mayAdopt(dir)}).Run(ctx); err != nil {
		return "", InternalError.errorf("writing module `%s`: %w", id, err)
	}
	return dir, nil
}

// mayAdopt reports whether dir holds a published module that is damaged, or that dates
// from before there were records. A module's source is neither.
func (h *Host) mayAdopt(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, "Cargo.toml")); err == nil {
		return false
	}
	if publish.Recorded(dir) {
		_, err := h.ReadFolder(dir)
		return err != nil
	}
	m, _ := ReadManifest(dir) // one that cannot be read has no hash
	return m.WasmSHA256 != ""
}
