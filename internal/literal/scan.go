package literal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/text"
)

// An Error is a fault in WAVE text.
type Error struct {
	// Line and Column count from 1, and Column counts characters.
	Line, Column int
	// Text says what was wanted. It is safe to print.
	Text string
}

func (e *Error) Error() string {
	if e.Line > 1 {
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Text)
	}
	return fmt.Sprintf("column %d: %s", e.Column, e.Text)
}

// A scanner reads tokens. At a fault it panics with an [*Error].
type scanner struct {
	src string
	pos int // of the next token
}

func (s *scanner) failAt(pos int, format string, args ...any) {
	before := s.src[:pos]
	panic(&Error{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Text:   text.Safe(fmt.Sprintf(format, args...)),
	})
}

// want fails at the next token, which is not the thing described.
func (s *scanner) want(format string, args ...any) {
	found := "the end"
	if word := s.word(); word != "" {
		found = text.Quote(word)
	} else if _, size := utf8.DecodeRuneInString(s.rest()); size > 0 {
		found = text.Quote(s.rest()[:size])
	}
	s.failAt(s.pos, "expected %s, but found %s", fmt.Sprintf(format, args...), found)
}

func (s *scanner) rest() string { return s.src[s.pos:] }

// advance passes n bytes, and then any space and comments.
func (s *scanner) advance(n int) {
	rest := s.rest()[n:]
	for {
		if rest = strings.TrimLeft(rest, " \t\r\n"); !strings.HasPrefix(rest, "//") {
			break
		}
		_, rest, _ = strings.Cut(rest, "\n")
	}
	s.pos = len(s.src) - len(rest)
}

func (s *scanner) at(token string) bool { return strings.HasPrefix(s.rest(), token) }

func (s *scanner) accept(token string) bool {
	ok := s.at(token)
	if ok {
		s.advance(len(token))
	}
	return ok
}

// word returns the next token if it could be a label, a keyword or a number.
func (s *scanner) word() string {
	return s.upTo(func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("%-+._", r)
	})
}

func (s *scanner) upTo(ends func(rune) bool) string {
	if n := strings.IndexFunc(s.rest(), ends); n >= 0 {
		return s.rest()[:n]
	}
	return s.rest()
}

// sequence calls item for each thing before the closing bracket, and returns
// where that is.
func (s *scanner) sequence(closing string, item func()) int {
	for !s.at(closing) {
		if item(); !s.accept(",") && !s.at(closing) {
			s.want("`,` or `%s`", closing)
		}
	}
	end := s.pos
	s.advance(len(closing))
	return end
}

// quoted reads the char or string that the next byte opens.
func (s *scanner) quoted() string {
	quote := s.src[s.pos]
	for end := s.pos + 1; end < len(s.src) && s.src[end] != '\n'; end++ {
		switch s.src[end] {
		case '\\':
			end++
		case quote:
			contents := s.unescape(nil, s.pos+1, end)
			s.advance(end + 1 - s.pos)
			return string(contents)
		}
	}
	s.failAt(s.pos, "expected a closing %c on this line", quote)
	return ""
}

const tripleQuote = `"""`

// multiline reads a string in triple quotes.
func (s *scanner) multiline() string {
	start := s.pos + len(tripleQuote)
	body, _, closed := strings.Cut(s.src[start:], tripleQuote)
	first, last := strings.IndexByte(body, '\n')+1, strings.LastIndexByte(body, '\n')+1
	indent := body[last:]
	switch {
	case !closed:
		s.failAt(s.pos, "expected a closing %s", tripleQuote)
	case body[:first] != "\n" && body[:first] != "\r\n":
		s.failAt(start, "expected a line break after the opening %s", tripleQuote)
	case strings.Trim(indent, " ") != "":
		s.failAt(start+len(body), "expected only spaces before the closing %s on its line", tripleQuote)
	}
	var contents []byte
	pos := start + first
	for line := range strings.Lines(body[first:last]) {
		if !strings.HasPrefix(line, indent) {
			s.failAt(pos, "expected each line to be indented as far as the closing %s", tripleQuote)
		}
		end := pos + len(strings.TrimSuffix(line[:len(line)-1], "\r"))
		contents = append(s.unescape(contents, pos+len(indent), end), '\n')
		pos += len(line)
	}
	s.advance(len(body) + 2*len(tripleQuote))
	return strings.TrimSuffix(string(contents), "\n")
}

// unescape appends to b what the source between two positions stands for.
func (s *scanner) unescape(b []byte, pos, end int) []byte {
	for pos < end {
		r, size := utf8.DecodeRuneInString(s.src[pos:end])
		switch {
		case r == '\\':
			r, size = s.escape(pos, end)
		case r == utf8.RuneError && size == 1:
			s.failAt(pos, "expected UTF-8, but found the byte %#x", s.src[pos])
		}
		b = utf8.AppendRune(b, r)
		pos += size
	}
	return b
}

func (s *scanner) escape(pos, end int) (r rune, size int) {
	rest := s.src[pos+1 : end]
	if i := strings.IndexAny(EscapeLetters, rest[:min(len(rest), 1)]); i >= 0 {
		return rune(Escaped[i]), 2
	}
	rest, ok := strings.CutPrefix(rest, "u{")
	if !ok {
		s.failAt(pos, `expected one of the escapes \\ \" \' \t \n \r \u{…}`)
	}
	digits, _, closed := strings.Cut(rest, "}")
	n, err := strconv.ParseUint(digits, 16, 24)
	if !closed || err != nil || len(digits) > 6 || !utf8.ValidRune(rune(n)) {
		s.failAt(pos, `expected a Unicode scalar in 1 to 6 hexadecimal digits, as in \u{1f44b}`)
	}
	return rune(n), len(`\u{}`) + len(digits)
}

// The characters that have an escape of two characters, and its letter for each.
const (
	Escaped       = "\\\"'\t\n\r"
	EscapeLetters = `\"'tnr`
)
