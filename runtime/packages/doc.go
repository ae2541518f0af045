// Package packages loads mods that come as zips, that were installed, or that need
// and call each other. For most games it is one changed line:
//
//	loaded, err := packages.LoadDir(host, "mods")
//	mods, failed := play.StartAll(ctx, host, loaded.Packages, newGame)
//
// A game with a Mods menu calls [Scan], which compiles nothing, and then [Load]
// with the entries that the player chose.
//
// # Calls between mods
//
// A mod may import an interface that one of its dependencies exports, if this package
// loaded both. Each call goes to that dependency in the caller's own [runtime.Set], and
// copies its values. A mod that is started by itself finds its dependencies once it is
// added to a set, or at once if it is started from [runtime.Set.Bind].
//
// A library with nothing for the game to call is passive: it is in the set, and may have
// a @start and listen to events, but Running leaves it out.
//
// Imports are matched by name, type and version, as with the game's API. The game's own
// interfaces, pfx:mods and wasi never pass between mods, so that no mod can stand in for
// the game. A mod is refused at load for:
//
//   - an interface from a mod that it does not declare or that is absent, or one that
//     two of its dependencies export;
//   - an interface with resources;
//   - a chain of more than 8 calls from mod to mod, or more than 4,096 functions exported
//     for other mods;
//   - arguments or a result of more than 256 parts outside lists, or a list with more
//     than 4 parts to a byte. Each number, record and option is a part and takes a step
//     to copy, so this keeps the work in proportion to fuel.
//
// The dependency runs on a fresh, full budget, and keeps its own. The caller pays what
// that used, and the price of an import. If the interface has grown since the caller was
// built, it also pays 1 for each byte that its strings and lists gain. The caller stops if:
//
//   - it cannot pay, in which case the dependency finishes first;
//   - its arguments pass a quarter of the dependency's memory limit or budget, counting
//     256 bytes for each string or list;
//   - the dependency fails, which counts as the caller's fault alone;
//   - the dependency is itself in a call, which reached the caller through the game;
//   - the dependency has been swapped for a build that lacks the function, or has changed
//     it other than by growing.
//
// A mod whose required dependency fails to start is not started. While a dependency is
// stopped, the mods that need it keep their state, and calls to them give [runtime.ErrHeld].
package packages
