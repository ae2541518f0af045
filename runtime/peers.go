package runtime

import "fmt"

// peers is a [Set], whatever its members' type.
type peers interface{ find(id string) *Mod }

func (s *Set[M]) find(id string) *Mod {
	if m, ok := s.byID[id]; ok {
		return m.mod()
	}
	return nil
}

// Bind returns pkg for starting a mod that is then to be added to s, so that it
// can reach its dependencies there from its first instruction. [StartAll] does this.
// The mod's [Mod.Package] is pkg itself.
func (s *Set[M]) Bind(pkg *Package) *Package {
	if pkg == nil || len(pkg.needs)+len(pkg.calls) == 0 {
		return pkg
	}
	return &Package{pkg.compiled, s}
}

// Peer returns the mod with that id in m's set, or nil.
func (m *Mod) Peer(id string) *Mod {
	if m.peers == nil {
		return nil
	}
	return m.peers.find(id)
}

// Calls returns the ids of the mods that this one calls directly, which must not
// be changed: see [Candidate].
func (p *Package) Calls() []string { return p.calls }

// checkNeeds says why a mod cannot start in the set that it is bound to.
func (m *Mod) checkNeeds() *ModError {
	for _, id := range m.Package().needs {
		if other := m.Peer(id); m.peers != nil && (other == nil || other.Stopped()) {
			return &ModError{ID: m.id, Cause: CauseDisabled, what: fmt.Sprintf("is disabled: it needs mod `%s`, which is not running", id)}
		}
	}
	return nil
}
