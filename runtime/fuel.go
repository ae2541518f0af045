package runtime

import (
	"errors"
	"fmt"
	"math/bits"
)

// maxFuel would take decades to spend, and leaves room to add.
const maxFuel = 1 << 60

// A Fuel is a policy for a mod's budget. Most instructions cost 1. A mod's
// start functions run on one full budget, or on [Limits.StartFuel].
type Fuel struct {
	perTick int64 // what a tick adds; 0 if each call starts full
	most    int64
	banked  bool
}

// PerCall gives every call a budget of n.
func PerCall(n uint64) Fuel { return Fuel{most: clampFuel(n)} }

// PerTick gives a mod n at each [Set.Tick] or [Mod.Tick], for all its calls
// until the next.
func PerTick(n uint64) Fuel { return Fuel{perTick: clampFuel(n), most: clampFuel(n)} }

// Banked adds perTick at each tick, and lets a mod save up to most. It starts
// full. It suits languages with a collector, whose rare long call is paid for
// by the quiet ones.
func Banked(perTick, most uint64) Fuel { return Fuel{clampFuel(perTick), clampFuel(most), true} }

func clampFuel(n uint64) int64 { return int64(min(n, maxFuel)) }

// Amounts returns what a tick adds, which is 0 for [PerCall], and the most that
// one call can have.
func (f Fuel) Amounts() (perTick, most uint64) { return uint64(f.perTick), uint64(f.most) }

// String describes the policy, such as "10000000 per call".
func (f Fuel) String() string {
	switch {
	case f.banked:
		return fmt.Sprintf("%d per tick, banked up to %d", f.perTick, f.most)
	case f.perTick > 0:
		return fmt.Sprintf("%d per tick", f.perTick)
	}
	return fmt.Sprintf("%d per call", f.most)
}

func (f Fuel) check() error {
	switch {
	case f.most == 0 || f.banked && f.perTick == 0:
		return errors.New("the limit Fuel must be at least 1")
	case f.perTick > f.most:
		return fmt.Errorf("the limit Fuel adds %d a tick, which is more than the %d that it can bank", f.perTick, f.most)
	}
	return nil
}

// refill returns what a mod that had left has after some ticks.
func (f Fuel) refill(left int64, ticks uint64) int64 {
	if overflow, added := bits.Mul64(ticks, uint64(f.perTick)); f.perTick != 0 && overflow == 0 && added < uint64(f.most-left) {
		return left + int64(added)
	}
	return f.most
}
