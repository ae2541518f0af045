package compute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

// The limits on all JSON. Numbers are kept exact, so a huge one would cost huge time.
// These admit any float64, even written out in full.
const (
	maxNesting     = 64
	maxNumberBytes = 400
	maxExponent    = 400
)

// checkJSON returns an error unless data is one JSON value, in UTF-8, with no name twice
// in an object, and within the limits.
func checkJSON(data []byte) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		var err error
		if d.PeekKind() == '0' {
			err = checkNumber(d)
		} else {
			_, err = d.ReadToken()
		}
		switch end := d.InputOffset(); {
		case errors.Is(err, io.EOF):
			return errors.New("it is empty")
		case err != nil:
			return explainJSON(data, d.InputOffset(), err)
		case d.StackDepth() > maxNesting:
			return at(data, end-1, "it nests more than %d deep", maxNesting)
		case d.StackDepth() == 0:
			if rest := bytes.TrimLeft(data[end:], " \t\r\n"); len(rest) > 0 {
				return at(data, int64(len(data)-len(rest)), "there is more after the end of the JSON")
			}
			return nil
		}
	}
}

func checkNumber(d *jsontext.Decoder) error {
	number, err := d.ReadValue()
	if err != nil {
		return err
	}
	if len(number) > maxNumberBytes {
		return fmt.Errorf("a number is longer than %d characters", maxNumberBytes)
	}
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		if n, err := strconv.Atoi(string(number[i+1:])); err != nil || n > maxExponent || n < -maxExponent {
			return fmt.Errorf("a number's exponent is beyond ±%d", maxExponent)
		}
	}
	return nil
}

// decode reads checked JSON into v, which must have a field for every member.
func decode(data []byte, v any, options ...jsonv2.Options) error {
	if err := checkJSON(data); err != nil {
		return err
	}
	if err := jsonv2.Unmarshal(data, v, append(options, jsonv2.RejectUnknownMembers(true))...); err != nil {
		return explainJSON(data, 0, err)
	}
	return nil
}

// encode gives the same bytes for the same value, whatever space its raw parts have,
// so that fuel does not depend on how a file was laid out.
func encode(v any, options ...jsonv2.Options) ([]byte, error) {
	return jsonv2.Marshal(v, append(options, jsonv2.Deterministic(true))...)
}

// tree returns checked JSON as maps, slices and exact numbers. No JSON gives nil.
func tree(data json.RawMessage) (v any, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&v)
	return v, err
}

func isObject(data json.RawMessage) bool { return jsontext.Value(data).Kind() == '{' }

// isAbsent reports whether an optional member was left out, or is null.
func isAbsent(data json.RawMessage) bool { return len(data) == 0 || jsontext.Value(data).Kind() == 'n' }

// explainJSON says where in data err is, in JSON's terms and not in Go's.
func explainJSON(data []byte, offset int64, err error) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(e.Err, jsontext.ErrDuplicateName) {
			return at(data, e.ByteOffset, "%s appears twice in one object", text.Quote(e.JSONPointer.LastToken()))
		}
		return at(data, e.ByteOffset, "it is not JSON: %v", e.Err)
	}
	e, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok || e.GoType == nil {
		return at(data, offset, "%v", err)
	}
	if errors.Is(err, errTooManyItems) {
		return errTooManyItems
	}
	if name := e.JSONPointer.LastToken(); errors.Is(e.Err, jsonv2.ErrUnknownName) {
		return at(data, e.ByteOffset, "unknown field %s%s", text.Quote(name), spell.Hint(name, fieldNames(e.GoType)))
	}
	what := "it"
	if e.JSONPointer != "" {
		what = text.Quote(string(e.JSONPointer[1:]))
	}
	return at(data, e.ByteOffset, "%s must be %s", what, describe(e.GoType))
}

func at(data []byte, offset int64, format string, args ...any) error {
	before := data[:min(offset, int64(len(data)))]
	line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
}

func fieldNames(t reflect.Type) (names []string) {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return `a time such as "2030-01-02T15:04:05Z"`
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	case reflect.Int, reflect.Uint64:
		return "a whole number, in digits alone"
	}
	return "an object"
}
