// Package escape holds pfx to its promise that no mod can harm the game.
//
// Its gate is a table of hostile mods, each with the refusal or the cause that
// it must get. Each runs in a child process, beside a healthy mod, under caps on
// CPU time and memory. To add one, add a row to the table of its kind.
//
// The other tests here are those that need the whole stack: deadlines, leaks
// and races.
package escape

//go:generate go tool pfxgen host --world siege --out ../internal/siege wit
