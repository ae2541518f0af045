package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// Leaving is what [Trace] is given in place of a function, as one ends.
const Leaving = -1

var traceService = Service{Kind: Trace, Type: wasm.FuncType{Params: i64s(2)}}

// traceEntry reports that the function has begun, before it pays for that.
func (e *emitter) traceEntry() { e.trace(int64(e.unit.index)<<32 | int64(e.index)) }

// trace calls the service, under [Options.Trace]. Nothing may be pending, but for the entry.
func (e *emitter) trace(what int64) {
	if e.group.Trace {
		e.I64Const(what).LocalGet(e.fuel).Call(e.group.service(traceService))
	}
}
