package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/live"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// Enable turns a mod on or off. A mod that is turned off takes those that need it with it,
// and each keeps its state for when it runs again.
//
// Like the player's other choices, it is kept under [Config.Home], compiles on the caller's
// goroutine if it must, and goes in at the next [Manager.Step]. If it cannot be kept, it
// holds for this run, and the error says so.
func (m *Manager[M]) Enable(ctx context.Context, id string, on bool) error {
	return m.core.choose(ctx, id, func(e reconcile.Edit, _ *listed) (func(*choices), error) {
		if on {
			e.Reread(id)
			e.Retry(id)
		}
		return func(c *choices) { c.setOff(id, !on) }, nil
	})
}

// Move puts a mod at place to in [Manager.List], counted from 0. If that would be ahead of
// mods that it needs, they come along and go just before it. If it would be behind mods
// that need it, they go after it.
func (m *Manager[M]) Move(ctx context.Context, id string, to int) error {
	c := m.core
	return c.choose(ctx, id, func(reconcile.Edit, *listed) (func(*choices), error) {
		o := c.planned.Load()
		switch {
		case slices.ContainsFunc(c.config.Modules, func(f live.File) bool { return f.ID == id }):
			return nil, fmt.Errorf("`%s` is a gameplay module, and those come first, in the game's order", id)
		case to < 0 || to >= len(o.listed):
			return nil, fmt.Errorf("mod %s cannot go at place %d in a list of %d", text.Quote(id), to, len(o.listed))
		}
		order := slices.DeleteFunc(o.moved(id, to), func(id string) bool { return c.lineupDecides(o.byID[id]) })
		return func(all *choices) { all.reorder(order) }, nil
	})
}

// moved returns the ids with one of them moved, and its dependencies kept ahead of it.
func (o *outlook) moved(id string, to int) []string {
	needed := map[string]bool{id: true}
	for _, pkg := range slices.Backward(o.packages) {
		if needed[pkg.Manifest().ID] {
			for _, other := range plan.FactsOf(pkg).Dependencies {
				needed[other] = true
			}
		}
	}
	others := slices.DeleteFunc(o.ids(), func(other string) bool { return other == id })
	along := slices.DeleteFunc(slices.Clone(others[to:]), func(other string) bool { return !needed[other] })
	behind := slices.DeleteFunc(others[to:], func(other string) bool { return needed[other] })
	return slices.Concat(others[:to], along, []string{id}, behind)
}

// Set changes one of a mod's settings. The value is text: "true", "3", "2.5", a choice or
// any line. The error says why the setting cannot have it.
func (m *Manager[M]) Set(ctx context.Context, id, key, value string) error {
	c := m.core
	return c.choose(ctx, id, func(e reconcile.Edit, l *listed) (func(*choices), error) {
		s, err := l.settings.Find(key)
		if err == nil {
			value, err = s.Parse(value)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot set %s for mod `%s`: %w", text.Quote(key), id, err)
		case l.owner == nil:
			return nil, fmt.Errorf("cannot set `%s` for mod `%s`, whose files cannot be read", key, id)
		}
		e.Retry(id)
		return func(all *choices) { all.setValue(l, c.homePaths(), s.Key, value) }, nil
	})
}

// choose makes one of the player's choices about a mod. decide returns the change, or why not.
func (c *core) choose(ctx context.Context, id string, decide func(reconcile.Edit, *listed) (func(*choices), error)) error {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	var change func(*choices)
	err := c.reconciler.Update(ctx, func(e reconcile.Edit) error {
		l, err := c.planned.Load().find(id)
		if err != nil {
			return err
		}
		if c.lineupDecides(l) {
			return fmt.Errorf("mod %s is not local, so the lineup decides for it", text.Quote(id))
		}
		if change, err = decide(e, l); err != nil {
			return err
		}
		before := c.choices
		e.OnFailure(func() { c.choices = before; *e.Wishes = c.wishes() })
		c.choices = before.clone()
		change(&c.choices)
		*e.Wishes = c.wishes()
		return nil
	})
	if err != nil {
		return err
	}
	return c.keep(change)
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

// Grant gives a mod permissions that it declares, or with none named, all that it requires.
// They are for the build that [Manager.List] shows. If they cannot be kept, none is granted.
func (m *Manager[M]) Grant(ctx context.Context, id string, permissions ...string) error {
	c := m.core
	l, err := c.applied.Load().find(id)
	if err != nil {
		return err
	}
	if err := checkNames(id, permissions, l.permissionNames()); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(l.permissions), func(p sandbox.Permission) bool {
		return !slices.Contains(permissions, p.Name) && (len(permissions) > 0 || p.Optional)
	})
	return c.changeGrants(ctx, func() error { return inner.Of(c.policy).Grant(chosen...) })
}

// Revoke takes permissions from a mod, or with none named, all that it has. A mod that
// requires one of them leaves. If that cannot be kept, it holds for this run.
func (m *Manager[M]) Revoke(ctx context.Context, id string, permissions ...string) error {
	c := m.core
	var known []string
	if l := c.applied.Load().byID[id]; l != nil {
		known = l.permissionNames()
	}
	for _, grant := range c.grantsByMod()[id] { // an earlier build may have declared others
		known = append(known, grant.Permission)
	}
	if err := checkNames(id, permissions, known); err != nil {
		return err
	}
	permissions = slices.Clone(permissions)
	revoke := func() error { return inner.Of(c.policy).Revoke(id, permissions...) }
	return c.changeGrants(ctx, func() (err error) {
		if err = revoke(); err != nil {
			c.unsaved = append(c.unsaved, revoke)
		}
		return err
	})
}

func (l *listed) permissionNames() (names []string) {
	for _, p := range l.permissions {
		names = append(names, p.Name)
	}
	return names
}

func checkNames(id string, permissions, known []string) error {
	for _, name := range permissions {
		if !slices.Contains(known, name) {
			return fmt.Errorf("mod %s does not declare the permission %s%s", text.Quote(id), text.Quote(name), spell.Hint(name, known))
		}
	}
	return nil
}

func (c *core) grantsByMod() map[string][]sandbox.Grant {
	byMod := map[string][]sandbox.Grant{}
	for _, grant := range inner.Of(c.policy).List() {
		byMod[grant.Mod] = append(byMod[grant.Mod], grant)
	}
	return byMod
}

// changeGrants makes a change to the grants, which running mods see from the next step.
func (c *core) changeGrants(ctx context.Context, change func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var changeErr error
	// The file changes first, so a plan must follow.
	err := c.reconciler.Update(context.WithoutCancel(ctx), func(e reconcile.Edit) error {
		changeErr = c.deferGrants(e, change)
		return nil
	})
	return cmp.Or(err, changeErr)
}

// deferGrants makes a change to the grants, and has the plan look again at each mod whose
// grants are not those that the last one saw. Another process may have changed any of them.
func (c *core) deferGrants(e reconcile.Edit, change func() error) error {
	publish, err := inner.Of(c.policy).Defer(func() error {
		c.revokeAgain() // first, so that it cannot undo a later grant
		defer c.revokeAgain()
		return change()
	})
	e.Commit(publish)
	now := c.grantsByMod()
	changed := func(id string) bool { return !slices.Equal(c.granted[id], now[id]) }
	e.Recheck(func(m plan.Mod) bool { return changed(m.ID()) })
	for b := range c.details {
		if changed(b.id) {
			delete(c.details, b)
			e.Retry(b.id)
		}
	}
	c.granted = now
	return err
}

// revokeAgain repeats the revocations that could not be saved, since reading the file undoes them.
func (c *core) revokeAgain() {
	c.unsaved = slices.DeleteFunc(c.unsaved, func(revoke func() error) bool { return revoke() == nil })
}

// Rescan reads the mods folders and the grants again, for a game that does not watch them.
// What has changed compiles on the caller's goroutine, and goes in at the next [Manager.Step].
func (m *Manager[M]) Rescan(ctx context.Context) error {
	c := m.core
	return c.reconciler.Update(ctx, func(e reconcile.Edit) error {
		if err := c.deferGrants(e, inner.Of(c.policy).Reload); err != nil {
			e.Commit(func() { c.warn(err) })
		}
		return e.Rescan()
	})
}
