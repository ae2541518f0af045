package compute

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// A Code is the kind of an [Error]. It is an error too, so that
// errors.Is(err, compute.ModuleNotScoped) works.
type Code string

// The codes.
const (
	ModuleNotScoped  Code = "module_not_scoped"  // the caller may not use the module
	WorldNotScoped   Code = "world_not_scoped"   // the caller may not use the world
	OpNotScoped      Code = "op_not_scoped"      // the caller may not compute
	SettleNotEnabled Code = "settle_not_enabled" // the host is read-only
	ModuleNotFound   Code = "module_not_found"   // its manifest or its .wasm is missing
	InvalidManifest  Code = "invalid_manifest"   // its manifest.json is wrong
	InvalidModule    Code = "invalid_module"     // its .wasm is not valid, or does not have the ABI
	InvalidInput     Code = "invalid_input"      // the input is wrong, or fails a schema
	ModuleFailed     Code = "module_failed"      // it returned -1, trapped or passed a limit
	InvalidOutput    Code = "invalid_output"     // its output is wrong, or fails a schema
	InvalidDelta     Code = "invalid_delta"      // its output cannot be applied
	InternalError    Code = "internal_error"     // its files are no pair, or the host has failed or closed
)

func (c Code) Error() string { return string(c) }

// An Error is any error from this package. Its message is safe to print.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Cause is why a module was stopped, for [ModuleFailed]. It is empty if the module
	// returned a sentinel.
	Cause runtime.Cause `json:"cause,omitempty"`

	err error
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Is reports whether target is the error's Code or its Cause.
func (e *Error) Is(target error) bool { return target == e.Code || e.Cause != "" && target == e.Cause }

// Unwrap returns what the message was made from.
func (e *Error) Unwrap() error { return e.err }

// maxMessage cuts short an error that repeats a module's text.
const maxMessage = 1000

func (c Code) errorf(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: c, Message: text.Safe(text.Cut(err.Error(), maxMessage)), err: err}
}
