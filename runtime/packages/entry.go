package packages

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
)

// The kinds of refusal that this package adds.
const (
	RefusedDuplicate  runtime.RefusalKind = "duplicate"  // another mod has its id
	RefusedDependency runtime.RefusalKind = "dependency" // what it needs is missing, refused or of the wrong version
	RefusedConflict   runtime.RefusalKind = "conflict"   // a mod that it rules out is there
	RefusedCycle      runtime.RefusalKind = "cycle"      // it needs itself, by way of others
	RefusedChanged    runtime.RefusalKind = "changed"    // its bytes are not those that were scanned or pinned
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

	fsys fs.FS // unless Path says all
}

// Open reads the manifest of the mod in a folder or a zip. Its error, like that of
// [FromFS] and [Entry.Read], is a [*runtime.Refusal].
func Open(path string, limits runtime.Limits) (Entry, error) {
	e := Entry{Form: Folder, Path: path}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		e.Form = Archive
		return e.with(archive.ReadManifest(path, limits))
	}
	return e.with(runtime.ReadFolderManifest(path, limits))
}

// FromFS reads the manifest at the root of fsys: for a mod that is embedded, or is
// in a folder named by number.
func FromFS(fsys fs.FS, limits runtime.Limits) (Entry, error) {
	return Entry{Form: Embedded, fsys: fsys}.with(runtime.ReadManifest(fsys, limits))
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
	case e.fsys != nil:
		s, err := runtime.ReadFS(e.fsys, limits)
		if err == nil {
			s.Folder = e.Path
		}
		return s, err
	case e.Form == Archive:
		return archive.ReadFile(e.Path, limits)
	}
	return runtime.ReadFolder(e.Path, limits)
}

func (e Entry) id() string { return e.Manifest.ID }

func (e Entry) features() []string {
	if e.Features == nil {
		return []string{deps.Default}
	}
	return e.Features
}

func (e Entry) refusef(kind runtime.RefusalKind, format string, args ...any) *runtime.Refusal {
	r := refusef(kind, format, args...)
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

func refusef(kind runtime.RefusalKind, format string, args ...any) *runtime.Refusal {
	return &runtime.Refusal{Kind: kind, Reason: text.Safe(fmt.Sprintf(format, args...))}
}

// refusalIn returns the refusal that err is, or nil.
func refusalIn(err error) *runtime.Refusal {
	r, _ := errors.AsType[*runtime.Refusal](err)
	return r
}
