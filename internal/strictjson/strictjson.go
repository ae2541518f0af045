// Package strictjson refuses JSON that two readers could take in two ways, with
// errors that give a line and a column.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/text"
)

// Check returns an error unless data is one JSON value, in UTF-8, with no name twice in
// an object. After each token, limit may refuse how deeply the arrays and objects now
// nest, or the token's text if it is a number.
func Check(data []byte, limit func(depth int, number []byte) error) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		var number []byte
		var err error
		if d.PeekKind() == '0' {
			number, err = d.ReadValue()
		} else {
			_, err = d.ReadToken()
		}
		end := d.InputOffset()
		if err != nil {
			return explain(data, end, err)
		}
		if err := limit(d.StackDepth(), number); err != nil {
			return At(data, end-int64(max(len(number), 1)), "%v", err)
		}
		if d.StackDepth() > 0 {
			continue
		}
		if rest := bytes.TrimLeft(data[end:], " \t\r\n"); len(rest) > 0 {
			return At(data, int64(len(data)-len(rest)), "there is more after the end of the JSON")
		}
		return nil
	}
}

func explain(data []byte, offset int64, err error) error {
	e, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case !ok:
		return At(data, offset, "%v", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return At(data, e.ByteOffset, "%s appears twice in one object", text.Quote(e.JSONPointer.LastToken()))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return At(data, e.ByteOffset, "it is not JSON: it ends too soon")
	case e.ByteOffset < int64(len(data)) && bytes.ContainsAny(data[e.ByteOffset:][:1], ",}]/#"):
		return At(data, e.ByteOffset, "it is not JSON: %v (JSON has no comments, and no comma after the last item)", e.Err)
	}
	return At(data, e.ByteOffset, "it is not JSON: %v", e.Err)
}

// At returns an error about what lies at an offset in data.
func At(data []byte, offset int64, format string, args ...any) error {
	before := data[:min(offset, int64(len(data)))]
	line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("line %d, column %d: %s", line, column, text.Safe(fmt.Sprintf(format, args...)))
}

// Line returns the line on which checked JSON has the value at path, or else its last.
// An index into an array is a key in decimal.
func Line(data []byte, path ...string) int {
	var want jsontext.Pointer
	for _, key := range path {
		want = want.AppendToken(key)
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		_, err := d.ReadToken()
		if depth := d.StackDepth(); err != nil || depth >= len(path) && depth <= len(path)+1 && d.StackPointer() == want {
			break
		}
	}
	return 1 + bytes.Count(data[:d.InputOffset()], []byte("\n"))
}

// Tree returns checked JSON as maps, slices and [json.Number]s. No JSON gives nil.
func Tree(data []byte) (v any, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&v)
	return v, err
}
