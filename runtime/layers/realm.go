package layers

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrConsent is the error for anyone but its owner changing a realm for everyone.
var ErrConsent = errors.New("only the realm's owner can consent to that")

// A Realm is one shared view, and each player's own layers on top of it. It is
// safe for concurrent use. Players are whatever names the game knows them by.
type Realm struct {
	owner string

	mu       sync.Mutex
	layers   []*Layer // of shared, and any whose place a later one has taken there
	shared   *View
	players  map[string]*player
	proposed []*Layer
}

type player struct {
	own  []*Layer
	view *View // nil until it is asked for
}

// NewRealm returns a realm whose players all see the layers. One of the band
// [PersonalOverride] is meant for one player, so it is only proposed.
func NewRealm(owner string, layers ...*Layer) *Realm {
	r := &Realm{owner: owner, players: map[string]*player{}}
	for _, l := range layers {
		if l.band == PersonalOverride {
			r.proposed = append(r.proposed, l)
		} else {
			r.layers = append(r.layers, l)
		}
	}
	r.shared = Compose(r.layers...)
	return r
}

// Shared returns what every player sees but for their own layers. A lockstep
// simulation must read only this.
func (r *Realm) Shared() *View {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shared
}

// View returns what one player sees.
func (r *Realm) View(name string) *View {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view(name)
}

func (r *Realm) view(name string) *View {
	p := r.players[name]
	if p == nil {
		return r.shared
	}
	if p.view == nil {
		p.view = Compose(append(slices.Clip(r.shared.layers), p.own...)...)
	}
	return p.view
}

// Express gives one player these layers, in place of any that they had, and
// returns the paths that changed for them. The layers apply as
// [PersonalOverride], whatever their own bands, and after any that everyone shares.
// With none, the player is forgotten.
func (r *Realm) Express(name string, layers ...*Layer) []Path {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.view(name)
	delete(r.players, name)
	if len(layers) > 0 {
		p := &player{}
		for _, l := range layers {
			p.own = append(p.own, &Layer{id: l.id, band: PersonalOverride, files: l.files, own: true})
		}
		r.players[name] = p
	}
	return Changed(before, r.view(name))
}

// Propose asks for a layer to apply to everyone. It changes nothing until
// [Realm.Consent], and takes the place of an earlier proposal with its id.
func (r *Realm) Propose(l *Layer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.proposed = append(slices.DeleteFunc(r.proposed, func(p *Layer) bool { return p.id == l.id }), l)
}

// Proposed returns the layers that wait for the owner.
func (r *Realm) Proposed() []*Layer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.proposed)
}

// Consent applies a layer to everyone, if by is the owner, and returns the paths
// that changed. It takes the layer and not its id, so that the owner consents to
// the very data that they were shown.
func (r *Realm) Consent(by string, l *Layer) ([]Path, error) {
	return r.decide(by, l, true)
}

// Withdraw turns a proposal down, or takes back consent, if by is the owner. A
// layer whose place l had taken applies again.
func (r *Realm) Withdraw(by string, l *Layer) ([]Path, error) {
	return r.decide(by, l, false)
}

func (r *Realm) decide(by string, l *Layer, applies bool) ([]Path, error) {
	if by != r.owner || by == "" {
		return nil, fmt.Errorf("the layer %q would change every player's view: %w", l.id, ErrConsent)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.shared
	if r.layers = without(r.layers, l); applies {
		r.layers = append(r.layers, l)
	}
	r.shared, r.proposed = Compose(r.layers...), without(r.proposed, l)
	for _, p := range r.players {
		p.view = nil
	}
	return Changed(before, r.shared), nil
}

func without(layers []*Layer, l *Layer) []*Layer {
	return slices.DeleteFunc(layers, func(other *Layer) bool { return other == l })
}
