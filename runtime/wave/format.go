package wave

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Format returns v as one line of WAVE, which is safe to print: whatever a
// terminal would obey or hide is escaped. The zero Value, which a function with
// no result returns, is "()". A handle is its type in angle brackets, which
// [Parse] does not read.
func Format(v abi.Value) string { return string(appendValue(nil, v)) }

// appendValue appends what [Format] returns to b.
func appendValue(b []byte, v abi.Value) []byte {
	t := v.Type()
	if t == nil {
		return append(b, "()"...)
	}
	switch t.Kind() {
	case schema.KindBool:
		return strconv.AppendBool(b, v.Bool())
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return strconv.AppendInt(b, v.Int(), 10)
	case schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64:
		return strconv.AppendUint(b, v.Uint(), 10)
	case schema.KindF32, schema.KindF64:
		return appendFloat(b, v.Float(), bitsOf(t))
	case schema.KindChar:
		return appendQuoted(b, '\'', string(v.Char()))
	case schema.KindString:
		return appendQuoted(b, '"', v.Text())
	case schema.KindList:
		return append(appendItems(append(b, '['), v), ']')
	case schema.KindTuple:
		return append(appendItems(append(b, '('), v), ')')
	case schema.KindRecord:
		return append(appendFields(append(b, '{'), v), '}')
	case schema.KindFlags:
		return append(appendFlags(append(b, '{'), v), '}')
	case schema.KindOwn, schema.KindBorrow:
		return append(b, "<"+t.Resource().Name+">"...)
	}
	return appendCase(b, v)
}

func bitsOf(number *schema.Type) int { return 8 * int(layout.Of(number).Size()) }

// appendFloat writes what Rust does, since other tools that print WAVE are in
// Rust: the fewest digits that read back the same, and never an exponent.
func appendFloat(b []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, "nan"...)
	case math.IsInf(f, 1):
		return append(b, "inf"...)
	case math.IsInf(f, -1):
		return append(b, "-inf"...)
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, 'f', -1, bits)
	// Of two such numbers that are equally near, Go takes the even one and Rust
	// the larger. That happens when f has just one more digit, so that it is an
	// odd multiple of a power of two, and ends in 25 or 75.
	_, fraction, _ := bytes.Cut(b[start:], []byte("."))
	if n := len(fraction); n > 0 && fraction[n-1] == '2' && math.Mod(math.Ldexp(math.Abs(f), n+1), 2) == 1 {
		fraction[n-1] = '3'
	}
	return b
}

func appendQuoted(b []byte, quote byte, s string) []byte {
	b = append(b, quote)
	for _, r := range s {
		switch i := strings.IndexRune(literal.Escaped, r); {
		case i >= 0:
			b = append(b, '\\', literal.EscapeLetters[i])
		case !unicode.IsPrint(r) || combines(r):
			b = append(strconv.AppendInt(append(b, `\u{`...), int64(r), 16), '}')
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, quote)
}

// combines reports whether r would be drawn as part of the character before it.
func combines(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Mn, unicode.Me, unicode.Other_Grapheme_Extend)
}

// separate appends a comma, unless the sequence that began at start is empty.
func separate(b []byte, start int) []byte {
	if len(b) > start {
		return append(b, ", "...)
	}
	return b
}

func appendItems(b []byte, v abi.Value) []byte {
	start := len(b)
	for i := range v.Len() {
		b = appendValue(separate(b, start), v.Index(i))
	}
	return b
}

func appendFields(b []byte, v abi.Value) []byte {
	start := len(b)
	for i, f := range v.Type().Fields() {
		if field := v.Index(i); !isNone(field) || f.Default != "" {
			b = append(separate(b, start), f.Name...)
			b = appendValue(append(b, ": "...), field)
		}
	}
	if len(b) == start {
		return append(b, ':') // {} is a set of flags
	}
	return b
}

func isNone(v abi.Value) bool {
	if v.Type().Kind() != schema.KindOption {
		return false
	}
	n, _ := v.Case()
	return n == 0
}

func appendFlags(b []byte, v abi.Value) []byte {
	start, set := len(b), v.Uint()
	for i, f := range v.Type().Fields() {
		if set>>i&1 != 0 {
			b = append(separate(b, start), f.Name...)
		}
	}
	return b
}

func appendCase(b []byte, v abi.Value) []byte {
	n, payload := v.Case()
	b = append(b, literal.CaseName(v.Type(), n)...)
	if payload.Type() == nil {
		return b
	}
	return append(appendValue(append(b, '('), payload), ')')
}
