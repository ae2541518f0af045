package bridge

import (
	"slices"
	"testing"
)

func TestFrames(t *testing.T) {
	placed, unplaced := []Frame{{"g1", 7, 0x1f3}, {"g0", 2, 0x9a}}, []Frame{{"g1", 7, 0}, {"g0", 2, 0}}
	for engine, test := range map[string]struct {
		stack string
		want  []Frame
	}{
		"V8": {`RuntimeError: unreachable
    at wasm://wasm/77c1a0de:wasm-function[4]:0xb2
    at pfx:g1:7 (wasm://wasm/5c0d1f2a:wasm-function[9]:0x1f3)
    at pfx:g0:2 (wasm://wasm/2c17666a:wasm-function[3]:0x9a)
    at pfx:enter (wasm://wasm/0002ec86:wasm-function[1]:0xa5)
    at pfx:g0:5 (wasm://wasm/2c17666a:wasm-function[6]:0x148)`, placed},
		"SpiderMonkey": {`pfx:g1:7@http://localhost/wasm_exec.js line 446 > WebAssembly.Module:wasm-function[9]:0x1f3
pfx:g0:2@http://localhost/wasm_exec.js line 446 > WebAssembly.Module:wasm-function[3]:0x9a
pfx:enter@http://localhost/wasm_exec.js line 446 > WebAssembly.Module:wasm-function[1]:0xa5`, placed},
		"JavaScriptCore":        {"pfx:g1:7@[wasm code]\npfx:g0:2@[wasm code]\npfx:enter@[wasm code]", unplaced},
		"an old JavaScriptCore": {"<?>.wasm-function[pfx:g1:7]@[wasm code]\n<?>.wasm-function[pfx:g0:2]@[wasm code]", unplaced},
		"no stack":              {"<undefined>", nil},
	} {
		if got := Frames(test.stack); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v", engine, got)
		}
	}
}
