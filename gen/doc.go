// Package gen turns a WIT world into Go: a game's bindings with [Host], and a
// mod's with [Guest].
//
//	dir, err := gen.Locate("play")
//	files, err := gen.Host(world, dir)
//	err = gen.Write("play", files)
//
// It plans first, giving every package, type and function its Go name, and then
// emits. Both sides share the plan, the type declarations and the codecs, and
// differ only in the functions that cross the boundary. The output is the same
// bytes on every run, and uses no reflection. docs/reference/bindings.md describes it.
//
// # Packages
//
// The world's package is named for its folder, or for the world if that is no identifier.
// If the folder has Go files, the bindings join their package. Interfaces go beneath it:
//
//	game, in the world's own package     game
//	wasi:io/streams@0.2.0                wasi/io/streams
//	the same at 0.3.0, beside that one   wasi/io/v0.3.0/streams
//	import clock: interface { … }        imports/clock
//	export brain: interface { … }        exports/brain
//	pfx:mods/log, in a mod               pfx/mods/log
//
// A game has pfx:mods from runtime/mods instead. A folder keeps its hyphens, and its package
// drops them. One that Go or Windows treats specially gets an underscore, as in internal_,
// con_ and main_.
//
// An interface that is both imported and exported has one package. The mod's copies of its
// resources, and of the types that hold them, start with Mod: File is the game's, and ModFile
// the mod's.
//
// A Go program exports whatever the packages that it links do. So in a mod each @optional export
// has a package of its own, whose Export is called from init: optional/taunt for a function of the
// world, driver/optional for an interface, and driver/optional/honk for a function in one. An
// export that has only @since is required, since a mod is made for one version of the WIT.
//
// # Types
//
// A variant's zero value is its first case. Its cases share their room, and it is comparable
// if its payloads are. Flags that have no name do not cross. A result's missing payload is abi.Unit.
//
// A named type is an alias, except that a named tuple is a struct of its own. Go's compiler spells
// aliases out in full, so a list that would come to more than 200 types is a defined type, and such
// an option or result is a struct that embeds one. A Result has room for both payloads, so results
// nested in both arms double in size at each level, as tuples do.
//
// # Names
//
// A WIT name becomes its words, capitalised and run together, with initialisms such as ID, HP and
// URL in capitals. Where the words could not be told apart again, underscores join them: vec-2 is
// Vec_2. So two WIT names never give one Go name.
//
// A name that the bindings or Go have a use for gets a trailing underscore, whether or not this
// world needs it: Host, Exports, Mod and Start, a variant's Kind, a resource's Drop, and so on.
//
// Names never depend on the order of declarations, and adding to the WIT renames nothing, with
// these exceptions, which [Renamed] finds:
//
//   - Two things spell one name, as the case red of enum color and the record color-red do.
//     The earlier @since keeps it, where none is earliest, and then the one made of fewer WIT
//     names. The other gets a trailing underscore. So an addition that has @since takes no name.
//   - Something else spells NewHost, Imports, Handlers, a handler, an Emit function or an accessor
//     of Imports. Those give way to every other name, and to what the package's own files declare.
//   - Two imported interfaces come to share a method's name, so NewHost asks for their accessors.
//   - An interface that was only exported is now imported too, so its resources gain Mod.
//   - An older version of a package joins a newer one, and takes the folder that has no version.
package gen
