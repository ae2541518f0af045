// Package manager is the front door: one value that finds a game's mods, runs them, and
// owns the tick.
//
//	host, err := play.NewHost[*Game](runtime.GameLimits())
//	defer host.Close()
//
//	mods, err := manager.Open(ctx, host, play.Start, newGame, manager.Config{
//		Dirs:  []string{"mods"},
//		Home:  home,
//		Watch: true,
//	})
//	defer mods.Close()
//
//	for range frames {
//		for _, notice := range mods.Step(ctx) {
//			log.Print(notice)
//		}
//		play.EmitKilled(ctx, mods, 7)
//	}
//
// Starting up, watching and the player's choices all go through one plan, so a mod that is
// off, refused or out of range is so by every route. A change goes in at the next
// [Manager.Step], and never in the middle of a tick.
//
// The manager turns on what the world needs: the sandbox, layers, files, timers and
// settings. To configure one of the first three, give it to host.Use before [Open].
package manager
