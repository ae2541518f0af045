package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

// Limits are those of [runtime.Limits] that a mod may ask to change, or the most
// that it may ask for. A zero stands for the host's own limit.
type Limits struct {
	// Fuel is the budget of a call, or of a tick, whichever the host counts by.
	Fuel int64 `toml:"fuel"`
	// FuelMost is how much may be saved up, if the host's fuel is [runtime.Banked].
	FuelMost      int64 `toml:"fuel_most"`
	MemoryBytes   int64 `toml:"memory_bytes"`
	TableElements int64 `toml:"table_elements"`
	Handles       int64 `toml:"handles"`
	Depth         int64 `toml:"depth"`
	StackBytes    int64 `toml:"stack_bytes"`
	Instances     int64 `toml:"instances"`
	Tables        int64 `toml:"tables"`
	Memories      int64 `toml:"memories"`
	// Deadline is how long a call may run. If neither the host nor the ceilings have one, a mod's
	// is ignored: no clock may stop a mod in a lockstep game.
	Deadline time.Duration `toml:"-"`
}

// A limitsTable is [Limits] as a file has them.
type limitsTable struct {
	Limits
	Duration string `toml:"deadline"`
}

type limit struct {
	key   string
	value *int64
}

func (l *Limits) list() []limit {
	return []limit{
		{"fuel", &l.Fuel}, {"fuel_most", &l.FuelMost}, {"memory_bytes", &l.MemoryBytes}, {"table_elements", &l.TableElements},
		{"handles", &l.Handles}, {"depth", &l.Depth}, {"stack_bytes", &l.StackBytes},
		{"instances", &l.Instances}, {"tables", &l.Tables}, {"memories", &l.Memories},
	}
}

func limitKeys() (keys []string) {
	for _, x := range new(Limits).list() {
		keys = append(keys, x.key)
	}
	return append(keys, "deadline")
}

// finish checks the table at path, from which l was decoded, and reads its deadline.
func (l *limitsTable) finish(doc *tomlfile.Document, path ...string) error {
	keys := limitKeys()
	for _, key := range doc.Keys(path...) {
		switch i := slices.Index(keys, key); {
		case i < 0:
			return tomlfile.UnknownKey(key, keys)
		case key == "deadline":
			if l.Deadline, _ = time.ParseDuration(l.Duration); l.Deadline <= 0 {
				return fmt.Errorf("`deadline` is %s, but must be a time above zero with its unit, such as \"50ms\"", text.Quote(l.Duration))
			}
		case *l.list()[i].value < 1:
			return fmt.Errorf("`%s` must be at least 1", key)
		}
	}
	return nil
}

// applyTo changes a mod's limits to those that it asks for, unless one is past its ceiling.
func (l Limits) applyTo(host *runtime.Limits, ceilings Limits) error {
	switch allowed := max(host.Deadline, ceilings.Deadline); {
	case l.Deadline == 0 || allowed == 0:
	case l.Deadline > allowed:
		return RefusedLimit.Because("asks for a `deadline` of %v, but this game allows at most %v", l.Deadline, allowed)
	default:
		host.Deadline = l.Deadline
	}

	perTick, most := host.Fuel.Amounts()
	banked := perTick != 0 && perTick != most
	if !banked {
		l.FuelMost = 0
	}
	next := Limits{
		int64(cmp.Or(perTick, most)), int64(most), host.MemoryBytes, int64(host.TableElements), int64(host.Handles),
		int64(host.Depth), host.StackBytes, int64(host.Instances), int64(host.Tables), int64(host.Memories), host.Deadline,
	}
	asked, highest := l.list(), ceilings.list()
	for i, x := range next.list() {
		want, allowed := *asked[i].value, max(*x.value, *highest[i].value)
		if want > allowed {
			return RefusedLimit.Because("asks for `%s` of %d, but this game allows at most %d", x.key, want, allowed)
		}
		*x.value = cmp.Or(want, *x.value)
	}

	switch fuel := uint64(next.Fuel); {
	case l.Fuel == 0 && l.FuelMost == 0:
	case banked:
		host.Fuel = runtime.Banked(fuel, max(fuel, uint64(next.FuelMost)))
	case perTick != 0:
		host.Fuel = runtime.PerTick(fuel)
	default:
		host.Fuel = runtime.PerCall(fuel)
	}
	count := func(n int64) int { return int(min(n, math.MaxInt)) }
	host.MemoryBytes, host.StackBytes = next.MemoryBytes, next.StackBytes
	host.TableElements, host.Handles, host.Depth = count(next.TableElements), count(next.Handles), count(next.Depth)
	host.Instances, host.Tables, host.Memories = count(next.Instances), count(next.Tables), count(next.Memories)
	return nil
}
