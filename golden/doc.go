// Package golden holds pfx to its promise of determinism: one scenario, whose
// every value, fuel count and stopping place must be those in
// testdata/determinism.txt on each platform and engine.
//
// PFX_MOD_BLESS=1 rewrites that file. A change to it changes what mods compute
// or cost, so it needs a new version of the rules in the runtime's SyncKey.
package golden

//go:generate go tool pfxgen host --world play --out internal/play wit
