package packages

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// The kinds of refusal that this package adds.
const (
	RefusedDuplicate  runtime.RefusalKind = "duplicate"            // another mod has its id
	RefusedDependency                     = plan.RefusedDependency // what it needs is missing, refused or of the wrong version
	RefusedConflict                       = plan.RefusedConflict   // a mod that it rules out is there
	RefusedCycle                          = plan.RefusedCycle      // it needs itself, by way of others
	RefusedChanged                        = plan.RefusedChanged    // its bytes are not those that were scanned or pinned
	RefusedNoReload                       = plan.RefusedNoReload   // the build that is running has hot_reload = false
)

// A Form is how a mod is kept.
type Form string

// The forms.
const (
	Folder    Form = "folder"
	Archive   Form = "archive"   // a .pfxmod or a .zip
	Installed Form = "installed" // in the store, by `pfxgen install`
	Embedded  Form = "embedded"  // from [FromFS]
)

// An Entry is a mod of which only the manifest has been read. It comes from
// [Scan], [Open] or [FromFS], and the game may set its last three fields.
type Entry struct {
	Manifest runtime.Manifest
	Needs    deps.Needs
	Form     Form
	// Path is its folder or its zip. For a mod that is installed or embedded, it
	// is the folder that would hold its data, if any.
	Path string

	// Features are those to turn on. Nil means [deps.Default].
	Features []string
	// Providers gives the id of the mod to use for a capability that this one
	// needs. Without it, that is the first by id that loads.
	Providers map[string]string
	// Pin, unless it is zero, is the fingerprint that the mod must have.
	Pin runtime.Fingerprint

	fetch func(runtime.Limits) (*runtime.Source, error) // unless Path says all
}

// Open reads the manifest of the mod in a folder or a zip, or of the installed mod
// that has that Path. Its error, like that of [FromFS] and [Entry.Read], is a
// [*runtime.Refusal].
func Open(path string, limits runtime.Limits) (Entry, error) {
	e := Entry{Form: Folder, Path: path}
	switch info, err := os.Stat(path); {
	case err == nil && !info.IsDir():
		e.Form = Archive
		return e.with(archive.ReadManifest(path, limits))
	case disk.Missing(path) || modfolder.OnlyData(path):
		mods, _ := installed.Current(filepath.Join(path, ".."), limits) // Scan says why it cannot be read
		for _, m := range mods {
			if m.ID == filepath.Base(path) {
				return installedEntry(m)
			}
		}
	}
	fsys := os.DirFS(path)
	if deployed := modfolder.OpenDeployed(path); deployed != nil {
		defer deployed.Close()
		fsys = deployed
	}
	if m, err := runtime.ReadManifest(fsys, limits); err == nil && m.ID == filepath.Base(path) {
		return e.with(m, nil)
	}
	// Reading it whole says what is wrong, in the words that a load would.
	s, err := runtime.ReadFolder(path, limits)
	if err != nil {
		return e.with(runtime.Manifest{}, err)
	}
	return e.with(s.Manifest(), nil)
}

// errCollected is in the refusal of a mod that left the store after it was listed.
var errCollected = errors.New("the package has been collected")

func installedEntry(m installed.Mod) (Entry, error) {
	if m.Refusal != nil {
		return Entry{}, m.Refusal
	}
	e := Entry{Form: Installed, Path: m.Folder(), Features: append([]string{}, m.Features...), Providers: m.Providers, Pin: m.Content}
	e.fetch = func(limits runtime.Limits) (*runtime.Source, error) {
		s, err := m.Read(limits)
		if errors.Is(err, installed.ErrNoObject) {
			r := RefusedChanged.Because("has left the store since the mods were listed; list them again")
			r.ID, r.Err = m.ID, errCollected
			return nil, r
		}
		return s, err
	}
	return e.with(m.Manifest, nil)
}

// FromFS reads the manifest at the root of fsys: for a mod that is embedded, or is
// in a folder named by number. If fsys reads a folder on disk, that is its Path.
func FromFS(fsys fs.FS, limits runtime.Limits) (Entry, error) {
	fetch := func(limits runtime.Limits) (*runtime.Source, error) { return runtime.ReadFS(fsys, limits) }
	return Entry{Form: Embedded, Path: modfolder.OnDisk(fsys), fetch: fetch}.with(runtime.ReadManifest(fsys, limits))
}

func (e Entry) with(m runtime.Manifest, err error) (Entry, error) {
	if e.Manifest = m; err == nil {
		e.Needs, err = deps.Parse(m)
	}
	if err != nil {
		return Entry{}, e.own(err)
	}
	return e, nil
}

// Read reads the whole mod.
func (e Entry) Read(limits runtime.Limits) (*runtime.Source, error) {
	s, err := e.read(limits)
	switch {
	case err != nil:
		return nil, e.own(err)
	case e.Pin != runtime.Fingerprint{} && s.Fingerprint() != e.Pin:
		return nil, e.refusef(RefusedChanged, "has the fingerprint %.12s, but is pinned to %.12s: its files have changed", s.Fingerprint(), e.Pin)
	case !bytes.Equal(s.Manifest().Bytes(), e.Manifest.Bytes()):
		return nil, e.refusef(RefusedChanged, "has changed its mod.toml since the mods were listed; list them again")
	}
	return s, nil
}

func (e Entry) read(limits runtime.Limits) (*runtime.Source, error) {
	switch {
	case e.fetch != nil:
		s, err := e.fetch(limits)
		if err == nil {
			s.Folder = cmp.Or(e.Path, s.Folder)
		}
		return s, err
	case e.Form == Archive:
		return archive.ReadFile(e.Path, limits)
	}
	return runtime.ReadFolder(e.Path, limits)
}

func (e Entry) id() string { return e.Manifest.ID }

func (e Entry) refusef(kind runtime.RefusalKind, format string, args ...any) *runtime.Refusal {
	r := kind.Because(format, args...)
	r.ID, r.Folder = e.id(), e.Path
	return r
}

// own makes a refusal name the place that the player knows, such as the zip.
func (e Entry) own(err error) error {
	if r := refusalIn(err); r != nil {
		r.Folder = e.Path
	}
	return err
}

// refusalIn returns the refusal that err is, or nil.
func refusalIn(err error) *runtime.Refusal {
	r, _ := errors.AsType[*runtime.Refusal](err)
	return r
}
