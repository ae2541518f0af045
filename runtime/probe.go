package runtime

import (
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
)

// A probe is a [Mod] as pfx's other packages see it, through [inner.Of].
type probe struct{ *Mod }

type probePart = inner.Part[probe]

// Program returns the mod's compiled component.
func (p probe) Program() *canon.Program { return p.code.Load().program }

// Instance returns the running instance, for a hook or a watcher.
func (p probe) Instance() *canon.Instance { return p.inst }

// Ticks returns how often [Mod.Tick] has been called. A restore does not change it.
func (p probe) Ticks() uint64 { return p.ticks.Load() }

// Room returns the most that another mod may pass it in one call, by [canon.Value.Weight].
// It must find the memory for its arguments, and spend fuel on them, before it can look at
// them. A quarter of each leaves room for a wider encoding, a copy and the work itself.
func (p probe) Room() int64 { return min(p.Package().limits.MemoryBytes, int64(p.FullBudget())) / 4 }

// Skip is [Mod.Tick], so many times.
func (p probe) Skip(ticks uint64) { p.ticks.Add(ticks) }

// FullBudget returns the most fuel that a call can have.
func (p probe) FullBudget() uint64 { return uint64(p.Package().limits.Fuel.most) }

// SetBudget changes the budget of the call that a hook is about to make.
func (p probe) SetBudget(n uint64) {
	p.budget = min(clampFuel(n), p.restoreBudget())
	p.box.SetFuel(p.budget)
}

// Owed returns what the current import has charged, for itself and for other mods.
func (p probe) Owed() uint64 { return uint64(p.owed.Load()) }

// Spent returns the fuel that the mod has used in all. It is for between calls.
func (p probe) Spent() uint64 { return p.spent }

// Peer returns the mod with that id in this one's set, or nil.
func (p probe) Peer(id string) *Mod {
	if r := p.roster.Load(); r != nil {
		return r.Find(id)
	}
	return nil
}

// Companion returns that of the mod's set, or nil.
func (p probe) Companion() inner.Companion {
	if r := p.roster.Load(); r != nil {
		return r.Companion
	}
	return nil
}

// Local reports whether the mod is one player's own.
func (p probe) Local() bool { return p.Package().source.manifest.Local }

// HeldFor returns the id of the stopped mod that this one is waiting for, or "".
func (p probe) HeldFor() string { return p.heldFor() }

// Fault returns what has stopped the mod, or nil if it is running or the game closed
// it. blameless is whether that counts against another mod.
func (p probe) Fault() (fault *ModError, blameless bool) {
	if p.state.Load() != stopped {
		return nil, false
	}
	if fault = p.err.Load(); fault.Cause == CauseDisabled {
		return nil, false
	}
	return fault, fault.blameless
}

// MarkReported notes that the game has been told of the mod's fault, and reports
// whether that is news.
func (p probe) MarkReported(fault *ModError) bool { return p.reported.Swap(fault) != fault }

// HasLog reports whether [Mod.TakeLog] or [probe.TakeErrors] would return anything.
func (p probe) HasLog() bool { return p.log.waiting.Load() }

// BeforeStart has f called each time that the mod is about to start again, once its
// old instance has gone.
func (p probe) BeforeStart(f func()) { p.beforeStart = f }

// Lend marks an idle mod as one of a pool's, whose failure ends only one call. admit
// comes before each call, and its error refuses the call without stopping the mod.
func (p probe) Lend(admit func(calls int) error) { p.admit, p.ctx = admit, nil }

// Renew gives an idle mod a full budget and an empty log.
func (p probe) Renew() {
	p.TakeLog()
	p.finishRestore(&modState{FuelLeft: p.FullBudget()})
}

// HoldsResources reports whether closing an idle mod would drop any of the game's resources.
func (p probe) HoldsResources() bool {
	if !p.claim() {
		return false
	}
	defer p.release()
	return p.inst.Resources() > 0
}

// Holdings returns what closing an idle mod would free, and how many of the game's resources it would drop.
func (p probe) Holdings() (memoryBytes int64, resources int) {
	if !p.claim() {
		return 0, 0
	}
	defer p.release()
	for _, memory := range p.box.Memories() {
		memoryBytes += int64(memory.Size())
	}
	return memoryBytes, p.inst.Resources()
}

// A hostProbe is a [Host] as pfx's other packages see it.
type hostProbe struct{ *hostCore }

type hostPart = inner.Part[hostProbe] //nolint:unused // inner.Of opens it

// Extensions returns those that the game has added.
func (p hostProbe) Extensions() []Extension { return p.extensionsAnd(nil) }

// SourceOf returns the files that pkg was loaded from.
func (hostProbe) SourceOf(pkg *Package) *Source { return &pkg.source }

// ExtensionsOf returns those that were given for the load of pkg alone.
func (hostProbe) ExtensionsOf(pkg *Package) []Extension { return pkg.extensions }

// Check returns the error that any load with those extensions would, for a mistake
// of the game's.
func (p hostProbe) Check(extensions ...Extension) error {
	err := p.begin(extensions...)
	if err == nil {
		p.end()
	}
	return err
}

// Resuming returns pkg such that starting it gives a mod in the state s, and runs none of its code.
func (hostProbe) Resuming(pkg *Package, s *modState) *Package {
	return &Package{compiled: pkg.compiled, into: pkg.into, from: s}
}
