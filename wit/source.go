package wit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A source is the text of one file.
type source struct {
	name  string // as messages show it
	text  string
	lines []int // the offset at which each starts
}

func newSource(name, text string) *source {
	s := &source{name: name, text: text, lines: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	return s
}

// checkCharacters refuses the characters that WIT forbids even in comments, because
// they can make a file look like something that it is not.
func (s *source) checkCharacters() {
	for i, r := range s.text {
		switch pos := (Pos{s, i}); {
		case r >= ' ' && r <= '~', r == '\n', r == '\r', r == '\t':
		case r == 0:
			fail(pos, "this file holds a zero byte, so it is UTF-16 or not text at all; save it as UTF-8")
		case r == utf8.RuneError && !strings.HasPrefix(s.text[i:], string(utf8.RuneError)):
			fail(pos, "byte 0x%02X is not valid UTF-8; save the file as UTF-8", s.text[i])
		case unicode.IsControl(r):
			fail(pos, "WIT does not allow the control character %U", r)
		case r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			fail(pos, "WIT does not allow %U, which changes the direction of text", r)
		case strings.ContainsRune("\u0149\u0673\u0f77\u0f79\u17a3\u17a4\u17b4\u17b5", r):
			fail(pos, "WIT does not allow %U, which Unicode discourages", r)
		}
	}
}

// A Pos is a place in a file. The zero Pos is nowhere.
type Pos struct {
	src    *source
	offset int
}

// Locate returns the file's name, and the line and column, which count from 1.
// Columns count characters. For the zero Pos, all three are zero.
func (p Pos) Locate() (file string, line, column int) {
	if p.src == nil {
		return "", 0, 0
	}
	line, _ = slices.BinarySearch(p.src.lines, p.offset+1)
	return p.src.name, line, 1 + utf8.RuneCountInString(p.src.text[p.src.lines[line-1]:p.offset])
}

// String returns "file:line:column".
func (p Pos) String() string {
	file, line, column := p.Locate()
	return fmt.Sprintf("%s:%d:%d", harmless(file), line, column)
}

// excerpt returns the line around p, and beneath it a caret that points at p.
func (p Pos) excerpt() string {
	const reach = 100 // characters on each side

	_, line, _ := p.Locate()
	before := []rune(p.src.text[p.src.lines[line-1]:p.offset])
	if len(before) > reach {
		before = append([]rune("…"), before[len(before)-reach:]...)
	}
	after, _, _ := strings.Cut(p.src.text[p.offset:], "\n")
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, string(before))
	text := strings.TrimRight(string(before)+clip(after, reach), " \t\r")
	number := fmt.Sprintf("%4d", line)
	return fmt.Sprintf("%s | %s\n%*s | %s^", number, harmless(text), len(number), "", indent)
}

// harmless replaces whatever a terminal would obey rather than show.
func harmless(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return utf8.RuneError
	}, s)
}

// clip cuts s to n characters.
func clip(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i] + "…"
		}
	}
	return s
}
