package wit

import (
	"fmt"
	"strings"
)

// An Error is a mistake in WIT text, or a use of something that pfx turns off.
type Error struct {
	Pos Pos
	Msg string
	// Feature names what is turned off, if that is the cause: "async", "stream",
	// "future", "error-context", "map", "fixed-length lists", "implements",
	// "external-id" or "more than 32 flags".
	Feature string

	cause error
}

// errorf returns an error that points at pos.
func errorf(pos Pos, format string, args ...any) *Error {
	const longest = 2000 // a token can be as long as its file
	return &Error{Pos: pos, Msg: harmless(clip(fmt.Sprintf(format, args...), longest))}
}

// Error returns "file:line:column: message", followed by the line itself and a
// caret. It is safe to print on a terminal whatever the file holds.
func (e *Error) Error() string {
	if e.Pos.src == nil {
		return e.Msg
	}
	return fmt.Sprintf("%s: %s\n%s", e.Pos, e.Msg, e.Pos.excerpt())
}

// Unwrap returns the reason that a file could not be read, if that is the error.
func (e *Error) Unwrap() error { return e.cause }

// fail abandons the work in hand. Every exported function that can reach it
// defers catch.
func fail(pos Pos, format string, args ...any) { panic(errorf(pos, format, args...)) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// oneOf returns "`a`, `b` or `c`".
func oneOf(names []string) string {
	const most = 20
	n := len(names) - 1
	switch {
	case n > most:
		return fmt.Sprintf("`%s` or one of %d more", strings.Join(names[:most], "`, `"), len(names)-most)
	case n > 0:
		return fmt.Sprintf("`%s` or `%s`", strings.Join(names[:n], "`, `"), names[n])
	}
	return "`" + names[0] + "`"
}
