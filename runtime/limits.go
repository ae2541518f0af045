package runtime

import (
	"errors"
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/meter"
)

// Limits bound what each mod may use. Start from [DefaultLimits].
type Limits struct {
	// Fuel is the budget for a mod's work. Default: PerCall(10_000_000).
	Fuel Fuel `toml:"-"`
	// StartFuel is a budget of its own for a mod's start, and for each call that saves or
	// restores its state. It is never less than a full budget of Fuel. At its default of 0,
	// the start is paid for out of Fuel.
	//
	// A manager also saves each mod at intervals, to restart it from. Only one of those saves
	// in six has this budget, and a mod that spends all of it in a restart is disabled.
	StartFuel int64 `toml:"start_fuel" json:",omitzero"`
	// Deadline stops a call that has run for this long. Time differs between
	// machines, so a lockstep game must leave it at its default of 0, for none.
	// Nothing interrupts an import, and the context that it gets does not carry this.
	Deadline time.Duration `toml:"-"`

	// MemoryBytes caps a mod's memories, taken together. It also caps the strings and
	// lists that leave the mod in one value, since they may overlap in its memory.
	// Default: 64 MiB.
	//
	// On 64-bit Linux, Android, macOS, FreeBSD and Windows, a memory reserves addresses for
	// all of it, outside Go's heap, and they cost nothing until they are used. Where
	// addresses are scarce it reserves a little more than its size, and is copied when it
	// outgrows that: past 256 GiB of reservations, and on Linux under `ulimit -v`,
	// `ulimit -d` or vm.overcommit_memory=2. Under either ulimit, 256 MiB are left for Go's
	// heap. A load that would take them gets [RefusedTooLarge], and a mod that would start
	// or grow into them stops with [CauseError].
	MemoryBytes int64 `toml:"memory_bytes"`
	// TableElements caps its tables, taken together. Default: 10,000. A mod
	// written in Go needs about 4,096 more than it has functions.
	TableElements int `toml:"table_elements"`
	// Handles caps the resources that it holds or has given the game.
	// Default: 100,000.
	Handles int `toml:"handles"`
	// Depth is how many frames each of its core modules may nest. Default: 1,000.
	Depth int `toml:"depth"`
	// StackBytes caps the sum of its frames' sizes, which are counted from the
	// shape of each function. Heavy frames meet a fixed limit on their weight
	// first, which docs/determinism.md gives. Default: 512 KiB.
	StackBytes int64 `toml:"stack_bytes"`

	// Instances, Tables and Memories are how many of each a mod's component may
	// make. Defaults: 32, 16 and 4.
	Instances int `toml:"instances"`
	Tables    int `toml:"tables"`
	Memories  int `toml:"memories"`

	// CompileFactor multiplies the limits on the time and memory that compiling a mod may
	// take, by up to 50. The default of 0 leaves them as they are, which suits all but
	// the largest interpreters.
	CompileFactor int `toml:"compile_factor" json:",omitzero"`

	// ComponentBytes and ManifestBytes cap a mod's .wasm and its mod.toml.
	// Defaults: 16 MiB and 16 KiB.
	ComponentBytes int64 `toml:"component_bytes"`
	ManifestBytes  int64 `toml:"manifest_bytes"`
	// AssetBytes and AssetFiles cap its assets folder, which is held in memory.
	// Folders count as files. Defaults: 256 MiB and 10,000.
	AssetBytes int64 `toml:"asset_bytes"`
	AssetFiles int   `toml:"asset_files"`

	// Log throttles pfx:mods/log. The default is the zero value, which turns the
	// log off and refuses a mod that imports it.
	Log LogLimits `toml:"-"`
}

// LogLimits throttle a mod's log.
type LogLimits struct {
	// LinesPerTick is how many lines are kept in each tick. The rest are counted.
	LinesPerTick int `toml:"lines_per_tick"`
	// LineBytes is the length at which a line is cut, between two characters.
	LineBytes int `toml:"line_bytes"`
}

// DefaultLimits returns the default for each limit.
func DefaultLimits() Limits {
	return Limits{
		Fuel:           PerCall(10_000_000),
		MemoryBytes:    64 << 20,
		TableElements:  10_000,
		Handles:        100_000,
		Depth:          1_000,
		StackBytes:     512 << 10,
		Instances:      32,
		Tables:         16,
		Memories:       4,
		ComponentBytes: 16 << 20,
		ManifestBytes:  16 << 10,
		AssetBytes:     256 << 20,
		AssetFiles:     10_000,
	}
}

// GameLimits returns limits that suit a game whose mods may be in any language: the
// defaults, with the log on, room for Go's tables and recursion, memory in which a slice can
// grow to 32 MiB, enough fuel in a tick for a script to update 5,000 entities, a bank to pay
// for a collector, and more for the start. They are what `pfxgen init` writes.
func GameLimits() Limits {
	l := DefaultLimits()
	l.Fuel, l.StartFuel = Banked(20_000_000, 50_000_000), 250_000_000
	l.MemoryBytes, l.TableElements, l.Depth, l.Log = 128<<20, 100_000, 1_900, DefaultLogLimits()
	return l
}

// DefaultLogLimits returns 16 lines a tick, of 256 bytes each.
func DefaultLogLimits() LogLimits { return LogLimits{LinesPerTick: 16, LineBytes: 256} }

// A limit is one of the numbers in [Limits], with the least that makes sense.
type limit struct {
	name         string
	value, least int64
}

// list returns the limits that are checked, and hashed for a SyncKey, in the same way. Fuel and
// StartFuel have rules of their own, and peers may differ on CompileFactor.
func (l Limits) list() []limit {
	logOn := int64(0)
	if l.Log != (LogLimits{}) {
		logOn = 1
	}
	return []limit{
		{"Deadline", int64(l.Deadline), 0},
		{"MemoryBytes", l.MemoryBytes, 0},
		{"TableElements", int64(l.TableElements), 0},
		{"Handles", int64(l.Handles), 0},
		{"Depth", int64(l.Depth), 1},
		{"StackBytes", l.StackBytes, 1},
		{"Instances", int64(l.Instances), 1},
		{"Tables", int64(l.Tables), 0},
		{"Memories", int64(l.Memories), 0},
		{"ComponentBytes", l.ComponentBytes, 1},
		{"ManifestBytes", l.ManifestBytes, 1},
		{"AssetBytes", l.AssetBytes, 0},
		{"AssetFiles", int64(l.AssetFiles), 0},
		{"Log.LinesPerTick", int64(l.Log.LinesPerTick), logOn},
		{"Log.LineBytes", int64(l.Log.LineBytes), logOn},
	}
}

func (l Limits) check() error {
	if l == (Limits{}) {
		return errors.New("the limits are all zero; start from runtime.DefaultLimits()")
	}
	for _, x := range l.list() {
		if x.value < x.least {
			return fmt.Errorf("the limit %s is %d, but must be at least %d", x.name, x.value, x.least)
		}
	}
	if l.CompileFactor < 0 || l.CompileFactor > meter.MaxWorkFactor {
		return fmt.Errorf("the limit CompileFactor is %d, but must be from 0 to %d", l.CompileFactor, meter.MaxWorkFactor)
	}
	if l.StartFuel < 0 {
		return fmt.Errorf("the limit StartFuel is %d, but must be at least 0", l.StartFuel)
	}
	return l.Fuel.check()
}

// startBudget returns the fuel for a start or a save.
func (l Limits) startBudget() int64 { return max(min(l.StartFuel, maxFuel), l.Fuel.most) }

// stallingFuel is the largest budget that may be spent without coming back to
// Go, whose collector waits for every goroutine that is in a mod's code.
const stallingFuel = 50_000_000

// yields reports whether mods are compiled to come back to Go at intervals.
func (l Limits) yields() bool { return l.Deadline > 0 || l.startBudget() > stallingFuel }

func (l Limits) forCompiler() engine.Options {
	return engine.Options{Yield: l.yields(), WorkFactor: max(l.CompileFactor, 1)}
}

func (l Limits) forEngine() engine.Limits {
	return engine.Limits{
		MemoryBytes:   uint64(l.MemoryBytes),
		TableElements: uint64(l.TableElements),
		StackBytes:    uint64(l.StackBytes),
		Depth:         uint32(min(int64(l.Depth), 1<<31-1)),
	}
}
