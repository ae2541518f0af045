package live

import (
	"fmt"
	"strings"
)

// Released is what an instance gave up as it was swapped or removed. A mod that had
// stopped has given up its memory and its resources already.
type Released struct {
	MemoryBytes int64
	// Resources counts its handles to the game's resources, each of which was dropped.
	Resources int
	// Timers counts those that a manager stopped. They outlast a swap.
	Timers int
}

// String lists what was released, or is "nothing".
func (r Released) String() string {
	var parts []string
	if r.MemoryBytes > 0 {
		parts = append(parts, fmt.Sprintf("%d KiB of memory", r.MemoryBytes>>10))
	}
	if r.Resources > 0 {
		parts = append(parts, fmt.Sprintf("%d of the game's resources", r.Resources))
	}
	if r.Timers == 1 {
		parts = append(parts, "1 timer")
	} else if r.Timers > 1 {
		parts = append(parts, fmt.Sprintf("%d timers", r.Timers))
	}
	switch last := len(parts) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return parts[0]
	default:
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
}
