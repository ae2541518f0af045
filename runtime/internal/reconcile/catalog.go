package reconcile

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// A catalog is what was last found on disk: the manifests of mods, and whole modules.
type catalog struct {
	config Config
	limits runtime.Limits
	wrap   func(id string, module []byte) (*runtime.Source, error)

	found   packages.Found
	copies  map[string][]packages.Entry // those of found, by id
	stamps  map[place]uint64
	modules map[string]*module
	stamp   uint64 // the latest
	memory  memory

	// leaving has the time at which each mod whose files have gone is to be removed.
	leaving map[string]time.Time
	// adopted has what the game chose for each mod that it started itself, and removed
	// the ids of those that it left off or took out.
	adopted map[string]adoption
	removed map[string]bool
}

// A place is where one copy of a mod lies.
type place struct {
	id, path string
	form     packages.Form
}

func placeOf(e packages.Entry) place { return place{e.Manifest.ID, e.Path, e.Form} }

// A module is a gameplay module's latest build, or why there is none.
type module struct {
	source  *runtime.Source
	refusal *runtime.Refusal
	stamp   uint64
	offered bool // as bytes, and not read from a file
}

func newCatalog(config Config, limits runtime.Limits, wrap func(string, []byte) (*runtime.Source, error)) *catalog {
	return &catalog{
		config: config, limits: limits, wrap: wrap, modules: map[string]*module{},
		leaving: map[string]time.Time{}, adopted: map[string]adoption{}, removed: map[string]bool{},
	}
}

func (c *catalog) newStamp() uint64 {
	c.stamp++
	return c.stamp
}

// A scope reports whether the files at a path may have changed.
type scope func(path string) bool

func everything(string) bool { return true }

// near returns the scope of a change at some paths: what lies in them, and what they lie in.
func near(changed ...string) scope {
	itself, around := map[string]bool{}, map[string]bool{}
	for _, path := range changed {
		for i, at := range upFrom(path) {
			itself[at], around[at] = itself[at] || i == 0, true
		}
	}
	return func(path string) bool {
		up := upFrom(path)
		return path != "" && (around[up[0]] || slices.ContainsFunc(up, func(at string) bool { return itself[at] }))
	}
}

// folded returns a path as paths are compared: absolute, and in lower case for the systems that ignore it.
func folded(path string) string { return strings.ToLower(disk.Abs(path)) }

// upFrom returns a path and the folders above it, each [folded].
func upFrom(path string) []string {
	up := []string{folded(path)}
	for at := up[0]; filepath.Dir(at) != at; at = filepath.Dir(at) {
		up = append(up, filepath.Dir(at))
	}
	return up
}

// refresh lists the mods again, and gives a new stamp to those that may have changed. A
// mod whose files have gone stays for the time of grace, in case they come back.
func (c *catalog) refresh(changed scope, grace time.Duration) error {
	found, err := inner.Of(&c.found).Rescan(c.limits, changed, c.config.Dirs...)
	if err != nil {
		return err
	}
	found.Refused = slices.DeleteFunc(found.Refused, func(r *runtime.Refusal) bool { return c.isModule(r.Folder) })
	for _, r := range found.Refused {
		if r.ID == "" && r.Folder == "" { // a damaged store, which needs a name in a list of mods
			r.ID, r.Reason = installed.Dir, text.Safe("cannot be read, so nothing that was installed is loaded: "+r.Err.Error())
		}
	}
	for _, e := range c.config.Entries {
		e, err := c.reopen(e)
		if refusal, ok := errors.AsType[*runtime.Refusal](err); ok {
			found.Refused = append(found.Refused, refusal)
		} else {
			found.Entries = append(found.Entries, e)
		}
	}
	c.memory.addTo(&found)
	old := map[place]packages.Entry{}
	for _, e := range c.found.Entries {
		old[placeOf(e)] = e
	}
	stamps := map[place]uint64{}
	for _, e := range found.Entries {
		at := placeOf(e)
		before, known := old[at]
		if stamps[at] = c.stamps[at]; !known || changed(e.Path) || e.Pin != before.Pin || !bytes.Equal(e.Manifest.Bytes(), before.Manifest.Bytes()) {
			stamps[at] = c.newStamp()
		}
		if m := c.modules[at.id]; m != nil && m.offered && stamps[at] != c.stamps[at] {
			delete(c.modules, at.id)
		}
	}
	c.noteLeaving(found, grace)
	c.stamps = stamps
	c.setFound(found)

	for _, f := range c.config.Modules {
		if changed(f.Path) {
			c.readModule(f)
		}
	}
	return nil
}

func (c *catalog) setFound(found packages.Found) {
	c.found, c.copies = found, map[string][]packages.Entry{}
	for _, e := range found.Entries {
		c.copies[e.Manifest.ID] = append(c.copies[e.Manifest.ID], e)
	}
}

// isModule reports whether a path is that of a gameplay module, which is no stray in a mods folder.
func (c *catalog) isModule(path string) bool {
	return slices.ContainsFunc(c.config.Modules, func(f File) bool { return folded(f.Path) == folded(path) })
}

// reopen reads the manifest of one of the game's entries again.
func (c *catalog) reopen(e packages.Entry) (packages.Entry, error) {
	if e.Form == packages.Embedded || e.Form == inMemory {
		return e, nil
	}
	now, err := packages.Open(e.Path, c.limits)
	if bytes.Equal(now.Manifest.Bytes(), e.Manifest.Bytes()) {
		now.Needs = e.Needs // which a tool that stands in for dependencies has changed
	}
	if e.Form != packages.Installed {
		now.Features, now.Providers, now.Pin = e.Features, e.Providers, e.Pin
	}
	return now, err
}

// names returns the ids that were found, and the names of the folders that were refused.
func names(found packages.Found) map[string]bool {
	ids := map[string]bool{}
	for _, e := range found.Entries {
		ids[e.Manifest.ID] = true
	}
	for _, r := range found.Refused {
		ids[plan.IDOf(r)] = true
	}
	return ids
}

func (c *catalog) noteLeaving(found packages.Found, grace time.Duration) {
	present := names(found)
	for id := range names(c.found) {
		if !present[id] && grace > 0 {
			c.leaving[id] = time.Now().Add(grace)
		}
	}
	for id, when := range c.leaving {
		if present[id] || grace == 0 || time.Now().After(when) {
			delete(c.leaving, id)
		}
	}
}

// reread takes each copy of a mod to have changed, without listing the rest again.
func (c *catalog) reread(id string) {
	for i, e := range c.found.Entries {
		if e.Manifest.ID != id || e.Form == packages.Installed {
			continue
		}
		if now, err := c.reopen(e); err == nil && placeOf(now) == placeOf(e) {
			c.found.Entries[i] = now
		}
		c.stamps[placeOf(e)] = c.newStamp()
	}
}

// ErrMissing is in the refusal of a module that has no file, as during a build.
var ErrMissing = errors.New("the module has no file")

func (c *catalog) readModule(f File) {
	module, err := modfolder.ReadFile(f.Path, c.limits.ComponentBytes)
	if err == nil {
		s, err := c.wrap(f.ID, module)
		c.setModule(f, s, err)
		return
	}
	r := runtime.RefusedUnreadable.Because("cannot be read: %v", err)
	if r.Err = err; errors.Is(err, fs.ErrNotExist) {
		r.Reason, r.Err = "has no file", errors.Join(ErrMissing, err)
	}
	c.setModule(f, nil, r)
}

func (c *catalog) offer(id string, module []byte) {
	s, err := c.wrap(id, module)
	c.setModule(File{ID: id}, s, err)
}

func (c *catalog) setModule(f File, s *runtime.Source, err error) {
	m := &module{source: s, stamp: c.newStamp(), offered: f.Path == ""}
	if m.refusal, _ = errors.AsType[*runtime.Refusal](err); m.refusal != nil {
		m.refusal.ID, m.refusal.Folder = f.ID, f.Path
	}
	c.modules[f.ID] = m
	if m.offered {
		delete(c.removed, f.ID)
	}
}
