package manager

import (
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/internal/plan"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
	"github.com/pfx-mod/pfx/runtime/live"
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
	return c.saveChoices(change)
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
