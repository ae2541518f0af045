package backtrace

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasi"
)

// fatalPrefixes start what a language prints just before it gives up.
var fatalPrefixes = []string{
	"panic: ", "fatal error: ", // Go
	"panicked at ", "memory allocation of ", // Rust
	"Assertion failed: ", // C
}

// Message returns the part of a guest's last words that says why it stopped, and
// not whatever else it had printed during its life.
func Message(last wasi.LastWords) string {
	text := "\n" + strings.TrimRight(last.Stderr, "\n")
	// The report usually starts a line, but may follow one that was left unfinished.
	for _, before := range []string{"\n", ""} {
		start := -1
		for _, prefix := range fatalPrefixes {
			start = max(start, strings.LastIndex(text, before+prefix))
		}
		if start >= 0 {
			return text[start+len(before):]
		}
	}
	if !last.Exited {
		return ""
	}
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.TrimPrefix(fmt.Sprintf("%s\nexit status %d", line, last.Status), "\n")
}
