package compute

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

// readTyped returns a JSON file that a person may have typed, with underscores for the
// hyphens in the names of T's fields. The free-form parts stay as they are.
func readTyped[T any](file []byte) ([]byte, error) {
	data, err := text.Decode(file)
	if err != nil {
		return nil, err
	}
	if err := checkJSON(data); err != nil {
		return nil, err
	}
	return data, respell(jsontext.NewDecoder(bytes.NewReader(data)), data, reflect.TypeFor[T]())
}

// respell reads the next value, which is meant for a t, and changes its names in data.
func respell(d *jsontext.Decoder, data []byte, t reflect.Type) error {
	isArray := t.Kind() == reflect.Slice && d.PeekKind() == '['
	if !isArray && (t.Kind() != reflect.Struct || d.PeekKind() != '{') {
		return d.SkipValue()
	}
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' && d.PeekKind() != '}' {
		if isArray {
			err = respell(d, data, t.Elem())
		} else {
			err = respellMember(d, data, t)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func respellMember(d *jsontext.Decoder, data []byte, t reflect.Type) error {
	quoted, err := d.ReadValue()
	if err != nil {
		return err
	}
	names := fieldNames(t)
	name := spell.AsAmong(string(quoted[1:len(quoted)-1]), names)
	i := slices.Index(names, name)
	if i < 0 {
		return d.SkipValue()
	}
	copy(data[int(d.InputOffset())-1-len(name):], name)
	return respell(d, data, t.Field(i).Type)
}
