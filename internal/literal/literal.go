// Package literal reads WAVE, the text form of values, into a tree. It links none of the
// engine, so that the WIT resolver can check a default. Package runtime/wave is its public face.
package literal

import (
	"errors"
	"fmt"
	"unicode"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A Value is what some text stands for. With only its Type set, it is that type's zero.
type Value struct {
	Type *schema.Type
	// Core is a scalar as a core value, or the number of a case.
	Core uint64
	// Text is a string, or a number as it was written.
	Text string
	// Items are those of a list, the fields of a record or tuple, or a case's payload.
	Items []Value
}

// ErrResource is for a type that has a handle in it.
var ErrResource = errors.New("WAVE has no way to write a resource")

// Parse reads a value of type t. Its error is an [*Error].
func Parse(t *schema.Type, src string) (v Value, err error) {
	err = parse(src, func(p *parser) { v = p.value(t) })
	return v, err
}

// ParseCall reads the arguments of a call to the function that find has for its name. Its
// error is an [*Error], even if it comes from find.
func ParseCall(src string, find func(name string) (*schema.Func, error)) (args []Value, err error) {
	err = parse(src, func(p *parser) {
		name := p.upTo(func(r rune) bool { return r == '(' || unicode.IsSpace(r) })
		if name == "" {
			p.want("the name of a function")
		}
		f, err := find(name)
		if err != nil {
			p.failAt(p.pos, "%v", err)
		}
		if p.advance(len(name)); !p.accept("(") {
			p.want("`(` and the arguments of `%s`", f)
		}
		given, end := p.inOrder(f.Params, f.String)
		args = make([]Value, len(f.Params))
		copy(args, given)
		p.fillOmitted(args, f.Params, end, "argument")
	})
	return args, err
}

// maxDefaultBytes bounds the value of a default, which may come from a mod or a recording.
const maxDefaultBytes = 64 << 10

// Default returns the value of a field's @default. Without one it is the zero of the field's
// type: none for an option, and nothing for a list.
func Default(f schema.Field) (Value, error) {
	v, size := Value{Type: f.Type}, uint64(0)
	if f.Default == "" {
		return v, nil
	}
	err := parse("", func(p *parser) {
		v = p.defaultOf(f)
		size = p.size + uint64(layout.Of(f.Type).Size())
	})
	if e, ok := errors.AsType[*Error](err); ok {
		return Value{}, errors.New(e.Text) // its position may be in another field's default
	}
	if size > maxDefaultBytes {
		return Value{}, fmt.Errorf("the value takes more than %d KiB", maxDefaultBytes>>10)
	}
	return v, nil
}
