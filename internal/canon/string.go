package canon

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/component"
)

// utf16Tag marks the length of a latin1+utf16 string that is in UTF-16.
const utf16Tag = 1 << 31

// An encodedText is a string on its way across. How it was encoded decides how much
// the receiver is asked to allocate, which the receiver can observe.
type encodedText struct {
	text  string // UTF-8; may alias the sender's memory
	from  component.Encoding
	wide  bool   // whether the sender had it in UTF-16
	units uint32 // its length in the sender's code units
}

// LiftString returns a copy of the string at s.
func (c *Call) LiftString(s Span) string {
	p := c.liftText(s)
	if p.from == component.UTF8 {
		return strings.Clone(p.text)
	}
	return p.text
}

// LowerString copies text into the mod. A Go string may hold any bytes and a
// mod's may not, so each run that is not UTF-8 becomes U+FFFD.
func (c *Call) LowerString(text string) Span {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	return c.lowerText(encodedText{text: text, units: uint32(len(text))})
}

func (c *Call) encoding() component.Encoding {
	if c.in == nil {
		return component.UTF8
	}
	return c.fn.Encoding
}

func (c *Call) liftText(s Span) encodedText {
	p := encodedText{from: c.encoding(), units: s.Len}
	valid := true
	switch {
	case p.from == component.UTF8:
		b := c.takeText(s.Addr, uint64(s.Len), 1)
		p.text, valid = unsafe.String(unsafe.SliceData(b), len(b)), utf8.Valid(b)
	case p.from == component.Latin1UTF16 && s.Len&utf16Tag == 0:
		p.text = decodeLatin1(c.takeText(s.Addr, uint64(s.Len), 2))
	default:
		if p.wide = true; p.from == component.Latin1UTF16 {
			p.units &^= utf16Tag
		}
		p.text, valid = decodeUTF16(c.takeText(s.Addr, 2*uint64(p.units), 2))
	}
	switch {
	case !valid && p.wide:
		c.fail(Violation("a string is invalid UTF-16"))
	case !valid:
		c.fail(Violation("a string is invalid UTF-8"))
	}
	if c.err != nil {
		return encodedText{}
	}
	return p
}

// lowerText asks realloc for the sizes that the canonical ABI prescribes: a
// guess from the sender's length, the worst case if that was too small, and
// then the exact size.
func (c *Call) lowerText(p encodedText) Span {
	if !c.give(uint64(len(p.text))) {
		return Span{}
	}
	to := c.encoding()
	if to == component.UTF8 {
		b := unsafe.Slice(unsafe.StringData(p.text), len(p.text))
		addr := uint32(0)
		switch {
		case len(b) == int(p.units) || c.in == nil:
			addr = c.place(b, 1)
		case p.wide:
			addr = c.place(b, 1, p.units, 3*p.units)
		default:
			addr = c.place(b, 1, p.units, 2*p.units)
		}
		return Span{addr, uint32(len(b))}
	}

	guess, tag := 2*p.units, uint32(0)
	if to == component.Latin1UTF16 {
		if !p.wide || p.from != component.Latin1UTF16 {
			guess = p.units
		}
		if b, ok := encodeLatin1(p.text); ok {
			return Span{c.place(b, 2, guess), uint32(len(b))}
		}
		tag = utf16Tag
	}
	b := encodeUTF16(p.text)
	return Span{c.place(b, 2, guess, 2*p.units), uint32(len(b)/2) | tag}
}

// place copies b into an allocation that passes through the given sizes on its
// way to b's own.
func (c *Call) place(b []byte, align uint32, sizes ...uint32) (addr uint32) {
	var size uint32
	for i := range len(sizes) + 1 {
		next := uint32(len(b))
		if i < len(sizes) {
			next = sizes[i]
		}
		if i == 0 || next != size {
			addr, size = c.realloc(addr, size, align, next), next
		}
	}
	if c.err == nil {
		c.write(addr, b)
	}
	return addr
}

func decodeLatin1(b []byte) string {
	var s strings.Builder
	s.Grow(len(b))
	for _, r := range b {
		s.WriteRune(rune(r))
	}
	return s.String()
}

func encodeLatin1(text string) (b []byte, ok bool) {
	b = make([]byte, 0, len(text))
	for _, r := range text {
		if r > 0xff {
			return nil, false
		}
		b = append(b, byte(r))
	}
	return b, true
}

// decodeUTF16 refuses a lone surrogate, which the libraries would replace.
func decodeUTF16(b []byte) (text string, ok bool) {
	var s strings.Builder
	s.Grow(len(b) / 2)
	for ; len(b) > 0; b = b[2:] {
		r := rune(binary.LittleEndian.Uint16(b))
		if utf16.IsSurrogate(r) {
			if b = b[2:]; len(b) == 0 {
				return "", false
			}
			if r = utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(b))); r == utf8.RuneError {
				return "", false
			}
		}
		s.WriteRune(r)
	}
	return s.String(), true
}

func encodeUTF16(text string) []byte {
	b := make([]byte, 0, 2*len(text))
	var pair [2]uint16
	for _, r := range text {
		for _, unit := range utf16.AppendRune(pair[:0], r) {
			b = binary.LittleEndian.AppendUint16(b, unit)
		}
	}
	return b
}
