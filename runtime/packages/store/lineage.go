package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// trace records, for each id whose bytes are about to change, whether the new build is
// the same mod as any before it, and notes in c those that are not. A game goes by that
// to give out grants and data, so it reaches the disk before the generation does.
func (t txn) trace(c *Change, next lock.Lock, asked func(id string) bool) error {
	if err := t.root.MkdirAll(installed.Histories, 0o777); err != nil {
		return err
	}
	earlier := sync.OnceValues(t.buildsByID)
	for _, d := range lock.Compare(next, c.Before.Lock) {
		build, old := d.Want.Content, d.Have.Content
		if build == old {
			continue
		}
		h, err := installed.ReadHistory(t.root, d.ID)
		if errors.Is(err, installed.ErrNewer) {
			return err
		} else if errors.Is(err, fs.ErrNotExist) {
			builds, err := earlier()
			if err != nil {
				return err
			}
			// Before stores kept histories, all the builds of an id counted as one mod.
			if h.Lineages = append(h.Lineages, builds[d.ID]); len(builds[d.ID]) == 0 {
				h.Lineages, h.Since = nil, t.began
			}
		}
		if d.Kind != lock.Extra {
			known := h.Find(build) >= 0
			h.Add(build, old, asked(d.ID))
			succeeds := h.Find(build) == h.Find(old)
			if !succeeds && (d.Kind != lock.Missing || !known && (len(h.Lineages) > 1 || t.hasOthersData(d.Want))) {
				c.SetAside = append(c.SetAside, d.ID)
			}
		}
		data, err := h.Encode()
		if err == nil {
			err = t.writeBytes(installed.HistoryPath(d.ID), data)
		}
		if err != nil {
			return err
		}
	}
	return t.sync(installed.Histories)
}

// buildsByID returns the builds that the kept generations have, oldest first.
func (t txn) buildsByID() (map[string][]runtime.Fingerprint, error) {
	generations, err := t.Generations()
	builds := map[string][]runtime.Fingerprint{}
	for _, g := range generations {
		for _, m := range g.Lock.Mods {
			if !slices.Contains(builds[m.ID], m.Content) {
				builds[m.ID] = append(builds[m.ID], m.Content)
			}
		}
	}
	return builds, err
}

// hasOthersData reports whether a mod that was not installed has left data where m's would go.
func (t txn) hasOthersData(m lock.Mod) bool {
	home, err := os.OpenRoot(filepath.Join(t.dir, m.ID))
	if err != nil {
		return false
	}
	defer home.Close()
	_, err = home.Lstat("data")
	mark, _ := owner.Read(home)
	return err == nil && mark.Fingerprint != m.Content
}
