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
//
// A game on package manager has all of this already, through its Config's Watch and Modules.
//
// Only the latest build of a module goes in. The same bytes are not swapped, even if the module
// has failed, and the same complaint about the same bytes is made once. The tick that swaps a
// module pays for its start, which for a Go mod includes that of its runtime.
//
// # A mods folder
//
// Under [Follow], at a later tick:
//
//   - A mod is reloaded if its manifest, entry, scripts or assets change, its zip is replaced or
//     an update is installed. If a dependency is stopped, that waits until it runs again.
//     Changes to data/ and to hidden files do nothing.
//   - A new mod starts after its dependencies, and otherwise in order of id, so the SyncKey is
//     that of a fresh start. If the game started its mods in an order of its own, they keep it
//     and new ones go last. It gets the extensions that the folder was loaded with.
//   - A mod whose dependency goes, or leaves the range that it needs, is removed. It starts clean
//     when its needs are met again, and so does another mod that takes the id of one that has gone.
//   - Where the game chose one of several copies, the others are passed over while that one is
//     there. A mod that the game added from elsewhere stays, as long as its needs are met.
//
// # The watcher
//
// It reads a file or a mod again once that has been left alone for 50 ms, whatever was done to
// it. A file whose writer pauses for longer is refused as cut off, and swapped in when it is whole.
// The folders above are watched too, so target/ may be cleaned away, and so is the staging
// folder of a mod that is deployed as links.
//
// It uses fsnotify, which hears nothing from network file systems and does not run under js/wasm.
// Use [Modules.Changed] there.
package live
