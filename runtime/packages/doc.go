// Package packages loads mods that come as zips, that were installed, or that need
// and call each other. For most games it is one changed line:
//
//	loaded, err := packages.LoadDir(host, "mods")
//	mods, failed := play.StartAll(ctx, host, loaded.Packages, newGame)
//
// A game with a Mods menu calls [Scan], which compiles nothing, and then [Load]
// with the entries that the player chose.
//
// A mod may import an interface that one of its dependencies exports. Each call
// goes to that dependency in the caller's own [runtime.Set], and copies its values.
package packages
