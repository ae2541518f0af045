package wasm

import "fmt"

// An Error is a fault at a place in a binary.
type Error struct {
	// Offset counts bytes from the start of the binary.
	Offset int
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%v (at byte %d)", e.Err, e.Offset) }

// Unwrap returns the fault itself, which may be a [FeatureError] or a
// [LimitError].
func (e *Error) Unwrap() error { return e.Err }

// A FeatureError reports the use of a feature that is off.
type FeatureError struct {
	// Feature is the usual name of the proposal, such as "threads".
	Feature string
}

func (e *FeatureError) Error() string {
	return fmt.Sprintf("uses the WebAssembly feature `%s`, which is turned off", e.Feature)
}

// A LimitError reports an input that is past a stated limit.
type LimitError struct {
	// What names the things counted, in the plural: "locals in a function".
	What string
	Max  uint64
	// Remedy, if there is one, tells the author what to do.
	Remedy string
}

func (e *LimitError) Error() string {
	message := fmt.Sprintf("too many %s: the limit is %d", e.What, e.Max)
	if e.Remedy != "" {
		message += "; " + e.Remedy
	}
	return message
}
