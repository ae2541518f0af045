// Runs a Go program under Node. Its arguments are wasm_exec.js, pfx.js or "", the program, and the program's own.
"use strict";

const [wasmExec, pfxScript, wasm, ...args] = process.argv.slice(1);
globalThis.fs = require("node:fs");
globalThis.path = require("node:path");
require(wasmExec);

const go = new Go();
if (pfxScript) {
  require(pfxScript);
  pfx(go);
}
go.argv = [wasm, ...args];
go.env = { ...process.env };
go.exit = process.exit;
process.exitCode = 1; // if Node runs out of work first, the program has deadlocked
WebAssembly.instantiate(fs.readFileSync(wasm), go.importObject).then(({ instance }) => go.run(instance));
