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
// docs/capabilities.md is the guide.
package sandbox
