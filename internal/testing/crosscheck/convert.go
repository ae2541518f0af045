package crosscheck

import (
	"fmt"
	"math"
	"reflect"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A converter makes values of generated types. It holds each variant's constructors.
type converter map[reflect.Type][]reflect.Value

func newConverter(constructors []any) converter {
	c := converter{}
	for _, constructor := range constructors {
		f := reflect.ValueOf(constructor)
		c[f.Type().Out(0)] = append(c[f.Type().Out(0)], f)
	}
	return c
}

var bitForBit = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }),
	cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }),
}

// check returns an error unless got is want.
func (c converter) check(got reflect.Value, want abi.Value) error {
	if diff := cmp.Diff(c.convert(got.Type(), want).Interface(), got.Interface(), bitForBit); diff != "" {
		return fmt.Errorf("(-want +got)\n%s", diff)
	}
	return nil
}

func (c converter) convert(t reflect.Type, v abi.Value) reflect.Value {
	to := reflect.New(t).Elem()
	c.set(to, v)
	return to
}

// set fills in to, which is zero, from v, which may be no value.
func (c converter) set(to reflect.Value, v abi.Value) {
	if v.Type() == nil {
		return
	}
	switch v.Type().Kind() {
	case schema.KindBool:
		to.SetBool(v.Bool())
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		to.SetInt(v.Int())
	case schema.KindU8, schema.KindU16, schema.KindU32, schema.KindU64, schema.KindFlags:
		to.SetUint(v.Uint())
	case schema.KindF32, schema.KindF64:
		to.SetFloat(v.Float())
	case schema.KindChar:
		to.SetInt(int64(v.Char()))
	case schema.KindString:
		to.SetString(v.Text())
	case schema.KindOwn, schema.KindBorrow:
		to.SetUint(v.Handle().ID())
	case schema.KindList:
		to.Set(reflect.MakeSlice(to.Type(), v.Len(), v.Len()))
		for i, item := range v.Items() {
			c.set(to.Index(i), item)
		}
	case schema.KindRecord, schema.KindTuple:
		for i, field := range v.Items() {
			c.set(to.Field(i), field)
		}
	default:
		c.setCase(to, v)
	}
}

func (c converter) setCase(to reflect.Value, v abi.Value) {
	// Reflection cannot instantiate abi.Some and its kin, so it writes what they would.
	field := func(name string) reflect.Value {
		f := to.FieldByName(name)
		return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
	}
	switch n, payload := v.Case(); v.Type().Kind() {
	case schema.KindEnum:
		to.SetUint(uint64(n))
	case schema.KindOption:
		field("some").SetBool(n == 1)
		c.set(field("value"), payload)
	case schema.KindResult:
		field("failed").SetBool(n == 1)
		c.set(field(v.Type().Fields()[n].Name), payload)
	default:
		var args []reflect.Value
		constructor := c[to.Type()][n]
		if payload.Type() != nil {
			args = append(args, c.convert(constructor.Type().In(0), payload))
		}
		to.Set(constructor.Call(args)[0])
	}
}
