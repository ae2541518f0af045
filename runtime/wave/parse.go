package wave

import (
	"errors"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// An Error is a fault in WAVE text.
type Error struct {
	// Line and Column count from 1, and Column counts characters.
	Line, Column int
	// Text says what was wanted. It is safe to print.
	Text string
}

func (e *Error) Error() string { return (*literal.Error)(e).Error() }

// public returns the parser's error as an [*Error].
func public(err error) error {
	e, _ := errors.AsType[*literal.Error](err)
	return (*Error)(e)
}

// Parse reads a value of type t. A record may leave out a field that is an option or
// has a [schema.Field.Default]. Its error is an [*Error].
func Parse(t *schema.Type, src string) (abi.Value, error) {
	v, err := literal.Parse(t, src)
	if err != nil {
		return abi.Value{}, public(err)
	}
	return abi.Value(canon.ValueOf(v)), nil
}
