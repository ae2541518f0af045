package wit

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/semver"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

type tokenKind uint8

const (
	tokenEOF     tokenKind = iota
	tokenName              // its text keeps any %
	tokenSymbol            // a keyword or an operator
	tokenInteger           // digits
	tokenString            // its text has no quotes or escapes left
)

type token struct {
	kind     tokenKind
	text     string
	pos      Pos
	comments []string // those since the token before, with their markers
	docsPos  Pos      // of the first comment
}

func (t token) String() string {
	switch {
	case t.kind == tokenEOF:
		return "the end of the file"
	case t.kind == tokenString:
		return "a string"
	case t.isKeyword():
		return "the keyword `" + t.text + "`"
	}
	return "`" + t.text + "`"
}

func (t token) isKeyword() bool { return t.kind == tokenSymbol && keywords[t.text] }

var keywords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`as async bool borrow char constructor enum error-context export f32 f64
		flags from func future import include interface list map option own package record resource result
		s16 s32 s64 s8 static stream string tuple type u16 u32 u64 u8 use variant with world`) {
		set[word] = true
	}
	return set
}()

// Escape returns a name as WIT text must write it: after a %, if it is a keyword.
func Escape(name string) string {
	if keywords[name] {
		return "%" + name
	}
	return name
}

// A lexer holds one token at a time.
type lexer struct {
	src *source
	at  int // just past tok
	tok token
}

func (l *lexer) rest() string { return l.src.text[l.at:] }
func (l *lexer) pos() Pos     { return Pos{l.src, l.at} }

// span moves past the characters that match, and returns them.
func (l *lexer) span(match func(rune) bool) string {
	rest := l.rest()
	n := len(rest) - len(strings.TrimLeftFunc(rest, match))
	l.at += n
	return rest[:n]
}

// next moves to the next token, and returns the one that it leaves.
func (l *lexer) next() token {
	left := l.tok
	l.tok = token{}
	l.skipSpace()
	l.tok.pos = l.pos()
	l.tok.kind, l.tok.text = l.scan()
	return left
}

func (l *lexer) skipSpace() {
	for {
		l.span(func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\r' })
		var comment string
		switch rest := l.rest(); {
		case strings.HasPrefix(rest, "//"):
			comment, _, _ = strings.Cut(rest, "\n")
			if strings.Contains(strings.TrimSpace(comment), "\r") {
				fail(l.pos(), "this comment runs on past a carriage return, which does not end a line; save the file with LF or CRLF")
			}
			l.checkNotTrailing(comment)
		case strings.HasPrefix(rest, "/*"):
			comment = l.blockComment()
		default:
			return
		}
		if l.tok.comments == nil {
			l.tok.docsPos = l.pos()
		}
		l.tok.comments = append(l.tok.comments, comment)
		l.at += len(comment)
	}
}

// checkNotTrailing refuses an annotation that follows a whole item on its line. A comment belongs
// to what comes next, so the annotation would pass to another item, or be dropped.
func (l *lexer) checkNotTrailing(comment string) {
	words := strings.Fields(strings.TrimLeft(comment, "/"))
	if len(words) == 0 || words[0][0] != '@' || !annotation.Known(words[0][1:]) {
		return
	}
	before := l.src.text[:l.at]
	before = strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	opens := strings.Count(before, "{")+strings.Count(before, "(") > strings.Count(before, "}")+strings.Count(before, ")")
	if before != "" && before[0] != '@' && !opens {
		fail(l.pos(), "`%s` does not apply to what comes before it; put it on a line of its own, above what it is for", words[0])
	}
}

func (l *lexer) blockComment() string {
	rest, depth := l.rest(), 0
	for i := 0; i+1 < len(rest); i++ {
		switch rest[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return rest[:i+2]
			}
			i++
		}
	}
	panic(errorf(l.pos(), "this comment is never closed with `*/`"))
}

func (l *lexer) scan() (tokenKind, string) {
	rest := l.rest()
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return tokenEOF, ""
	case strings.HasPrefix(rest, "->"):
		l.at += 2
		return tokenSymbol, "->"
	case strings.ContainsRune("=,:;(){}<>*/.@+-", r):
		l.at++
		return tokenSymbol, rest[:1]
	case isDigit(r):
		return tokenInteger, l.span(isDigit)
	case r == '"':
		return tokenString, l.scanString()
	case r == '%':
		l.at++
		return tokenName, rest[:1+len(l.span(isWordPart))]
	case !isWordPart(r):
		fail(l.pos(), "unexpected character %#U", r)
	}
	word := l.span(isWordPart)
	if keywords[word] || word == "_" {
		return tokenSymbol, word
	}
	return tokenName, word
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// isWordPart takes in more than a name may hold, so that snake_case is one bad name.
func isWordPart(r rune) bool {
	return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

var stringEscape = regexp.MustCompile(`^\\(?:([tnr"'\\])|([[:xdigit:]]{2})|u\{([[:xdigit:]](?:_?[[:xdigit:]])*)\})`)

// scanString reads a string as the WebAssembly text format writes a name.
func (l *lexer) scanString() string {
	start := l.pos()
	var text []byte
	for l.at++; ; {
		text = append(text, l.span(func(r rune) bool { return r != '"' && r != '\\' && r >= ' ' })...)
		switch rest := l.rest(); {
		case strings.HasPrefix(rest, `\`):
			text = l.appendEscape(text)
		case !strings.HasPrefix(rest, `"`):
			fail(start, "this string needs a closing quote on the same line, and `\\t` for a tab")
		case !utf8.Valid(text):
			fail(start, "this string's escapes are not valid UTF-8")
		default:
			l.at++
			return string(text)
		}
	}
}

func (l *lexer) appendEscape(text []byte) []byte {
	after := Pos{l.src, l.at + 1}
	m := stringEscape.FindStringSubmatch(l.rest())
	if m == nil {
		fail(after, `unknown escape; a string may hold \t, \n, \r, \", \', \\, \7f and \u{7fff}`)
	}
	l.at += len(m[0])
	if m[1] != "" {
		return append(text, "\t\n\r\"'\\"[strings.Index(`tnr"'\`, m[1])])
	}
	n, err := strconv.ParseInt(m[2]+strings.ReplaceAll(m[3], "_", ""), 16, 32)
	switch {
	case m[2] != "":
		return append(text, byte(n))
	case err != nil || !utf8.ValidRune(rune(n)):
		fail(after, "this escape is not a Unicode character")
	}
	return utf8.AppendRune(text, rune(n))
}

// A full stop ends a version unless more of it follows, as in `use a:b/c@1.0.0-rc.{t}`.
var versionText = regexp.MustCompile(`^[0-9A-Za-z+-]+(?:\.[0-9A-Za-z+-]+)*`)

// version reads a version, which has tokens of its own, in place of the current token.
func (l *lexer) version() string {
	pos := l.tok.pos
	v := versionText.FindString(l.src.text[pos.offset:])
	if v == "" {
		fail(pos, "expected a version such as `1.0.0`, found %s", l.tok)
	}
	if len(v) > maxName {
		fail(pos, "this version is longer than %d characters", maxName)
	}
	if !validVersion(v) {
		fail(pos, "`%s` is not a version: write three numbers with no leading zeros, such as `1.0.0` or `0.2.0-rc.1`", v)
	}
	l.at = pos.offset + len(v)
	l.next()
	return v
}

func validVersion(v string) bool {
	core, _, _ := strings.Cut(strings.ReplaceAll(v, "+", "-"), "-")
	for n := range strings.SplitSeq(core, ".") {
		if _, err := strconv.ParseUint(n, 10, 64); err != nil {
			return false
		}
	}
	return schema.ValidVersion(v)
}

func compareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// later returns the later of two versions, where "" is the earliest of all.
func later(a, b string) string {
	if compareVersions(a, b) < 0 {
		return b
	}
	return a
}

// docs returns the text of the comments before the token. As in the other WIT
// tools, a plain comment counts too.
func (t token) docs() string {
	lines := make([]string, len(t.comments))
	indent := -1
	for i, comment := range t.comments {
		line := strings.TrimLeft(comment, "/")
		if body, ok := strings.CutPrefix(comment, "/**"); ok {
			line = strings.TrimSuffix(strings.TrimSuffix(body, "/"), "*")
		}
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
		if n := len(lines[i]) - len(strings.TrimLeft(lines[i], " \t\r\n")); lines[i] != "" && (indent < 0 || n < indent) {
			indent = n
		}
	}
	margin := strings.Repeat(" ", max(indent, 0))
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, margin)
	}
	return strings.TrimRight(lineEnds.Replace(strings.Join(lines, "\n")), "\n")
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
