package manager

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// An outlook is a plan with all that the manager needs to know of each mod in it. It is
// made on the planning goroutine, and is then immutable.
type outlook struct {
	listed   []*listed // in the order of [Manager.List]
	byID     map[string]*listed
	packages []*runtime.Package
}

// A listed is one id in an outlook.
type listed struct {
	id, path string
	manifest runtime.Manifest // zero if it could not be read
	off      bool
	refusal  *runtime.Refusal

	// pkg is nil unless it is to run, and rank is then its place in the order.
	pkg  *runtime.Package
	rank int

	// owner and settings are those of pkg, if there is one. permissions are those of the
	// latest build, which may be waiting for them.
	owner       *owner.Mod
	settings    settings.List
	permissions []sandbox.Permission
	problems    []string // that the player should hear of once
}

// details are what it takes a mod's files to find out. They are kept until those may have changed.
type details struct {
	owner       *owner.Mod // nil if it could not be read
	settings    settings.List
	permissions []sandbox.Permission
}

// prepare makes the outlook for a plan, and returns what puts it in force.
func (c *core) prepare(p *reconcile.Plan) (begin func()) {
	o := &outlook{byID: map[string]*listed{}, packages: p.Packages}
	entry := func(id string) *listed {
		if o.byID[id] == nil {
			o.byID[id] = &listed{id: id, off: p.Off[id]}
			o.listed = append(o.listed, o.byID[id])
		}
		return o.byID[id]
	}
	for _, r := range p.Refused {
		if l := entry(plan.IDOf(r.Refusal)); l.refusal == nil {
			l.refusal, l.path = r.Refusal, r.Folder
		}
	}
	for id := range p.Off {
		entry(id)
	}
	known := map[build]*details{}
	for i, pkg := range p.Packages {
		l, m := entry(pkg.Manifest().ID), plan.FactsOf(pkg).Mod
		l.pkg, l.rank = pkg, i
		l.describe(m, c.detailsOf(m, pkg, known))
	}
	for _, m := range p.Found {
		if l := entry(m.ID()); l.pkg == nil {
			l.describe(m, c.detailsOf(m, nil, known))
		} else if plan.FactsOf(l.pkg).Mod.Stamp != m.Stamp {
			l.permissions = c.detailsOf(m, nil, known).permissions
		}
	}
	c.markSettings(o.listed)
	for _, l := range o.listed {
		c.chooseSettings(l)
		c.compareGrants(l)
		c.noteIdleFiles(l)
	}
	c.noteSlips(o)
	c.details = known
	o.sort(p.Order)
	c.planned.Store(o)
	return func() { c.begin(o) }
}

func (l *listed) describe(m plan.Mod, d *details) {
	l.manifest, l.path, l.owner, l.settings, l.permissions = m.Manifest, m.Path, d.owner, d.settings, d.permissions
}

// A build is a mod's files at one time.
type build struct {
	id    string
	stamp uint64
}

// detailsOf returns the details of a mod, whose package may be nil, and adds them to known.
func (c *core) detailsOf(m plan.Mod, pkg *runtime.Package, known map[build]*details) *details {
	key := build{m.ID(), m.Stamp}
	d := c.details[key]
	if d == nil || d.owner == nil && pkg != nil {
		d = c.readDetails(m, pkg)
	}
	known[key] = d
	return d
}

func (c *core) readDetails(m plan.Mod, pkg *runtime.Package) *details {
	// Whatever is wrong with a mod's tables or its files, loading it says so.
	d := &details{}
	if doc, err := tomlfile.Parse(m.Manifest.Bytes()); err == nil {
		d.settings, _ = settings.Declared(doc)
	}
	declared, _ := sandbox.Declared(m.Manifest)
	asks := len(declared.Required)+len(declared.Optional) > 0
	var source *runtime.Source
	if pkg != nil {
		source = c.sourceOf(pkg)
	} else if asks || len(d.settings) > 0 {
		source, _ = m.Read(c.limits)
	}
	if source == nil {
		return d
	}
	if asks {
		d.permissions, _ = c.policy.Review(c.api, source)
	}
	if c.config.isOwn(packages.Form(m.Form), m.Path) { // its folder is only for its data
		source = new(*source)
		source.Folder = ""
	}
	d.owner = owner.Of(source)
	return d
}

// sort puts the mods in the player's order, with those that run in the order that they do.
func (o *outlook) sort(order []string) {
	rank := plan.Ranks(order)
	slices.SortFunc(o.listed, func(a, b *listed) int { return cmp.Or(rank(a.id)-rank(b.id), cmp.Compare(a.id, b.id)) })
	next := o.packages
	for i, l := range o.listed {
		if l.pkg != nil {
			o.listed[i], next = o.byID[next[0].Manifest().ID], next[1:]
		}
	}
}

// begin puts an outlook in force, just before its mods are started and removed.
func (c *core) begin(o *outlook) {
	before := c.applied.Swap(o)
	for _, l := range o.listed {
		if m := c.members[l.id]; m != nil && l.pkg != nil {
			m.listener.SetRank(l.rank)
		}
		for _, problem := range l.problems {
			if l.pkg != nil && (before == nil || before.byID[l.id] == nil || before.byID[l.id].pkg == nil || !slices.Contains(before.byID[l.id].problems, problem)) {
				c.tell(NoticeWarning, l.id, nil, "%s", problem)
			}
		}
	}
	c.tellLayers(slices.DeleteFunc(slices.Clone(o.packages), c.reconciler.Failed))
}

// running returns the packages of the mods in the set.
func (c *core) running() (pkgs []*runtime.Package) {
	for _, m := range c.inOrder() {
		pkgs = append(pkgs, m.mod.Package())
	}
	return pkgs
}

// tellLayers gives the game the layers of the shared mods among pkgs, unless it has them.
func (c *core) tellLayers(pkgs []*runtime.Package) {
	if c.config.Layers == nil {
		return
	}
	now := layers.Of(slices.DeleteFunc(pkgs, func(pkg *runtime.Package) bool { return pkg.Manifest().Local })...)
	if c.layers == nil || !slices.Equal(now, c.layers) {
		c.layers = append([]*layers.Layer{}, now...)
		c.config.Layers(now)
	}
}

func (o *outlook) ids() (ids []string) {
	for _, l := range o.listed {
		ids = append(ids, l.id)
	}
	return ids
}

func (o *outlook) find(id string) (*listed, error) {
	if l := o.byID[id]; l != nil {
		return l, nil
	}
	return nil, fmt.Errorf("there is no mod %s%s", text.Quote(id), spell.DidYouMean(id, o.ids()))
}
