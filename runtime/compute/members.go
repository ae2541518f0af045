package compute

import (
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fields are the members of an object that pfx gives no meaning to, and passes on as they
// are. In JSON they lie beside the rest.
type Fields = map[string]json.RawMessage

// The types that have Fields need methods, since encoding/json cannot embed a map. These
// are the same types without them.
type (
	plainKeyBlock   KeyBlock
	plainBody       Body
	plainComputable Computable
	plainDelta      Delta
	plainEvent      Event
)

// inPlace goes past the methods, which would lose a decoder's options and its position.
var inPlace = jsonv2.JoinUnmarshalers(
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *KeyBlock) error { return jsonv2.UnmarshalDecode(d, (*plainKeyBlock)(v)) }),
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *Body) error { return jsonv2.UnmarshalDecode(d, (*plainBody)(v)) }),
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *Computable) error {
		return jsonv2.UnmarshalDecode(d, (*plainComputable)(v))
	}),
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *Delta) error { return jsonv2.UnmarshalDecode(d, (*plainDelta)(v)) }),
	jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *Event) error { return jsonv2.UnmarshalDecode(d, (*plainEvent)(v)) }),
)

// MarshalJSON implements [json.Marshaler].
func (b KeyBlock) MarshalJSON() ([]byte, error) { return encode(plainKeyBlock(b)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (b *KeyBlock) UnmarshalJSON(data []byte) error {
	return jsonv2.Unmarshal(data, (*plainKeyBlock)(b))
}

// MarshalJSON implements [json.Marshaler].
func (b Body) MarshalJSON() ([]byte, error) { return encode(plainBody(b)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Body) UnmarshalJSON(data []byte) error { return jsonv2.Unmarshal(data, (*plainBody)(b)) }

// MarshalJSON implements [json.Marshaler].
func (c Computable) MarshalJSON() ([]byte, error) { return encode(plainComputable(c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Computable) UnmarshalJSON(data []byte) error {
	return jsonv2.Unmarshal(data, (*plainComputable)(c))
}

// MarshalJSON implements [json.Marshaler].
func (d Delta) MarshalJSON() ([]byte, error) { return encode(plainDelta(d)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Delta) UnmarshalJSON(data []byte) error { return jsonv2.Unmarshal(data, (*plainDelta)(d)) }

// MarshalJSON implements [json.Marshaler].
func (e Event) MarshalJSON() ([]byte, error) { return encode(plainEvent(e)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Event) UnmarshalJSON(data []byte) error { return jsonv2.Unmarshal(data, (*plainEvent)(e)) }
