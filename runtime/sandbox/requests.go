package sandbox

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/runtime/mods/permissions"
)

// TakeRequests returns the permissions that mods have asked for since it was last
// called. To agree to one, pass it to [Grants.Grant]; to decline, do nothing. A
// package is heard once for each that it declares, however often its mods ask or
// restart, so no mod can wear the player down.
func (p *Policy) TakeRequests() []Permission {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *Policy) tell(request Permission) {
	p.mu.Lock()
	defer p.mu.Unlock()
	same := func(other Permission) bool {
		other.owner = request.owner // each load has its own
		return other == request
	}
	if !slices.ContainsFunc(p.requests, same) {
		p.requests = append(p.requests, request)
	}
}

// Granted serves pfx:mods/permissions.
func (t *terms) Granted(_ context.Context, permission string) (bool, error) {
	return t.held().Has(permission), nil
}

// Request serves pfx:mods/permissions. The answer depends only on what the mod
// declares and holds, so lockstep peers with one SyncKey give the same.
func (t *terms) Request(_ context.Context, permission string) (permissions.Answer, error) {
	i := slices.IndexFunc(t.declared, func(p declaredPermission) bool { return p.Name == permission })
	switch {
	case t.held().Has(permission):
		return permissions.AnswerGranted, nil
	case i < 0:
		return permissions.AnswerUnavailable, nil
	case t.asked.Or(1<<i)&(1<<i) == 0:
		t.policy.tell(t.declared[i].Permission)
	}
	return permissions.AnswerAsked, nil
}
