// Package wave reads and prints values in WAVE, the WebAssembly Value Encoding:
// the text form of WIT's types that `wasmtime run --invoke` and `pfxgen run` use.
//
//	true  -9  6.02e23  nan  'x'  "text"  [1, 2]  ("a", 1)  {x: 1, y: 2}
//	north  days(30)  some(1)  none  ok  err("why")  {read, write}
//
// Together with [github.com/pfx-mod/pfx/runtime.Mod.Call] it makes a console
// for a game's mods. WAVE has no form for a resource.
package wave
