// Package abi has the values that cross between a game and its mods:
//
//   - [Option], [Result] and the tuples, which stand for WIT's generic types;
//   - [Value], for calls that have no generated bindings, and the [Hook] that sees them;
//   - the [Linker], which holds the functions that mods import;
//   - [Handle], for a resource.
//
// The names that begin with Lift or Lower, and [Call], [Callee], [Delivery] and [Span], are for
// generated code alone.
//
// # Queues, tables and batches
//
// These keep a frame's small calls inside WebAssembly. docs/games/api.md introduces them.
//
// Calls to a @queued import run in order: before the next import that is neither queued nor a
// [Table], when 256 are waiting, or when the call or batch ends, even by a stop. Checks and
// permissions apply, and charges are paid, as each runs. One that fails stops the mod, and the
// calls after it are dropped. They get a full budget for what they charge if their element of a
// batch has returned under runtime.PerCall, or if the mod has run out of fuel.
//
// In a batch, each element has the budget and the deadline that it would have had in a loop, and
// the mod's FuelUsed is their sum.
//
//   - Call…Each returns the results before a failure, or their number, which is so the index of
//     the element that failed. A queued call's failure belongs to the element that made it.
//   - Emit…Each goes listener by listener, and a cancelled element reaches no later one. From an
//     import it is a loop of Emit…. A notice numbers an element among those in that listener's batch,
//     which starts again after a script's error.
//   - If the context ends, the batch stops early with its error, and the mod goes on.
//
// A [Hook] or a recording makes all three take a slower path, with the same results and fuel. So
// does a check or a capability on a table, and a type that is over 256 bytes or has grown since
// the mod was built.
package abi
