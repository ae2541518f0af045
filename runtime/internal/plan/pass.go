package plan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	goruntime "runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
)

// pass decides the fate of each mod, once that of the mods it names is known.
func (r *run) pass(ctx context.Context) (*graph, error) {
	absent := map[string]string{}
	for _, refusal := range r.Refused {
		absent[IDOf(refusal)] = wasRefused
	}
	for id := range r.Off {
		absent[id] = "is turned off"
	}
	g := newGraph(slices.Collect(maps.Values(r.mods)), absent)

	var mu sync.Mutex
	cores := make(chan struct{}, goruntime.GOMAXPROCS(0))
	group, running := errgroup.WithContext(ctx)
	for _, n := range g.nodes {
		group.Go(func() error {
			defer close(n.done)
			for _, other := range n.after {
				<-other.done
			}
			cores <- struct{}{}
			created, err := r.decide(running, g, n)
			<-cores

			mu.Lock()
			defer mu.Unlock()
			if created {
				r.created = append(r.created, n.pkg)
			}
			if err == nil && r.Progress != nil {
				r.Progress(n.ID(), n.refusal)
			}
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	for _, n := range g.nodes {
		if n.admission != nil {
			r.tried[n.reading()] = n.outcome
		}
	}
	return g, nil
}

// decide gives n its outcome, and reports whether that has a new package.
func (r *run) decide(ctx context.Context, g *graph, n *node) (created bool, _ error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if n.refusal = cmp.Or(g.judge(n), r.forced[n.ID()]); n.refusal != nil {
		return false, nil
	}
	n.admission = newAdmission(n, r.api)
	before, good := r.tried[n.reading()], r.good[n.ID()]
	if r.stillHolds(n, before) {
		n.pkg, n.terms, n.refusal, n.build = before.pkg, before.terms, before.refusal, before.build
		return false, nil
	}

	s, err := r.read(n, before)
	if err != nil {
		return false, n.refuse(err)
	}
	n.build = s.Fingerprint()
	if good != nil && good.build != n.build && !good.mod.Manifest.HotReload && !r.Stopped[n.ID()] {
		return false, n.refuse(RefusedNoReload.Because("must wait, since the running build has `hot_reload = false`; turn the mod off and on, or start the game again"))
	}
	if good != nil && (good.build != n.build || !good.mod.samePlace(n.Mod)) {
		good = nil
	}
	if r.stillHolds(n, good) {
		n.pkg, n.terms = good.pkg, good.terms
		return false, nil
	}
	if n.pkg, err = r.load(ctx, s, append(slices.Clip(n.Extensions), n.admission)...); err != nil {
		return false, n.refuse(err)
	}
	n.terms = termsOf(n.pkg)
	earlier := r.Running[n.ID()]
	if good != nil {
		earlier = good.pkg
	}
	if earlier == nil || good == nil && !FactsOf(earlier).Mod.samePlace(n.Mod) || !equivalent(earlier, n.pkg) {
		return true, nil
	}
	n.pkg.Close()
	if n.pkg = earlier; termsOf(earlier).admission != nil {
		n.terms = termsOf(earlier)
	}
	return false, nil
}

// read returns the mod's files, which a package has already if they have not changed.
func (r *run) read(n *node, before *outcome) (*runtime.Source, error) {
	if before != nil && before.pkg != nil {
		return r.sourceOf(before.pkg), nil
	}
	return n.Read(r.limits)
}

// refuse makes err the node's refusal if it is one, and else returns it.
func (n *node) refuse(err error) error {
	refusal, ok := errors.AsType[*runtime.Refusal](err)
	if !ok {
		return err
	}
	n.refusal = n.owning(refusal)
	return nil
}

// stillHolds reports whether loading the files of an outcome for n would give it again.
func (r *run) stillHolds(n *node, o *outcome) bool {
	if o == nil || o.stale || !o.admission.equal(n.admission) {
		return false
	}
	// A package that no plan made offers nothing, so it is loaded again once a mod needs it.
	return o.pkg == nil || o.terms.admission != nil || !n.needed || r.Protect
}

// equivalent reports whether two packages have the same files, and run on the same terms.
func equivalent(a, b *runtime.Package) bool {
	x, y := inner.Of(a), inner.Of(b)
	return a.Fingerprint() == b.Fingerprint() && a.Limits() == b.Limits() && termsOf(a).height == termsOf(b).height &&
		len(x.Offers) == len(y.Offers) && slices.Equal(x.Needs, y.Needs) && slices.Equal(x.Calls, y.Calls) && bytes.Equal(x.Sync, y.Sync)
}
