// Package sandbox lets a game give some mods more than others. The game's WIT
// puts an import behind a capability and a least tier, a mod's manifest declares
// what it needs, and the player grants it.
//
//	grants, err := sandbox.OpenGrants("permissions.json")
//	if err != nil {
//		log.Print(err) // the file grants nothing, and the game goes on
//	}
//	policy := sandbox.New(sandbox.Config{Grants: grants})
//	host.Use(policy)
//
// A mod holds a permission only while it is both declared and granted. No tier
// lifts the sandbox: a higher one only reaches more of the game's imports.
//
// The manager does all this by itself, and docs/games/capabilities.md is the guide. Without
// one, a mod that lacks a grant is refused, and the game asks the player and loads it again:
//
//	pkg, err := host.LoadFolder("mods/banker")
//	if denial, ok := errors.AsType[*sandbox.Denial](err); ok && denial.Missing != nil && playerAgrees(denial.Missing) {
//		if err = grants.Grant(denial.Missing...); err == nil {
//			pkg, err = host.LoadFolder("mods/banker")
//		}
//	}
//
// If the API has a capability or a tier and the host has no [Policy], every load fails.
//
// # Permissions
//
// A world's import line can ask more for one of pfx's interfaces, but never less. A mod that
// only takes types from a gated interface needs nothing. Refusals come before anything is compiled.
//
// A mod declares at most 64 permissions. A parameter is *, or lower-case ASCII letters, digits
// and any of . - _ : [ ]. An optional permission that the game does not have is never held,
// and is no error.
//
// A grant and the manifest must spell a permission in the same way. So a grant that is not
// declared counts for nothing, even net.http:*, and an update that asks for more gets no more
// until the player agrees. A mod that is embedded in the game has grants by fingerprint only,
// so use [Config.Approve] for those.
//
// A set's SyncKey covers what each mod holds at that moment, so lockstep peers must grant and
// revoke on the same tick. A recording has what each gated import answered, refusals included,
// and replays without the grants.
//
// # The file of grants
//
// Each change takes a lock on a file beside it, reads it again and replaces it atomically, so
// processes lose none of each other's changes. A file that is damaged, has a key that pfx does
// not know or is of a later version grants nothing, and is not written to. A change that
// would take it past 16 MiB fails. docs/reference/formats.md has its contents.
package sandbox
