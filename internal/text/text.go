// Package text reads text as people save it, and makes a stranger's words safe to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQuoted is the most bytes of a name that a message repeats.
const maxQuoted = 200

// Safe returns s as one line that a terminal shows and does not obey. Control
// characters, line breaks, direction overrides and bytes that are not UTF-8
// become Go escapes, such as \x1b.
func Safe(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || harmful(r) }) {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if harmful(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// SafeLines is like [Safe], but keeps line feeds and tabs.
func SafeLines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func harmful(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Cut returns at most n bytes of s, ending between two characters.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Quote returns a name in backquotes for a message: safe, and not too long.
func Quote(name string) string {
	if short := Cut(name, maxQuoted); short != name {
		name = short + "…"
	}
	return "`" + Safe(name) + "`"
}

// List returns names quoted and joined as in a sentence: "`a`, `b` and `c`".
func List(names []string) string {
	var s strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
		case i == len(names)-1:
			s.WriteString(" and ")
		default:
			s.WriteString(", ")
		}
		s.WriteString(Quote(name))
	}
	return s.String()
}

// ShortList is [List] for the first dozen names, and counts the rest.
func ShortList(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s, with %d more,", List(names[:most]), len(names)-most)
	}
	return List(names)
}
