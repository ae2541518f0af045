package manager

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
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
		}
		return func(c *choices) { c.setOff(id, !on) }, nil
	})
}

// Move puts a mod at place to in [Manager.List], counted from 0. Its dependencies still start before it.
func (m *Manager[M]) Move(ctx context.Context, id string, to int) error {
	return m.core.choose(ctx, id, func(reconcile.Edit, *listed) (func(*choices), error) {
		order := slices.DeleteFunc(m.core.planned.Load().ids(), func(other string) bool { return other == id })
		if to < 0 || to > len(order) {
			return nil, fmt.Errorf("mod `%s` cannot go at place %d in a list of %d", id, to, len(order)+1)
		}
		order = slices.Insert(order, to, id)
		return func(c *choices) { m.core.reorder(c, order) }, nil
	})
}

// Set changes one of a mod's settings. The value is text: "true", "3", "2.5", a choice or
// any line. The error says why the setting cannot have it.
func (m *Manager[M]) Set(ctx context.Context, id, key, value string) error {
	c := m.core
	return c.choose(ctx, id, func(_ reconcile.Edit, l *listed) (func(*choices), error) {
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
		return func(all *choices) { all.setValue(l, c.paths(), key, value) }, nil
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
		if c.config.Lineup != nil && !l.manifest.Local {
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
	var names []string
	var chosen []sandbox.Permission
	for _, p := range l.permissions {
		if names = append(names, p.Name); slices.Contains(permissions, p.Name) || len(permissions) == 0 && !p.Optional {
			chosen = append(chosen, p)
		}
	}
	for _, name := range permissions {
		if !slices.Contains(names, name) {
			return fmt.Errorf("mod %s does not declare the permission %s%s", text.Quote(id), text.Quote(name), spell.Hint(name, names))
		}
	}
	return c.changeGrants(ctx, id, func() error { return inner.Of(c.policy).Grant(chosen...) })
}

// Revoke takes permissions from a mod, or with none named, all that it has. A mod that
// requires one of them leaves. If that cannot be kept, it holds for this run.
func (m *Manager[M]) Revoke(ctx context.Context, id string, permissions ...string) error {
	return m.core.changeGrants(ctx, id, func() error { return inner.Of(m.core.policy).Revoke(id, permissions...) })
}

// changeGrants makes a change to the grants of a mod, which running mods see from the next step.
func (c *core) changeGrants(ctx context.Context, id string, change func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var changeErr error
	// The file changes first, so a plan must follow.
	err := c.reconciler.Update(context.WithoutCancel(ctx), func(e reconcile.Edit) error {
		changeErr = c.deferGrants(e, change)
		e.Recheck(func(m plan.Mod) bool { return m.ID() == id })
		maps.DeleteFunc(c.details, func(b build, _ *details) bool { return b.id == id })
		return nil
	})
	return cmp.Or(err, changeErr)
}

func (c *core) deferGrants(e reconcile.Edit, change func() error) error {
	publish, err := inner.Of(c.policy).Defer(change)
	e.Commit(publish)
	return err
}

// Rescan reads the mods folders and the grants again, for a game that does not watch them.
// What has changed compiles on the caller's goroutine, and goes in at the next [Manager.Step].
func (m *Manager[M]) Rescan(ctx context.Context) error {
	c := m.core
	return c.reconciler.Update(ctx, func(e reconcile.Edit) error {
		grants := inner.Of(c.policy)
		before := grants.List()
		if err := c.deferGrants(e, grants.Reload); err != nil {
			e.Commit(func() { c.warn(err) })
		}
		if !slices.Equal(before, grants.List()) {
			e.Recheck(func(plan.Mod) bool { return true })
		}
		return e.Rescan()
	})
}
