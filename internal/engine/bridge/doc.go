// Package bridge runs WebAssembly modules on the engine that is running Go itself: a
// browser's, or Node's. It works only on js/wasm, and knows nothing of metering.
//
// # Crossing
//
// Values pass through Go's memory, since JavaScript would box an i64 and change a NaN. Small
// generated modules do that (glue_js.go), and find each other through one table:
//
//	Go ─ JavaScript ─ enter ─ caller ─ the module ─ importer ─ serve, in Go
//
// Only JavaScript can catch a trap, so every call has one frame of it. That is pfx.js if the
// page has it, and otherwise syscall/js. The way back is a go:wasmexport, and has none.
//
// # Goroutines
//
// All goroutines share the engine's one stack. Go can take its own frames off that and put
// them back, but not a module's. So an import returns only once the frames of later calls
// and callbacks have gone, and while it is blocked the page's event loop cannot run, as in
// a [syscall/js.FuncOf] callback (call_js.go).
//
// # Memory
//
// Go can address only its own, so a module's is copied by ranges (memory_js.go).
package bridge
