package runtime

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/meter"
)

// SyncKey covers all that lockstep peers must share for their mods to agree: the
// mods' fingerprints, their order, the limits and the version of pfx's rules. It
// leaves out local mods. Compare it when a peer joins.
func (s *Set[M]) SyncKey() Fingerprint {
	d := newDigest("pfx-mod sync 1")
	d.number(meter.RulesVersion)
	shared := slices.DeleteFunc(s.roster().packages(), func(pkg *Package) bool { return pkg.Manifest().Local })
	d.fingerprint(fingerprintOf(buildsOf(shared)))
	for _, pkg := range shared {
		d.sized([]byte(pkg.Manifest().ID))
		d.number(pkg.limits.Fuel.perTick)
		d.number(pkg.limits.Fuel.most)
		if pkg.limits.StartFuel > 0 {
			d.number(pkg.limits.StartFuel)
		}
		for _, l := range pkg.limits.list() {
			d.number(l.value)
		}
		terms := inner.Of(pkg)
		d.sized(terms.Sync)
		for _, now := range terms.SyncNow {
			d.sized(now())
		}
	}
	return d.sum()
}
