package literal

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A parser is led by the type that it reads, so it nests no deeper than that.
type parser struct {
	scanner
	size uint64 // of the strings and lists so far
	// room is nil unless the text is a default. It counts down what more may be read for that.
	room *int
}

// maxDefault bounds the text of a default, with those of the fields that it leaves out.
const maxDefault = 4 << 10

// parse calls read, which must use up src.
func parse(src string, read func(*parser)) (err error) {
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *Error:
			err = e
		default:
			panic(e)
		}
	}()
	(&parser{scanner: scanner{src: src}}).readAll(read)
	return nil
}

func (p *parser) readAll(read func(*parser)) {
	p.advance(0)
	if read(p); p.rest() != "" {
		p.want("the end")
	}
}

// grow counts bytes of string or list, of which a short text may ask for many.
func (p *parser) grow(bytes uint64) {
	if p.size += bytes; p.size >= layout.MaxSize {
		p.failAt(p.pos, "the value would take %d MiB or more", layout.MaxSize>>20)
	}
}

func (p *parser) value(t *schema.Type) Value {
	switch t.Kind() {
	case schema.KindBool:
		word := p.word()
		n := slices.Index([]string{"false", "true"}, word)
		if n < 0 {
			p.want("`true` or `false`")
		}
		p.advance(len(word))
		return Value{Type: t, Core: uint64(n)}
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return p.signed(t)
	case schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64:
		return p.unsigned(t)
	case schema.KindF32, schema.KindF64:
		return p.float(t)
	case schema.KindChar:
		return p.char()
	case schema.KindString:
		s := p.string()
		p.grow(uint64(len(s)))
		return Value{Type: t, Text: s}
	case schema.KindList:
		return p.list(t)
	case schema.KindTuple:
		return p.tuple(t)
	case schema.KindRecord:
		return p.record(t)
	case schema.KindFlags:
		return p.flags(t)
	case schema.KindOwn, schema.KindBorrow:
		p.failAt(p.pos, "expected a `%s`, but %v", t, ErrResource)
	}
	return p.oneOf(t)
}

// number is JSON's form, which is narrower than strconv's.
var number = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func (p *parser) signed(t *schema.Type) Value {
	word := p.word()
	n, err := strconv.ParseInt(word, 10, bitsOf(t))
	if err != nil || !number.MatchString(word) {
		most := int64(math.MaxInt64) >> (64 - bitsOf(t))
		p.want("an %s, from %d to %d", t, -most-1, most)
	}
	p.advance(len(word))
	return Value{Type: t, Core: uint64(n), Text: word}
}

func (p *parser) unsigned(t *schema.Type) Value {
	word := p.word()
	n, err := strconv.ParseUint(word, 10, bitsOf(t))
	if err != nil || !number.MatchString(word) {
		p.want("a %s, from 0 to %d", t, uint64(math.MaxUint64)>>(64-bitsOf(t)))
	}
	p.advance(len(word))
	return Value{Type: t, Core: n, Text: word}
}

func (p *parser) float(t *schema.Type) Value {
	word := p.word()
	if word != "nan" && word != "inf" && word != "-inf" && !number.MatchString(word) {
		p.want("an %s, such as `0.5`, `-1e9`, `inf` or `nan`", t)
	}
	f, _ := strconv.ParseFloat(word, bitsOf(t)) // one that is too large rounds to infinity
	p.advance(len(word))
	if t.Kind() == schema.KindF32 {
		return Value{Type: t, Core: uint64(math.Float32bits(float32(f))), Text: word}
	}
	return Value{Type: t, Core: math.Float64bits(f), Text: word}
}

func (p *parser) char() Value {
	start := p.pos
	if !p.at("'") {
		p.want("a char in single quotes")
	}
	s := p.quoted()
	if n := utf8.RuneCountInString(s); n != 1 {
		p.failAt(start, "expected one character in a char, but found %d", n)
	}
	r, _ := utf8.DecodeRuneInString(s)
	return Value{Type: schema.Char, Core: uint64(r)}
}

func (p *parser) string() string {
	switch {
	case p.at(tripleQuote):
		return p.multiline()
	case !p.at(`"`):
		p.want("a string in double quotes")
	}
	return p.quoted()
}

func (p *parser) open(bracket string, t *schema.Type) {
	if !p.accept(bracket) {
		p.want("`%s` to start a `%s`", bracket, t)
	}
}

func (p *parser) list(t *schema.Type) Value {
	var items []Value
	p.open("[", t)
	p.sequence("]", func() {
		p.grow(uint64(layout.Of(t.Elem()).Size()))
		items = append(items, p.value(t.Elem()))
	})
	return Value{Type: t, Items: items}
}

func (p *parser) tuple(t *schema.Type) Value {
	p.open("(", t)
	items, end := p.inOrder(t.Fields(), t.String)
	if len(items) < len(t.Fields()) {
		p.failAt(end, "expected %d values in a `%s`, but found %d", len(t.Fields()), t, len(items))
	}
	return Value{Type: t, Items: items}
}

// inOrder reads at most one value for each field, up to a closing parenthesis,
// and returns where that is.
func (p *parser) inOrder(fields []schema.Field, whose func() string) (values []Value, end int) {
	end = p.sequence(")", func() {
		if len(values) == len(fields) {
			p.want("`)`, as `%s` takes no more", whose())
		}
		values = append(values, p.value(fields[len(values)].Type))
	})
	return values, end
}

func (p *parser) record(t *schema.Type) Value {
	values := make([]Value, len(t.Fields()))
	p.open("{", t)
	empty := p.accept(":")
	if empty && !p.at("}") {
		p.want("`}`")
	}
	if !empty && p.at("}") {
		p.want("a field of `%s`, or `{:}` for a record with all of them left out", t)
	}
	end := p.sequence("}", func() {
		n := p.label(t, "field", func(n int) bool { return values[n].Type != nil })
		if !p.accept(":") {
			p.want("`:`")
		}
		values[n] = p.value(t.Fields()[n].Type)
	})
	p.fillOmitted(values, t.Fields(), end, "field")
	return Value{Type: t, Items: values}
}

// fillOmitted gives each field that has no value its default, or else none if it is an
// option. Nothing else may lack one.
func (p *parser) fillOmitted(values []Value, fields []schema.Field, pos int, noun string) {
	for i, f := range fields {
		switch {
		case values[i].Type != nil:
		case f.Default != "":
			values[i] = p.defaultOf(f)
		case f.Type.Kind() == schema.KindOption:
			values[i] = Value{Type: f.Type}
		default:
			p.failAt(pos, "expected the %s `%s: %s`", noun, f.Name, f.Type)
		}
	}
}

func (p *parser) defaultOf(f schema.Field) (v Value) {
	inner := &parser{scanner: scanner{src: f.Default}, size: p.size, room: cmp.Or(p.room, new(maxDefault))}
	if *inner.room -= len(f.Default); *inner.room < 0 {
		p.failAt(p.pos, "a default may take at most %d KiB to write out", maxDefault>>10)
	}
	inner.readAll(func(p *parser) { v = p.value(f.Type) })
	p.size = inner.size
	return v
}

func (p *parser) flags(t *schema.Type) Value {
	var set uint64
	p.open("{", t)
	p.sequence("}", func() {
		n := p.label(t, "flag", func(n int) bool { return set>>n&1 != 0 })
		set |= 1 << n
	})
	return Value{Type: t, Core: set}
}

// label reads the name of a field or flag of t that has not been given yet, and
// returns its number.
func (p *parser) label(t *schema.Type, noun string, given func(n int) bool) int {
	word := p.word()
	n := indexOf(t, strings.TrimPrefix(word, "%"))
	switch {
	case n < 0:
		p.want("a %s of `%s` (%s)", noun, t, Choices(len(t.Fields()), func(n int) string { return t.Fields()[n].Name }))
	case given(n):
		p.failAt(p.pos, "the %s %s is given twice", noun, text.Quote(word))
	}
	p.advance(len(word))
	return n
}

// oneOf reads a variant, enum, option or result.
func (p *parser) oneOf(t *schema.Type) Value {
	word := p.word()
	n := indexOf(t, strings.TrimPrefix(word, "%"))
	if n < 0 || isKeyword(word) != isWrapper(t) {
		if n, payload := flatCase(t); payload != nil {
			return Value{Type: t, Core: uint64(n), Items: []Value{p.value(payload)}}
		}
		p.want("a case of `%s` (%s)", t, Choices(len(t.Fields()), func(n int) string { return CaseName(t, n) }))
	}
	p.advance(len(word))
	var payload []Value
	switch c := t.Fields()[n]; {
	case c.Type == nil && p.at("("):
		p.failAt(p.pos, "the case %s has no payload", text.Quote(word))
	case c.Type == nil:
	case !p.accept("("):
		p.want("a `%s` in parentheses after %s", c.Type, text.Quote(word))
	default:
		if payload = []Value{p.value(c.Type)}; !p.accept(")") {
			p.want("`)`")
		}
	}
	return Value{Type: t, Core: uint64(n), Items: payload}
}

// flatCase returns the case of t that may be written as its payload alone, and
// the payload's type, or nil.
func flatCase(t *schema.Type) (n int, payload *schema.Type) {
	if t.Kind() == schema.KindOption {
		n = 1
	}
	if payload = t.Fields()[n].Type; !isWrapper(t) || payload == nil || isWrapper(payload) {
		return 0, nil
	}
	return n, payload
}

func indexOf(t *schema.Type, name string) int {
	return slices.IndexFunc(t.Fields(), func(f schema.Field) bool { return f.Name == name })
}

// Choices lists the first few of n names.
func Choices(n int, name func(int) string) string {
	const most = 12
	names := make([]string, min(n, most), most+1)
	for i := range names {
		names[i] = text.Quote(name(i))
	}
	if n > most {
		names = append(names, strconv.Itoa(n-most)+" more")
	}
	return strings.Join(names, ", ")
}

func bitsOf(number *schema.Type) int { return 8 * int(layout.Of(number).Size()) }

// CaseName returns case n of t as it is written.
func CaseName(t *schema.Type, n int) string {
	name := t.Fields()[n].Name
	if !isWrapper(t) && isKeyword(name) {
		return "%" + name
	}
	return name
}

// isWrapper reports whether t is an option or a result, whose cases are keywords.
func isWrapper(t *schema.Type) bool {
	return t.Kind() == schema.KindOption || t.Kind() == schema.KindResult
}

func isKeyword(word string) bool {
	switch word {
	case "true", "false", "inf", "nan", "some", "none", "ok", "err":
		return true
	}
	return false
}
