package lua

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/pfx-mod/pfx/internal/text"
)

// asUTF8 decodes a script. One that was saved in a code page does as well if only its
// comments show that. Its strings would never equal the game's, and the page cannot be guessed.
func asUTF8(file []byte) ([]byte, error) {
	code, err := io.ReadAll(text.NewReader(bytes.NewReader(file)))
	if err != nil || utf8.Valid(code) || bytes.IndexByte(code, 0) >= 0 {
		return text.Decode(file)
	}
	code = withoutComments(code)
	number := 0
	for line := range bytes.Lines(code) {
		if number++; !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d is not UTF-8 (Notepad may call what it is ANSI); save it as UTF-8", number)
		}
	}
	return code, nil
}

// opener matches a quoted string, a comment of one line, or the bracket that begins a long string or comment.
var opener = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|(?:--)?\[(=*)\[|--[^\r\n]*`)

// withoutComments blanks the comments in code, and keeps each line where it was.
func withoutComments(code []byte) []byte {
	for rest := code; ; {
		at := opener.FindSubmatchIndex(rest)
		if at == nil {
			return code
		}
		start, end := at[0], at[1]
		if isLong := at[2] >= 0; isLong {
			_, after, closed := bytes.Cut(rest[end:], fmt.Appendf(nil, "]%s]", rest[at[2]:at[3]]))
			if !closed {
				return code
			}
			end = len(rest) - len(after)
		}
		if rest[start] == '-' {
			blank(rest[start:end])
		}
		rest = rest[end:]
	}
}

func blank(comment []byte) {
	for i, c := range comment {
		if c != '\r' && c != '\n' {
			comment[i] = ' '
		}
	}
}
