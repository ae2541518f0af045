package compute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

// The limits on all JSON. Numbers are kept exact, so a huge one would cost huge time.
// These admit any float64, even written out in full.
const (
	maxNesting     = 64
	maxNumberBytes = 400
	maxExponent    = 400
)

// checkJSON returns an error unless data is strict JSON, and within the limits.
func checkJSON(data []byte) error { return strictjson.Check(data, checkLimits) }

func checkLimits(depth int, number []byte) error {
	if depth > maxNesting {
		return fmt.Errorf("it nests more than %d deep", maxNesting)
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
		return explainJSON(data, err)
	}
	return nil
}

// encode gives the same bytes for the same value, whatever space its raw parts have,
// so that fuel does not depend on how a file was laid out.
func encode(v any, options ...jsonv2.Options) ([]byte, error) {
	return jsonv2.Marshal(v, append(options, jsonv2.Deterministic(true))...)
}

func isObject(data json.RawMessage) bool { return jsontext.Value(data).Kind() == '{' }

// isAbsent reports whether an optional member was left out, or is null.
func isAbsent(data json.RawMessage) bool { return len(data) == 0 || jsontext.Value(data).Kind() == 'n' }

// explainJSON says where in data err is, in JSON's terms and not in Go's.
func explainJSON(data []byte, err error) error {
	e, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok || e.GoType == nil {
		return err
	}
	if errors.Is(err, errTooManyItems) {
		return errTooManyItems
	}
	if name := e.JSONPointer.LastToken(); errors.Is(e.Err, jsonv2.ErrUnknownName) {
		return strictjson.At(data, e.ByteOffset, "unknown field %s%s", text.Quote(name), spell.Hint(name, fieldNames(e.GoType)))
	}
	what := "it"
	if e.JSONPointer != "" {
		what = text.Quote(string(e.JSONPointer[1:]))
	}
	return strictjson.At(data, e.ByteOffset, "%s must be %s", what, describe(e.GoType))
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
