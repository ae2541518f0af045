// Package wave reads and prints values in WAVE, the WebAssembly Value Encoding:
// the text form of WIT's types that `wasmtime run --invoke` and `pfxgen run` use.
//
//	true  -9  6.02e23  nan  'x'  "text"  [1, 2]  ("a", 1)  {x: 1, y: 2}
//	north  days(30)  some(1)  none  ok  err("why")  {read, write}
//
// Together with [github.com/pfx-mod/pfx/runtime.Mod.Call] it makes a console
// for a game's mods. WAVE has no form for a resource.
//
// # Other ways to write a value
//
// The parser also takes:
//
//   - any JSON number for a float, as well as inf and -inf;
//   - a string of several lines, between lines of three double quotes;
//   - a record's fields, and flags, in any order;
//   - 1 for some(1) or ok(1), unless the payload is itself an option or a result;
//   - % before any label. A case needs it if it is a keyword: true, false, inf, nan, some,
//     none, ok or err;
//   - space and // comments between any two tokens, and a comma at the end of any sequence.
//
// A record with all its fields left out is {:}. A field that the record does not have is
// refused. wasmtime ignores one, which hides a misspelt optional field.
//
// [Format] leaves out a field that is none, unless it has a default. It gives a float the fewest
// digits that read back the same, and no exponent.
package wave
