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
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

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
