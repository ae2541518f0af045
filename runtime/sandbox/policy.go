package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/mods/permissions"
)

// A Policy is the [runtime.Extension] that honours [sandbox], gates imports and
// serves pfx:mods/permissions. It is safe for concurrent use, by several hosts too.
type Policy struct {
	gatekeeper //nolint:unused // its method marks a Policy for package runtime
	grantsPart //nolint:unused // inner.Of opens it
	config     Config

	mu       sync.Mutex
	requests []Permission
}

type gatekeeper = inner.KeepsGates //nolint:unused // its method marks a Policy for package runtime

// New returns a policy, for [runtime.Host.Use].
func New(config Config) *Policy {
	config.HighestTier = cmp.Or(config.HighestTier, Extended)
	own := config.Grants == nil
	config.Grants = cmp.Or(config.Grants, new(Grants))
	config.Raised = maps.Clone(config.Raised)
	p := &Policy{config: config}
	*inner.Of(p) = grantsProbe{config.Grants, own}
	return p
}

// Tables is for the host: see [runtime.Extension].
func (*Policy) Tables() []string { return []string{table} }

// Provides is for the host: see [runtime.Extension].
func (*Policy) Provides() []*schema.Interface { return []*schema.Interface{permissions.Interface} }

// Admit is for the host: see [runtime.Extension]. It looks at the grants last, so
// that a player is not asked on behalf of a mod that it would refuse anyway.
func (p *Policy) Admit(c *runtime.Candidate) error {
	declared, err := Declared(c.Manifest())
	if err != nil {
		return err
	}
	if allowed := max(p.config.HighestTier, p.config.Raised[c.Fingerprint()]); declared.Tier > allowed {
		return deny(&Denial{Required: declared.Tier, Allowed: allowed},
			RefusedTier.Because("needs the tier `%s`, but the highest that this game allows it is `%s`", declared.Tier, allowed))
	}
	if err := declared.Limits.applyTo(&c.Limits, p.config.Ceilings); err != nil {
		return err
	}
	known, err := newCatalog(c.API)
	if err != nil {
		return err
	}
	t := p.newTerms(c.Source, declared, known)
	if err := t.keepKnown(known); err != nil {
		return err
	}
	if err := cmp.Or(t.checkImports(c, known), t.checkGranted()); err != nil {
		return err
	}

	t.grants.adopt(t.permissions())
	t.grants.follow(t.permissions())
	for f, gate := range known.gates {
		inner.Of(c).Guard(f, t.guard(gate))
	}
	if len(t.declared) > 0 {
		inner.Of(c).SyncNow = append(inner.Of(c).SyncNow, func() []byte { return []byte(strings.Join(t.held().names, "\n")) })
	}
	permissions.AddToLinker(c.Linker, func(*runtime.Mod) permissions.Host { return t })
	termsKey.Set(c, t)
	return nil
}

// Review returns what a mod that need not be loaded asks for, and what it would
// hold. api says which are risky: pass [runtime.Host.API].
func (p *Policy) Review(api runtime.API, mod *runtime.Source) ([]Permission, error) {
	declared, err := Declared(mod.Manifest())
	if err != nil {
		return nil, err
	}
	known, err := newCatalog(api)
	if err != nil {
		return nil, err
	}
	return p.newTerms(mod, declared, known).permissions(), nil
}

// keepKnown forgets optional permissions that the game does not have, which a mod
// made for several games or versions may well list, and checks the rest.
func (t *terms) keepKnown(known catalog) error {
	var kept []declaredPermission
	for _, p := range t.declared {
		switch found, ok := known.find(p.Name); {
		case !ok && !p.Optional:
			return RefusedUnknown.Because("needs the permission `%s`, which this game does not have%s", p.Name, known.hint(p.Name))
		case found.tier > t.tier:
			return t.tooLow(fmt.Sprintf("asks for the permission `%s`", p.Name), found.tier)
		case ok:
			kept = append(kept, p)
		}
	}
	t.declared = kept
	return nil
}

// checkImports goes by function, since a mod may import a gated interface for no
// more than the types that an open one takes from it.
func (t *terms) checkImports(c *runtime.Candidate, known catalog) error {
	for _, wanted := range c.World.Imports {
		offered := schema.FindInterface(c.API.Imports, wanted.Name)
		if offered == nil {
			continue // linking refuses it
		}
		for _, f := range wanted.Funcs {
			gate := known.gates[offered.Func(f.Name)]
			if err := t.checkGate(offered.Qualify(f.Name), gate); err != nil {
				return err
			}
			if gate.Nondeterministic {
				t.varying = append(t.varying, t.needs(gate))
			}
		}
	}
	return nil
}

func (t *terms) checkGate(name string, gate annotation.Gate) error {
	for i, need := range t.needs(gate) {
		if need == 0 {
			return RefusedUndeclared.Because("imports `%s`, which needs %s, but the `[%s]` table of its mod.toml declares %s",
				name, gate.Capabilities[i].Permission(), table, listPermissions(t.permissions()))
		}
	}
	if Tier(gate.Tier) > t.tier {
		return t.tooLow(fmt.Sprintf("imports `%s`", name), Tier(gate.Tier))
	}
	return nil
}

func (t *terms) tooLow(does string, required Tier) error {
	return deny(&Denial{Required: required, Allowed: t.tier},
		RefusedTier.Because("%s, which needs the tier `%s`, but its `tier` in `[%s]` is `%s`", does, required, table, t.tier))
}

func (t *terms) checkGranted() error {
	missing := slices.DeleteFunc(t.permissions(), func(p Permission) bool { return p.Granted || p.Optional })
	if len(missing) == 0 {
		return nil
	}
	granted := slices.DeleteFunc(t.permissions(), func(p Permission) bool { return !p.Granted })
	return deny(&Denial{Missing: missing},
		RefusedUngranted.Because("needs the player's permission for %s; it has been granted %s", listPermissions(missing), listPermissions(granted)))
}

// deny returns a refusal that has d for its Err.
func deny(d *Denial, r *runtime.Refusal) error {
	r.Err = d
	return r
}
