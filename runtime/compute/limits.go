package compute

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime"
)

// A Budget is what one call may use.
type Budget struct {
	Fuel      uint64
	MemoryMiB uint64
	WallTime  time.Duration
}

// String describes the budget, as in "10000000 fuel, 64 MiB, 30s".
func (b Budget) String() string {
	return fmt.Sprintf("%d fuel, %d MiB, %v", b.Fuel, b.MemoryMiB, b.WallTime)
}

// Limits are the operator's bounds on every module. Start from [DefaultLimits].
type Limits struct {
	// Default is for what a manifest does not override. Default: 10,000,000 fuel, 64 MiB, 30 s.
	Default Budget
	// Ceiling is what a module gets if its manifest, or Default, has more.
	// Default: 10,000,000,000 fuel, 512 MiB, 60 s.
	Ceiling Budget

	// ModuleBytes, InputBytes and OutputBytes cap the .wasm and the two envelopes.
	// Defaults: 16 MiB, 16 MiB and 4 MiB.
	ModuleBytes, InputBytes, OutputBytes int
	// TableElements, Depth and StackBytes are as in [runtime.Limits], with its defaults.
	TableElements, Depth, StackBytes int
	// Instances is how many calls to one module may run at once. Default: 0, for GOMAXPROCS.
	Instances int
}

// DefaultLimits returns the default for each limit.
func DefaultLimits() Limits {
	mods := runtime.DefaultLimits()
	return Limits{
		Default:     Budget{10_000_000, 64, 30 * time.Second},
		Ceiling:     Budget{10_000_000_000, 512, time.Minute},
		ModuleBytes: 16 << 20, InputBytes: 16 << 20, OutputBytes: 4 << 20,
		TableElements: mods.TableElements, Depth: mods.Depth, StackBytes: int(mods.StackBytes),
	}
}

func (l Limits) check() error {
	switch {
	case min(l.Default.Fuel, l.Default.MemoryMiB, l.Ceiling.Fuel, l.Ceiling.MemoryMiB) == 0,
		min(l.Default.WallTime, l.Ceiling.WallTime) <= 0,
		min(l.ModuleBytes, l.InputBytes, l.OutputBytes, l.Depth, l.StackBytes) <= 0,
		min(l.TableElements, l.Instances) < 0:
		return errors.New("a limit is zero or negative; start from compute.DefaultLimits()")
	case max(l.InputBytes, l.OutputBytes, l.Depth) > 1<<30:
		return errors.New("the limits InputBytes, OutputBytes and Depth can be at most 2^30")
	}
	return nil
}

// Past these, more makes no difference, and the arithmetic would overflow.
const (
	maxFuel       = 1 << 60
	maxMemoryMiB  = 4096
	maxWallTimeMS = uint64(math.MaxInt64 / time.Millisecond)
)

// Shortfall says what the ceilings take from the budget that m wants, or is empty if it
// gets all of it. Such a module still loads, since most calls need far less than they may use.
func (l Limits) Shortfall(m Manifest) string {
	asks, grants := l.asks(m), l.grants(m)
	if asks == grants {
		return ""
	}
	return fmt.Sprintf("the manifest asks for %v, but the ceilings allow %v", asks, grants)
}

func (l Limits) asks(m Manifest) Budget {
	wallTime := time.Duration(min(m.MaxWallTimeMS, maxWallTimeMS)) * time.Millisecond
	return Budget{cmp.Or(m.MaxFuel, l.Default.Fuel), cmp.Or(m.MaxMemoryMiB, l.Default.MemoryMiB), cmp.Or(wallTime, l.Default.WallTime)}
}

func (l Limits) grants(m Manifest) Budget {
	asks, most := l.asks(m), l.Ceiling
	return Budget{min(asks.Fuel, most.Fuel, maxFuel), min(asks.MemoryMiB, most.MemoryMiB, maxMemoryMiB), min(asks.WallTime, most.WallTime)}
}

func (l Limits) forEngine(b Budget) engine.Limits {
	return engine.Limits{MemoryBytes: b.MemoryMiB << 20, TableElements: uint64(l.TableElements), StackBytes: uint64(l.StackBytes), Depth: uint32(l.Depth)}
}
