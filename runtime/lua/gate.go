package lua

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A component imports only what it uses, and is refused if it may not. A script has the whole
// API, so the glue raises an error for what it may not call. That is a courtesy: a denied
// import is not linked, and the sandbox guards the rest as it does for any mod.

// A need is a capability, and the permissions in the mod's manifest of which any one gives it.
type need struct {
	capability  string
	permissions []string
}

// gate gives each import its denial, or its needs and rules. others are the interfaces of dependencies.
func (b *binding) gate(others []*schema.Interface) error {
	declared, err := sandbox.Declared(b.manifest)
	if err != nil {
		return err
	}
	canAsk := b.importNumber("permissions", "granted") >= 0
	for _, f := range b.imports {
		if slices.Contains(others, f.in) {
			continue
		}
		gate, err := annotation.ParseGate(f.in.Meta, f.Meta)
		if err != nil {
			return err
		}
		if f.rules, err = rulesOf(f); err != nil {
			return err
		}
		if tier := sandbox.Tier(gate.Tier); tier > declared.Tier {
			f.denial = fmt.Sprintf("it needs `tier = \"%s\"` in the [sandbox] table of mod.toml", tier)
		}
		for _, c := range gate.Capabilities {
			permissions := slices.DeleteFunc(slices.Concat(declared.Required, declared.Optional), func(p string) bool { return !strings.HasPrefix(p+":", c.Name+":") })
			if len(permissions) == 0 {
				f.denial = fmt.Sprintf("it needs %s, which the [sandbox] table of mod.toml does not declare", c.Permission())
			} else if canAsk {
				f.needs = append(f.needs, need{c.Name, permissions})
			}
		}
		if b.manifest.Local && !strings.HasPrefix(f.in.Name, "pfx:mods/") && !marked(f.in.Meta, "local") && !marked(f.Meta, "local") {
			f.denial = "the mod is local, and the game has not marked this `@local`"
		}
	}
	return nil
}
