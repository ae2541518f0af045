package reconcile

import (
	"cmp"
	"context"
	"maps"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
)

// A Runner carries out a plan, and hears what comes of it.
type Runner interface {
	// Start starts a mod and adds it to the set. With an error it may be there, stopped.
	Start(context.Context, *runtime.Package) error
	// Reload gives a mod a new build. With an error the mod may have left the set.
	Reload(context.Context, *runtime.Mod, *runtime.Package) (runtime.Swapped, error)
	// Remove takes a mod out of the set.
	Remove(context.Context, *runtime.Mod) error
	// Timers counts those that the runner keeps for a mod.
	Timers(*runtime.Mod) int
	Report(Change)
}

// An applier is the half of a [Reconciler] that belongs to the game's goroutine.
type applier struct {
	applied    *Plan
	slots      map[string]*slot
	complaints map[complaint]bool
	seen       uint64 // the set's count of changes after the last Apply
	told       int    // how many of the game's own changes the planner has been told of
}

// A slot is a mod that is planned, or that the game has added or removed.
type slot struct {
	pkg *runtime.Package
	mod *runtime.Mod // nil if it is not in the set
	// failure is why it is not. If it is waiting, it starts when the mods that it needs run.
	failure error
	waiting bool
	// told is the number of the game's latest change to it. Earlier plans do not touch it.
	told int
}

// A complaint is a refusal that has been reported, which it is not again while it stands.
type complaint struct {
	id, folder, reason string
	build              runtime.Fingerprint
}

func complaintOf(r plan.Refusal) complaint {
	return complaint{plan.IDOf(r.Refusal), r.Folder, r.Reason, r.Build}
}

// Failure returns why a planned mod is not in the set, or nil. It is for the game's goroutine.
func (r *Reconciler) Failure(id string) error {
	if s := r.slots[id]; s != nil {
		return s.failure
	}
	return nil
}

// Failed reports whether a package has been tried, and did not start. It is for the game's goroutine.
func (r *Reconciler) Failed(pkg *runtime.Package) bool {
	s := r.slots[pkg.Manifest().ID]
	return s != nil && s.pkg == pkg && s.failure != nil
}

// Due reports whether [Reconciler.Apply] could have anything to do.
func (r *Reconciler) Due() bool { return r.due.Load() || inner.Of(r.mods).Changes() != r.seen }

// Apply makes the set match the latest plan. It is for the game's goroutine, and leaves
// the plan for the next time if a mod is in a call or ctx has ended.
func (r *Reconciler) Apply(ctx context.Context) {
	set := inner.Of(r.mods)
	if !r.Due() || ctx.Err() != nil || set.Busy() {
		return
	}
	r.noticeOutsiders()
	// Once begun, a plan is carried out whole. Fuel bounds each start.
	ctx = context.WithoutCancel(ctx)
	p, failures := r.take()
	for _, err := range failures {
		r.runner.Report(Change{Kind: WatchFailed, Err: err})
	}
	if p != nil {
		r.begin(p)
		r.removeUnplanned(ctx, p)
	}
	if r.applied != nil {
		for _, pkg := range r.applied.Packages {
			r.bringIn(ctx, pkg)
		}
		r.arrange()
	}
	r.seen = set.Changes()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteInUse(nil)
	r.closeUnused()
}

func (r *Reconciler) take() (p *Plan, failures []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, failures, r.next, r.failures = r.next, r.failures, nil, nil
	r.due.Store(false)
	r.noteInUse(p)
	return p, failures
}

// noteInUse keeps the packages of the slots and of p, if any, from being closed. The caller holds mu.
func (r *Reconciler) noteInUse(p *Plan) {
	r.inUse, r.tried = map[*runtime.Package]bool{}, map[string]*runtime.Mod{}
	for id, s := range r.slots {
		if s.pkg != nil {
			r.inUse[s.pkg], r.tried[id] = true, s.mod
		}
	}
	if p = cmp.Or(p, r.applied); p != nil {
		for _, pkg := range p.Packages {
			r.inUse[pkg] = true
		}
	}
}

// begin puts the plan's choices in force, and reports its new refusals.
func (r *Reconciler) begin(p *Plan) {
	r.applied = p
	for _, commit := range p.commits {
		commit()
	}
	if p.begin != nil {
		p.begin()
	}
	complaints := map[complaint]bool{}
	for _, refusal := range p.Refused {
		c := complaintOf(refusal)
		if complaints[c] = true; !r.complaints[c] {
			r.runner.Report(Change{Kind: Refused, ID: c.id, Err: refusal.Refusal})
		}
	}
	r.complaints = complaints
}

// forgetComplaints has the next refusal of a mod reported, even if it has been before.
func (r *Reconciler) forgetComplaints(id string) {
	maps.DeleteFunc(r.complaints, func(c complaint, _ bool) bool { return c.id == id })
}

// removeUnplanned removes each mod that the plan leaves out or gives to a stranger, last first.
func (r *Reconciler) removeUnplanned(ctx context.Context, p *Plan) {
	planned := map[string]*runtime.Package{}
	for _, pkg := range p.Packages {
		planned[pkg.Manifest().ID] = pkg
	}
	set := inner.Of(r.mods)
	for i := set.Len() - 1; i >= 0; i-- {
		m := set.At(i)
		if s, next := r.slots[m.ID()], planned[m.ID()]; s.told <= p.heard && (next == nil || !r.succeeds(next, s.pkg)) {
			r.remove(ctx, s)
			delete(r.slots, m.ID())
		}
	}
	maps.DeleteFunc(r.slots, func(id string, s *slot) bool { return s.told <= p.heard && planned[id] == nil })
}

// succeeds reports whether a package is an update of another, and so may have its state.
func (r *Reconciler) succeeds(next, old *runtime.Package) bool {
	placeless := func(pkg *runtime.Package) bool { return pkg.Folder() == "" && inner.Of(r.sourceOf(pkg)).Memory == nil }
	if next == old || placeless(next) || placeless(old) { // the game's own word is enough
		return true
	}
	return owner.Of(r.sourceOf(next)).Owns(owner.Of(r.sourceOf(old)).Mark(owner.Paths{}), owner.Paths{})
}

func (r *Reconciler) remove(ctx context.Context, s *slot) {
	m := s.mod
	s.mod = nil
	released := holdingsOf(m)
	released.Timers = r.runner.Timers(m)
	r.runner.Report(Change{Kind: Removed, ID: m.ID(), Released: released, Err: r.runner.Remove(ctx, m)})
}

func holdingsOf(m *runtime.Mod) (r Released) {
	r.MemoryBytes, r.Resources = inner.Of(m).Holdings()
	return r
}

// bringIn does what it takes for the set to have pkg, or the reason why not.
func (r *Reconciler) bringIn(ctx context.Context, pkg *runtime.Package) {
	id := pkg.Manifest().ID
	s := r.slots[id]
	if s == nil {
		s = &slot{}
		r.slots[id] = s
	}
	if s.told > r.applied.heard {
		return
	}
	absent, stalled := r.needs(pkg)
	stranded := s.mod != nil && absent && s.told == 0
	if s.mod != nil && stalled && !stranded {
		return // a new build waits with the old one's state, since its start may call them
	}
	changed := s.pkg != pkg
	s.pkg = pkg
	switch {
	case stranded:
		// A fresh start would not get this far, and says why.
		r.remove(ctx, s)
		r.start(ctx, s, true)
	case s.mod != nil && changed:
		released := holdingsOf(s.mod)
		swapped, err := r.runner.Reload(ctx, s.mod, pkg)
		r.conclude(s, Change{Kind: Swapped, ID: id, Swapped: swapped, Released: released, Err: err})
	case s.mod == nil && (changed || s.waiting && !stalled):
		r.start(ctx, s, stalled)
	}
}

// needs reports whether any mod that pkg needs is not in the set, and whether any is not running.
func (r *Reconciler) needs(pkg *runtime.Package) (absent, stalled bool) {
	for _, id := range inner.Of(pkg).Needs {
		m := inner.Of(r.mods).Find(id)
		absent = absent || m == nil && r.Failure(id) != nil
		stalled = stalled || m == nil || m.Stopped() || inner.Of(m).HeldFor() != ""
	}
	return absent, stalled
}

func (r *Reconciler) start(ctx context.Context, s *slot, stalled bool) {
	r.conclude(s, Change{Kind: Started, ID: s.pkg.Manifest().ID, Err: r.runner.Start(ctx, s.pkg)})
	s.waiting = s.mod == nil && stalled
}

func (r *Reconciler) conclude(s *slot, c Change) {
	if s.mod, s.failure, s.waiting = inner.Of(r.mods).Find(c.ID), nil, false; s.mod == nil {
		s.failure = c.Err
	}
	if c.Err != nil {
		c.Kind = Failed
	}
	r.runner.Report(c)
}

// arrange puts the set in the plan's order, with the mods that it does not know of last.
func (r *Reconciler) arrange() {
	var order []string
	for _, pkg := range r.applied.Packages {
		order = append(order, pkg.Manifest().ID)
	}
	if r.told <= r.applied.heard {
		inner.Of(r.mods).Arrange(plan.Ranks(order))
	}
}
