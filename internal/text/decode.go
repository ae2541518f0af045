package text

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads a file as UTF-8 with no byte-order mark. Notepad and PowerShell
// write such marks, and UTF-16 after them. Other bytes pass unchecked.
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for a whole file, and refuses one that is not text.
func Decode(file []byte) ([]byte, error) {
	decoded, err := io.ReadAll(NewReader(bytes.NewReader(file)))
	switch {
	case err != nil || bytes.IndexByte(decoded, 0) >= 0:
		return nil, errors.New("it is UTF-16 with no byte-order mark, or is not text; save it as UTF-8")
	case !utf8.Valid(decoded):
		return nil, errors.New("it is not UTF-8 (Notepad may call what it is ANSI); save it as UTF-8")
	}
	return decoded, nil
}
