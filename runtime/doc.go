// Package runtime loads a game's mods and runs each in a sandbox.
//
// Most games make a [Host] and hand it to package manager, which finds the mods, and
// reloads, restarts and saves them. This package is the layer beneath, and is enough
// for a game that wants none of that.
//
// A game makes one Host for its API, registers its imports, and loads each
// mod as a [Package]. The bindings that pfxgen generates start a package as a
// [Mod], or many as a [Set], and give it a typed method for each export:
//
//	host, err := runtime.NewHost[*Game](play.API, runtime.DefaultLimits())
//	defer host.Close()
//	game.AddToLinker(host.Linker(), func(g *Game) game.Host { return g })
//
//	loaded, err := host.LoadDir("mods")
//	mods, failed := play.StartAll(ctx, host, loaded.Packages, newGame)
//
//	mods.Tick()
//	for m := range mods.Running() {
//		n, err := m.CallBump(ctx, 1)
//	}
//
// A mod reaches nothing but the game's imports. One that cannot be loaded gets
// a [Refusal]. One that passes its [Limits] or traps gets a [ModError] and is
// stopped for the run, while the game and the other mods go on. Given the same
// calls and the same answers from its imports, a mod gives the same results,
// uses the same fuel and stops at the same place on every platform.
package runtime
