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
//
// docs/games/manager.md is the guide. The rest of this comment has the finer rules.
//
// # Reloading
//
// Files are watched as in package live. A new build waits while its dependency is stopped.
// [Manager.Enable], [Manager.Set] and a change of grants also retry a mod that failed to start.
//
// # Events
//
// An event is an export marked @event, and a mod that has it is a listener. A notification
// has no result. A filter passes each listener's answer to the next, and any may cancel it.
//
// The game's own events run on each listener's own fuel. With a context that has ended, a
// notification waits and a filter is cancelled. A mod that has stopped hears nothing. One
// that is [Held] gets its notifications later, and filters pass it over.
//
// An event that an import emits is raised by the mod that called it. What a library raises
// in serving a caller counts as that caller's. No mod is ever entered twice:
//
//   - A notification is copied, and waits until the outermost call returns. It is then
//     delivered in order, to the raiser too. One that the game emits as it drops the
//     resources of a stopped mod waits for the next Step.
//   - A filter is delivered at once, and passes over its raiser and the mods that called that
//     one. It is cancelled if any other listener is in a call.
//   - It is also cancelled if a listener calls a dependency that is in a call. That listener
//     is put back as it was, timers too, but for what it did to the game or to other
//     mods. That takes a copy of its memory first. For one that cannot be snapshotted, the
//     filter is cancelled whenever a dependency is in a call.
//   - During parallel.Call, notifications wait for its end and follow the mods' order, and
//     a filter that another mod listens to is cancelled.
//
// A listener runs in the phase that the event was raised in, however long it has waited. So
// give an import that emits no more phases than its listeners can work in. A listener's time
// does not count against its raiser's Deadline.
//
// If an import emits with some other context than its own, pfx reads the goroutine's stack to
// learn that, and goes on with the import's. This takes a few microseconds, and has two limits:
//
//   - While mods run on several goroutines, such an event counts as the game's. Those from
//     parallel.Call arrive first, sorted by their arguments, with a [NoticeWarning].
//   - With a nil manager, Emit panics, since only the import's context leads to one.
//
// A filter that fails leaves the value as it was. What else it did stands, so the timers of a
// script that outlives its error still agree with its state. A mod that is restarted goes back
// to its checkpoint, with both: see "Saving and restarting".
//
// # The price of raising an event
//
// The raiser pays 100 fuel for each listener that is not local. The listener runs on an
// allowance, so a flood never uses up the fuel for the game's own calls, and stops it only if
// one call passes a full budget.
//
//   - The allowance fills as the listener's fuel does, or by one budget a tick under
//     [runtime.PerCall]. A call takes from it what it used and 500, a notification its size
//     too, and a copy of the listener's memory is also paid from it. Once it has gone, each
//     raiser still has an equal share of one tick's refill. Past that, a filter is cancelled
//     and a notification waits.
//   - A listener's queue holds 16 MiB, with each event as at least 1 KiB. When it is full, the
//     raiser that has most waiting loses its latest.
//   - An event, or a filter's answer, may take a quarter of the listener's memory or of its
//     full budget, with 256 bytes for each string or list. A larger one is cancelled or dropped.
//   - Filters nest 8 deep, and one more is cancelled.
//
// Each of these gives a [NoticeWarning] that names both mods, at most once in 600 ticks.
//
// # Timers
//
// The world need not declare on-timer or on-setting. Timers that are due together fire in
// the order that they were set. They run on the mod's allowance, and those past it stay due.
// Setting or cancelling one costs 200 fuel.
//
// A mod's clock stands still while it is off, stopped or held. When a mod is restored, a timer
// that its @start export sets is kept only if the earlier instance did not set it as it
// started. So a one-off does not fire again at each load, and an update can add a timer.
//
// A restored state may rest on a setting, as a timer's period often does. So on-setting is
// also called for each setting that differs from when the state was saved, at the next Step.
//
// # Saving and restarting
//
// A mod's save and restore each run on a full budget of their own, with the values of the
// context that [Open] was given. Whatever save does to the mod, to its dependencies or to its
// timers is undone, any resource that it gets is dropped, and it raises no events. What it
// does through the game's imports and to its files stands. Nothing is undone in a mod that
// cannot be snapshotted, or if save gives up a resource that the mod held before.
//
// To undo it, the memory that the mod has in use is copied there and back. The host keeps the
// storage of up to four such copies, and a mod with no save costs nothing. A save that fails
// gives a notice, and does not stop the mod.
//
// The manager also keeps a checkpoint of each mod: its save and its timers, taken at its start,
// at [Manager.Load] and every 600 ticks, staggered by id. A mod that fails is restarted from that.
// So is one that is updated, or turned off and on, while it is stopped. [Manager.Save] takes
// no checkpoint, since a peer that saved would then restart differently.
//
// Only one periodic checkpoint in six has [runtime.Limits.StartFuel], so that a save which
// never ends cannot stall frame after frame. The others are skipped, with no notice, if save
// needs more than an ordinary budget. A mod that spends all of StartFuel in a restart is disabled.
//
// A mod that fails in Load stays stopped, with its state kept. If that was for want of a
// dependency, it goes on when that runs. A saved event that was waiting takes the default of a
// field that the API has gained since, or else zero. One that the game no longer has in that
// form is dropped, with a notice.
//
// Whether a mod owns what an earlier build of it saved depends on where each lies, which may
// differ between peers. So after an update, send them a game that has been loaded and saved again.
//
// # Local mods
//
// Only local mods hear the events that a local mod raises. It and a shared mod cannot call
// each other, and its layer must be of the band personal-override.
//
// # Home
//
// [Config.Home] has mods.json, for the order, what is off and the settings; permissions.json,
// for the grants; and embedded/, for the data of mods that have no folder. Each file is
// written atomically, under a lock. One that is damaged is set aside, with a notice, and the
// other still holds.
//
// Games that share a Home merge their writes. They see each other's choices at Open, and each
// other's grants also at Rescan, Grant and Revoke.
package manager
