// Package defaults gives the values that stand in for what a mod, made for an older
// version of an API, does not know of.
package defaults

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// maxBytes bounds a default, which may come from a mod or a recording.
const maxBytes = 64 << 10

// ErrNone is the error for a field that has no default.
var ErrNone = errors.New("it has no default")

// Of returns the value of a field or parameter that a mod does not give: its @default,
// or else none for an option and nothing for a list.
func Of(f schema.Field) (canon.Value, error) {
	switch {
	case !functype.HasDefault(f):
		return canon.Value{}, ErrNone
	case f.Default == "":
		return canon.NewValue(f.Type), nil
	}
	// Package wave limits the text that it reads for a field which is left out.
	record, err := wave.Parse(schema.Record("", f), "{:}")
	if e, ok := errors.AsType[*wave.Error](err); ok {
		return canon.Value{}, errors.New(e.Text) // its position is in no text that anyone wrote
	}
	if v := canon.Value(record); v.Size() <= maxBytes {
		return v.Index(0), nil
	}
	return canon.Value{}, fmt.Errorf("the value takes more than %d KiB", maxBytes>>10)
}
