package abi

import "slices"

// HoldsGames reports whether the instance has any of the game's resources, between calls.
func (in *Instance) HoldsGames() bool {
	games := func(e entry) bool { return e.res != nil && e.res.instance < 0 }
	for i := range len(in.components) + 1 {
		if slices.ContainsFunc(in.table(i).entries, games) {
			return true
		}
	}
	return len(in.orphans) > 0
}
