package bridge

import (
	"regexp"
	"strconv"
	"strings"
)

// Engines agree on little in a stack trace but a function's name. So each is named for its
// module and its number:
//
//	V8              at pfx:g0:7 (wasm://wasm/5c0d1f2a:wasm-function[9]:0x1f3)
//	SpiderMonkey    pfx:g0:7@http://localhost/ line 1 > WebAssembly.Module:wasm-function[9]:0x1f3
//	JavaScriptCore  pfx:g0:7@[wasm code]
const (
	namePrefix = "pfx:"
	enterName  = namePrefix + "enter"
)

var frameLine = regexp.MustCompile(namePrefix + `([^:\s]+):(\d+)(?:.*wasm-function\[\d+\]:0x([0-9a-f]+))?`)

// A Frame is a place in a module.
type Frame struct {
	Module string
	// Func counts the functions that the module defines. Offset counts bytes from its start,
	// and is 0 if the engine does not say.
	Func, Offset uint32
}

// Frames returns those of the innermost call from Go, in the stack of an error.
func Frames(stack string) (frames []Frame) {
	stack, _, _ = strings.Cut(stack, enterName)
	for _, m := range frameLine.FindAllStringSubmatch(stack, -1) {
		function, _ := strconv.ParseUint(m[2], 10, 32)
		offset, _ := strconv.ParseUint(m[3], 16, 32)
		frames = append(frames, Frame{m[1], uint32(function), uint32(offset)})
	}
	return frames
}
