// Package snapshot rewinds mods, for rollback netcode and for players who join late.
//
// A [Snapshot] is all of a mod or a set between calls: memory, globals, handles,
// fuel and log counters. It needs no help from the mod, and restoring it gives the
// same future, bit for bit, in any process on any platform.
//
// The game's own state is the game's to rewind. That includes its resources: a
// restore changes which of them a mod holds, and drops none.
//
// So if a mod was given a token after the snapshot, the game's own rewind must unmake that
// token. To send a handle to one of a mod's resources along with a snapshot, store its Ref. A
// restore also leaves alone the mod's hook, the rows of its @table imports, and an extension's
// state, such as files and quotas. A game that has a supervisor from package faults, and no
// manager, keeps a clone of it with each snapshot.
//
// A manager's snapshot includes its tick, and the kept state of the mods that are off or missing.
// The player's choices are not rewound, so a restore is refused unless the same mods run with the
// same settings. It calls neither @start nor the manager's Forget.
//
// A snapshot names packages and not limits, so compare SyncKeys before sending one. A mod that
// the game has closed cannot be revived, nor one whose package it has closed. A stop that comes
// through a stream loses the Go error that it wrapped.
//
// # Cost
//
// Once warm, taking and restoring allocate nothing. wazero cannot shrink a memory, so if a memory's
// size differs from the snapshot's, or the mod has stopped, a restore makes a new instance, without
// running its start functions. If the system runs out of memory then, a set may be left partly restored.
//
// On 64-bit Linux the kernel says which pages a mod has touched, and the rest are never read.
// Elsewhere, and without /proc, they are read and compared with zero, but not written. Windows and
// macOS may then count them as resident.
package snapshot
