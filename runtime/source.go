package runtime

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
)

// A Source is a mod's files, each read once and held to its limit, before any
// of its code has been looked at. It needs no host, so tools can use it.
type Source struct {
	// Folder is where the mod lies, for messages and extensions. It may be empty.
	Folder string

	originPart  //nolint:unused // inner.Of opens it
	manifest    Manifest
	entry       []byte
	assets      fs.FS
	fingerprint Fingerprint
}

type originPart = inner.Part[inner.Origin] //nolint:unused // inner.Of opens it

// Manifest returns the mod's mod.toml.
func (s *Source) Manifest() Manifest { return s.manifest }

// Entry returns the contents of the mod's entry, which the caller must not change,
// or nil if it is data-only.
func (s *Source) Entry() []byte { return s.entry }

// Assets returns the files of the mod's assets folder.
func (s *Source) Assets() fs.FS { return s.assets }

// Fingerprint identifies the bytes of the manifest, the entry, the assets and the scripts.
func (s *Source) Fingerprint() Fingerprint { return s.fingerprint }

// ReadFS reads the mod whose mod.toml is at the root of fsys. If that is a folder on
// disk, as from [os.DirFS], it is the Source's Folder, whatever its name. The error,
// like that of [ReadFolder] and [ReadManifest], is a [*Refusal].
func ReadFS(fsys fs.FS, limits Limits) (*Source, error) {
	return refused(readAnywhere(fsys, limits))
}

// ReadFolder reads the mod in a folder, which must be named for its id.
func ReadFolder(path string, limits Limits) (*Source, error) {
	return refused(readFolder(path, limits))
}

// ReadManifest reads only the mod.toml at the root of fsys.
func ReadManifest(fsys fs.FS, limits Limits) (Manifest, error) {
	_, m, r := openMod(fsys, limits, "")
	return refused(m, r)
}

// refused returns r as an error that is nil if r is.
func refused[T any](v T, r *Refusal) (T, error) {
	if r != nil {
		return v, r
	}
	return v, nil
}

// readAnywhere notes the folder of a mod that is on disk, which is all that tells its
// updates from other mods of its id.
func readAnywhere(fsys fs.FS, limits Limits) (*Source, *Refusal) {
	s, r := readFS(fsys, limits, "")
	if r == nil {
		s.Folder = modfolder.OnDisk(fsys)
	}
	return s, r
}

func readFolder(path string, limits Limits) (s *Source, r *Refusal) {
	defer func() {
		if r != nil {
			r.Folder = path
		} else {
			s.Folder = path
		}
	}()
	info, err := os.Stat(path)
	if target, linkErr := os.Readlink(path); err != nil && linkErr == nil {
		return nil, RefusedLayout.Because("is a link to %s, which cannot be reached", text.Quote(target))
	}
	switch {
	case err != nil:
		return nil, unreadable("its folder", err)
	case !info.IsDir():
		return nil, RefusedLayout.Because("is a file, but a mod is a folder that holds a %s", manifestName)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, unreadable("its folder", err)
	}
	defer root.Close()
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, unreadable("its folder", err)
	}
	if deployed := modfolder.OpenDeployed(path); deployed != nil {
		defer deployed.Close()
		return readFS(deployed, limits, absolute)
	}
	return readFS(root.FS(), limits, absolute)
}

// openMod reads the manifest of a mod, whose id must be the last name in path unless that is empty.
func openMod(fsys fs.FS, limits Limits, path string) (f folder, m Manifest, r *Refusal) {
	if f, r = openFolder(fsys); r == nil {
		m, r = f.manifest(limits)
	}
	if r == nil && path != "" && filepath.Base(path) != m.ID {
		r = misnamed(path, m.ID).of(m)
	}
	return f, m, r
}

// misnamed refuses a folder that is not named for its mod's id. Another may have that name already.
func misnamed(path, id string) *Refusal {
	name, proper := text.Quote(filepath.Base(path)), filepath.Join(filepath.Dir(path), id)
	own, _ := os.Stat(path)
	other, err := os.Stat(proper)
	_, noManifest := os.Stat(filepath.Join(proper, manifestName))
	switch {
	case err != nil || os.SameFile(own, other): // as where letter case is ignored
		return RefusedLayout.Because("is in a folder named %s, but a mod's folder must have its id for a name; rename it to `%s`", name, id)
	case noManifest == nil:
		return RefusedLayout.Because("is a second copy, in %s, and only the one in `%s` counts; move it out of the mods folder, "+
			"or to use it instead, move its files into `%[2]s`", name, id)
	}
	return RefusedLayout.Because("is in a folder named %s, but belongs in `%s`, which may hold its saved data; move its files into that", name, id)
}

func readFS(fsys fs.FS, limits Limits, path string) (*Source, *Refusal) {
	f, m, r := openMod(fsys, limits, path)
	if r != nil {
		return nil, r
	}
	var entry []byte
	var idle string
	if m.Entry != "" {
		if entry, r = f.entry(m.Entry, limits); r != nil {
			return nil, r.of(m)
		}
	} else if idle, r = f.unnamedCode(m); r != nil {
		return nil, r.of(m)
	}
	assets, r := f.tree(assetsName, limits.AssetFiles, limits.AssetBytes)
	var scripts []txtar.File
	if r == nil && script.IsEntry(m.Entry) {
		scripts, r = f.tree(script.Folder, limits.AssetFiles, limits.ComponentBytes)
	}
	if r != nil {
		return nil, r.of(m)
	}
	s, r := newSource(m, entry, assets, scripts...)
	if r == nil {
		inner.Of(s).IdleScript = idle
	}
	return s, r
}

// unnamedCode refuses code that a manifest with no entry has surely meant to name. A script beside
// one that is for data may be its author's tool, so that is only returned, for a warning.
func (f folder) unnamedCode(m Manifest) (script string, _ *Refusal) {
	code := f.find(func(name string) bool { return strings.EqualFold(filepath.Ext(name), ".wasm") })
	if main := f.find(func(name string) bool { return strings.EqualFold(name, "main.lua") }); code == nil && main != nil {
		if tier, _ := m.doc.String("sandbox", "tier"); m.doc.Has("layer") || tier == "data-only" {
			return main.Name(), nil
		}
		code = main
	}
	if code == nil {
		return "", nil
	}
	return "", RefusedManifest.Because("has %s, but its %s has no `entry` that names it", text.Quote(code.Name()), manifestName)
}

// newSource takes assets and scripts that are sorted, and named from within their folders.
func newSource(m Manifest, entry []byte, assets []txtar.File, scripts ...txtar.File) (*Source, *Refusal) {
	fsys, err := txtar.FS(&txtar.Archive{Files: assets})
	if err != nil {
		return nil, RefusedLayout.Because("has bad assets: %v", err).of(m)
	}
	d := newDigest("pfx-mod 1")
	d.sized(m.Bytes())
	d.sized(entry)
	for _, f := range assets {
		d.sized([]byte(assetsName + "/" + f.Name))
		d.sized(f.Data)
	}
	for _, f := range scripts {
		d.sized([]byte(script.Folder + "/" + f.Name))
		d.sized(f.Data)
	}
	s := &Source{manifest: m, entry: entry, assets: fsys, fingerprint: d.sum()}
	inner.Of(s).Scripts = scripts
	return s, nil
}

// BareSource returns a Source for code that has no mod.toml, and so is made for the
// game's own API. The Source keeps entry.
func (p hostProbe) BareSource(id string, entry []byte) (*Source, error) {
	if !modid.Valid(id) {
		return nil, RefusedLayout.Because("is named %s, but an id must be %s", text.Quote(id), modid.Rule)
	}
	m, r := parseManifest(fmt.Appendf(nil, "id = %q\nversion = \"0.0.0\"\napi = %q\nentry = \"%[1]s.wasm\"\n", id, cmp.Or(p.api.Version, "0.0.0")))
	switch {
	case r != nil:
		return nil, r
	case int64(len(entry)) > p.limits.ComponentBytes:
		return nil, tooLarge(m.Entry, p.limits.ComponentBytes).of(m)
	}
	// The manifest was not shipped, so it counts as empty.
	s, r := newSource(Manifest{}, entry, nil)
	if r != nil {
		return nil, r
	}
	s.manifest = m
	return s, nil
}
