// Package live swaps new builds of mods into a running game, and keeps their state.
//
// [Open] runs a game's own gameplay modules, straight from the compiler. [Follow]
// keeps a set of mods in step with their folder. Both give a [Modules], which loads
// new builds on other goroutines and swaps them in only at [Modules.Tick]:
//
//	files, err := live.ReadProject(".")
//	modules, err := live.Open(ctx, host, files, play.Start, newGame)
//	defer modules.Close()
//	err = modules.Watch()
//
//	for range frames {
//		modules.Tick(ctx)
//		for m := range modules.Running() {
//			m.CallBump(ctx, 1)
//		}
//		for _, event := range modules.TakeEvents() {
//			log.Print(event)
//		}
//	}
package live
