package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pfx-mod/pfx/runtime"
)

// A Grant is the player's agreement that a mod may have a permission.
//
// Any mod can claim an id, so the id is not enough. A grant holds for the mod with
// its Fingerprint. Unless the permission is risky, it also holds for whatever has
// replaced that mod in a folder of the same name: an update.
type Grant struct {
	Mod         string              `json:"mod"`
	Permission  string              `json:"permission"`
	Folder      string              `json:"folder,omitempty"`
	Fingerprint runtime.Fingerprint `json:"fingerprint,omitzero"`
}

func (g Grant) covers(p Permission) bool {
	return g.Permission == p.Name && (g.Fingerprint == p.Fingerprint || !p.Risky && g.Folder != "" && g.Folder == p.Folder)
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
type grantSet struct{ byMod map[string][]Grant }

func (s *grantSet) covers(p Permission) bool {
	return s != nil && slices.ContainsFunc(s.byMod[p.Mod], func(g Grant) bool { return g.covers(p) })
}

// Grants are all that the player has agreed to. A change applies at once, to
// running mods too. The zero Grants are empty and are kept in memory alone. They
// are safe for concurrent use.
type Grants struct {
	path    string
	mu      sync.Mutex // held while they change
	current atomic.Pointer[grantSet]
}

// List returns the grants, by mod and permission.
func (g *Grants) List() (list []Grant) {
	if s := g.current.Load(); s != nil {
		for _, mod := range slices.Sorted(maps.Keys(s.byMod)) {
			list = append(list, s.byMod[mod]...)
		}
	}
	return list
}

func (g *Grants) set(list []Grant) {
	s := &grantSet{map[string][]Grant{}}
	for _, grant := range sorted(list) {
		s.byMod[grant.Mod] = append(s.byMod[grant.Mod], grant)
	}
	g.current.Store(s)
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
		added[i] = Grant{p.Mod, p.Name, p.Folder, p.Fingerprint}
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

// Revoke takes the named permissions from every mod with an id, or all of them if
// none is named. If that cannot be saved, they are still gone until the file is
// next read.
func (g *Grants) Revoke(mod string, permissions ...string) error {
	revoke := func(list []Grant) []Grant {
		return slices.DeleteFunc(list, func(grant Grant) bool {
			return grant.Mod == mod && (len(permissions) == 0 || slices.Contains(permissions, grant.Permission))
		})
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.change(revoke)
	if err != nil {
		g.set(revoke(g.List()))
	}
	return err
}

func (g *Grants) change(edit func([]Grant) []Grant) error {
	if g.path != "" {
		return g.changeFile(edit)
	}
	g.set(edit(g.List()))
	return nil
}
