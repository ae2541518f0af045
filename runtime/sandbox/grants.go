package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/homefile"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
)

// A Grant is the player's agreement that a mod may have a permission.
//
// Any mod can claim an id, so the id is not enough. A grant holds for the mod with
// its Fingerprint. Unless the permission is risky, it also holds for an update that
// the player asked for.
type Grant struct {
	Mod         string              `json:"mod"`
	Permission  string              `json:"permission"`
	Folder      string              `json:"folder,omitempty"`
	Fingerprint runtime.Fingerprint `json:"fingerprint,omitzero"`
	// Origin is where the mod came from, which tells its updates from other mods. A
	// grant that has only a Folder takes the origin of the first mod to load with it.
	Origin string `json:"origin,omitempty"`
}

func (g Grant) covers(p Permission, paths owner.Paths) bool {
	return g.Permission == p.Name && (g.Fingerprint == p.Fingerprint || !p.Risky && g.passesTo(p, paths))
}

// passesTo reports whether the mod that asks for p is an update of the one that g is for.
func (g Grant) passesTo(p Permission, paths owner.Paths) bool {
	switch {
	case p.owner == nil || g.Folder == "":
		return false
	case p.owner.Owns(owner.Mark{Fingerprint: g.Fingerprint, Origin: g.Origin}, paths):
		return true
	case g.Origin != "" || g.Folder != p.Folder:
		return false
	case g.Fingerprint == runtime.Fingerprint{}: // written by hand, perhaps just now
		return p.owner.Inherits(time.Now())
	}
	return p.owner.Inherits(time.Time{})
}

func (g Grant) check() error {
	switch {
	case g.Mod == "":
		return errors.New("it has no `mod`")
	case g.Folder == "" && g.Fingerprint == runtime.Fingerprint{}:
		return errors.New("it needs a `folder` or a `fingerprint`, since any mod can claim an id")
	}
	return checkName(g.Permission)
}

// A grantSet is the grants at one moment. A nil one is empty.
type grantSet struct {
	byMod map[string][]Grant
	paths owner.Paths
}

func (s *grantSet) covers(p Permission) bool {
	return s != nil && slices.ContainsFunc(s.byMod[p.Mod], func(g Grant) bool { return g.covers(p, s.paths) })
}

// Grants are all that the player has agreed to. A change applies at once, to
// running mods too. The zero Grants are empty and are kept in memory alone. They
// are safe for concurrent use.
type Grants struct {
	file homefile.File // or nil
	mu   sync.Mutex    // held while they change
	// latest is what has been granted, and current what running mods hold. They differ
	// only while a change is deferred: see [grantsProbe.Defer].
	latest, current atomic.Pointer[grantSet]
	deferring       atomic.Bool
}

// List returns the grants, by mod and permission.
func (g *Grants) List() (list []Grant) {
	if s := g.latest.Load(); s != nil {
		for _, mod := range slices.Sorted(maps.Keys(s.byMod)) {
			list = append(list, s.byMod[mod]...)
		}
	}
	return list
}

// paths spells mods folders from the file's own, so that a game can be moved or copied.
func (g *Grants) paths() owner.Paths {
	if path, onDisk := g.file.(homefile.Path); onDisk {
		return owner.Paths{Base: filepath.Dir(string(path))}
	}
	return owner.Paths{}
}

func (g *Grants) originOf(p Permission) string {
	if p.owner == nil {
		return ""
	}
	return p.owner.Mark(g.paths()).Origin
}

func (g *Grants) set(list []Grant) {
	s := &grantSet{map[string][]Grant{}, g.paths()}
	for _, grant := range sorted(list) {
		s.byMod[grant.Mod] = append(s.byMod[grant.Mod], grant)
	}
	if g.latest.Store(s); !g.deferring.Load() {
		g.current.Store(s)
	}
}

func sorted(list []Grant) []Grant {
	slices.SortStableFunc(list, func(a, b Grant) int {
		return cmp.Or(strings.Compare(a.Mod, b.Mod), strings.Compare(a.Permission, b.Permission))
	})
	return list
}

// Grant records the player's agreement. If that cannot be saved, nothing is granted.
func (g *Grants) Grant(permissions ...Permission) error {
	added := make([]Grant, len(permissions))
	for i, p := range permissions {
		added[i] = Grant{p.Mod, p.Name, p.Folder, p.Fingerprint, g.originOf(p)}
		if err := added[i].check(); err != nil {
			return fmt.Errorf("cannot grant that permission: %w", err)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.change(func(list []Grant) []Grant {
		for _, grant := range added {
			list = append(slices.DeleteFunc(list, func(old Grant) bool {
				old.Fingerprint = grant.Fingerprint
				return old == grant
			}), grant)
		}
		return list
	})
}

// adopt gives a mod's origin to each grant that it holds by the name of its folder
// alone, so that no mod in another folder of that name can.
func (g *Grants) adopt(permissions []Permission) {
	heir := func(grant Grant) int {
		return slices.IndexFunc(permissions, func(p Permission) bool {
			return grant.Origin == "" && grant.Mod == p.Mod && p.owner != nil && grant.Folder == p.Folder && grant.covers(p, g.paths())
		})
	}
	s := g.latest.Load()
	if s == nil || len(permissions) == 0 || !slices.ContainsFunc(s.byMod[permissions[0].Mod], func(grant Grant) bool { return heir(grant) >= 0 }) {
		return
	}
	_ = g.changeAnyway(func(list []Grant) []Grant { // a file that cannot be written still grants
		for n, grant := range list {
			if i := heir(grant); i >= 0 {
				list[n].Origin = g.originOf(permissions[i])
			}
		}
		return list
	})
}

// follow grants again, at a mod's present place, what it was granted with the same bytes
// somewhere else, so that its updates here hold that too.
func (g *Grants) follow(permissions []Permission) {
	moved := func(list []Grant, p Permission) bool {
		if p.Risky || p.owner == nil || p.Folder == "" {
			return false
		}
		origin, found := g.originOf(p), false
		for _, grant := range list {
			if grant.Mod == p.Mod && grant.Permission == p.Name && grant.Folder != "" {
				if grant.Origin == origin {
					return false
				}
				found = found || grant.Fingerprint == p.Fingerprint
			}
		}
		return found
	}
	s := g.latest.Load()
	if s == nil || !slices.ContainsFunc(permissions, func(p Permission) bool { return moved(s.byMod[p.Mod], p) }) {
		return
	}
	_ = g.changeAnyway(func(list []Grant) []Grant { // a file that cannot be written still grants
		for _, p := range permissions {
			if moved(list, p) {
				list = append(list, Grant{p.Mod, p.Name, p.Folder, p.Fingerprint, g.originOf(p)})
			}
		}
		return list
	})
}

// Revoke takes the named permissions from every mod with an id, or all of them if
// none is named. If that cannot be saved, they are still gone until the file is
// next read.
func (g *Grants) Revoke(mod string, permissions ...string) error {
	return g.changeAnyway(func(list []Grant) []Grant {
		return slices.DeleteFunc(list, func(grant Grant) bool {
			return grant.Mod == mod && (len(permissions) == 0 || slices.Contains(permissions, grant.Permission))
		})
	})
}

// changeAnyway makes a change in memory even if it cannot be saved.
func (g *Grants) changeAnyway(edit func([]Grant) []Grant) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.change(edit)
	if err != nil {
		g.set(edit(g.List()))
	}
	return err
}

func (g *Grants) change(edit func([]Grant) []Grant) error {
	if g.file != nil {
		return g.changeFile(edit)
	}
	g.set(edit(g.List()))
	return nil
}
