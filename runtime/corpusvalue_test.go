package runtime_test

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/wast"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// scriptValue converts a value in a script to one of type typ.
func scriptValue(t *testing.T, typ *schema.Type, v wast.Value) abi.Value {
	t.Helper()
	fields := typ.Fields()
	index := func(name string) int {
		return slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name })
	}
	caseOf := func(name string, payload *wast.Value) abi.Value {
		if n := index(name); payload != nil {
			return abi.CaseValue(typ, n, scriptValue(t, fields[n].Type, *payload))
		}
		return abi.CaseValue(typ, index(name), abi.Value{})
	}
	var items []abi.Value
	switch typ.Kind() {
	case schema.KindBool:
		return abi.BoolValue(decode[bool](t, v.Raw))
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return abi.IntValue(typ, int64(scriptBits(t, v)))
	case schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64:
		return abi.UintValue(typ, scriptBits(t, v))
	case schema.KindF32:
		return abi.FloatValue(typ, float64(math.Float32frombits(uint32(scriptBits(t, v)))))
	case schema.KindF64:
		return abi.FloatValue(typ, math.Float64frombits(scriptBits(t, v)))
	case schema.KindChar:
		return abi.CharValue([]rune(decode[string](t, v.Raw))[0])
	case schema.KindString:
		return abi.StringValue(decode[string](t, v.Raw))
	case schema.KindList:
		for _, item := range decode[[]wast.Value](t, v.Raw) {
			items = append(items, scriptValue(t, typ.Elem(), item))
		}
		return abi.ListValue(typ, items...)
	case schema.KindTuple:
		for i, item := range decode[[]wast.Value](t, v.Raw) {
			items = append(items, scriptValue(t, fields[i].Type, item))
		}
		return abi.RecordValue(typ, items...)
	case schema.KindRecord:
		for i, pair := range decode[[][2]json.RawMessage](t, v.Raw) {
			items = append(items, scriptValue(t, fields[i].Type, decode[wast.Value](t, pair[1])))
		}
		return abi.RecordValue(typ, items...)
	case schema.KindFlags:
		var bits uint64
		for _, name := range decode[[]string](t, v.Raw) {
			bits |= 1 << index(name)
		}
		return abi.UintValue(typ, bits)
	case schema.KindEnum:
		return caseOf(decode[string](t, v.Raw), nil)
	case schema.KindVariant:
		c := decode[struct {
			Case    string
			Payload *wast.Value
		}](t, v.Raw)
		return caseOf(c.Case, c.Payload)
	case schema.KindOption:
		if payload := decode[*wast.Value](t, v.Raw); payload != nil {
			return caseOf("some", payload)
		}
		return caseOf("none", nil)
	case schema.KindResult:
		for name, payload := range decode[map[string]*wast.Value](t, v.Raw) {
			return caseOf(strings.ToLower(name), payload)
		}
	}
	t.Fatalf("cannot make a %s from %s", typ, v.Raw)
	return abi.Value{}
}

// scriptBits returns the low 64 bits of a number. All ones are a NaN of either width.
func scriptBits(t *testing.T, v wast.Value) uint64 {
	t.Helper()
	digits := strings.Trim(string(v.Raw), `"`)
	if strings.HasPrefix(digits, "nan") {
		return math.MaxUint64
	}
	n, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		t.Fatalf("%s is not a number", v.Raw)
	}
	return n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}

func decode[T any](t *testing.T, raw json.RawMessage) (v T) {
	t.Helper()
	if raw != nil {
		if err := json.Unmarshal(raw, &v); err != nil {
			t.Fatal(err)
		}
	}
	return v
}
