// Package diff compares two versions of a mod API, by the rules with which a game
// loads a mod, and says what version the newer one needs.
//
// Interfaces are matched by their own versions, as the API is, and types by their structure.
//
//   - These need no new version: renaming a parameter, or a type that is not a resource; adding
//     an export that is @optional or an @event.
//   - These break no mod, and need a new compatible version, so that an old game refuses a new mod
//     by its api: adding an import, or an export with @since of the new version; appending to a
//     type; removing an export, or making it optional or an event; marking an import @local, or an
//     export that mods have @start.
//   - These break mods: adding any other export, or making one required; removing, renaming or
//     gating an import; taking @local or @start away; adding or removing @queued or @table; any other
//     change to a parameter or a result, down to renaming or moving a field, case or flag.
//
// A check that is new or tighter gets a warning.
//
// @since counts on a function, its resource, an export, an include and an included world, and only
// in the world's own package. On an interface, @since or @optional lets a mod leave out the whole of
// it. A mod that has the interface needs each function that is not marked itself.
//
// # Appending
//
// A field, parameter, case or flag may be added at the end. A mod whose api is older goes on seeing
// the types that it was built with, at any depth, for the same fuel. One whose api is current must
// match exactly. Interfaces between mods grow by the same rules.
//
// A field or a parameter needs a @default only if mods give it, and it is neither an option nor a
// list that may be empty. That is a value in WAVE, on one line of at most 4 KiB, such as {x: 0, y: 0},
// and it must pass any check on it.
//
// A case needs a @fallback only if mods get it outside an event. That names an earlier case, whose own
// fallback is followed for a mod that lacks that too. If it has a payload, give one, as in
// `@fallback rain(3)`, or leave it out to pass on the new case's, which must be of the same type.
//
// In an old mod's answer to a filter, new fields and flags are as they came in, and a fallback that
// comes back unchanged is the new case again. Nothing can grow inside a list there, since a mod may
// reorder it. Inside an option, a result or a variant there, a new field needs a default, since a mod
// may answer with another case than it got.
//
// What is appended cannot hold a resource, and a tuple cannot grow. What a value gains counts against
// the limit on one value, which is the mod's memory limit.
package diff
