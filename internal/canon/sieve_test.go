package canon

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A table is the same with a sieve as without, whatever its values and padding.
func TestSieveAgreesWithLowering(t *testing.T) {
	type wide struct {
		Kind   uint8
		Weight float64
		Inner  struct {
			X     float32
			Marks uint8
		}
		Initial rune
		Age     int16
	}
	type odd struct{ A, Kind, C uint8 }
	kind := schema.Enum("kind", "cow", "goat", "hen")
	inner := schema.Tuple(schema.F32, schema.Flags("marks", "a", "b", "c"))
	checkSieve(t, schema.Tuple(kind, schema.F64, inner, schema.Char, schema.S16), func(c *Call, at uint32, v wide) {
		c.Store8(at, c.LowerCase(uint32(v.Kind), 3))
		c.Store64(at+8, LowerF64(v.Weight))
		c.Store32(at+16, LowerF32(v.Inner.X))
		c.Store8(at+20, uint64(v.Inner.Marks&7))
		c.Store32(at+24, LowerChar(v.Initial))
		c.Store16(at+28, uint64(v.Age))
	})
	checkSieve(t, schema.Tuple(schema.U8, kind, schema.U8), func(c *Call, at uint32, v odd) {
		c.Store8(at, uint64(v.A))
		c.Store8(at+1, c.LowerCase(uint32(v.Kind), 3))
		c.Store8(at+2, uint64(v.C))
	})
	if sieveFor(schema.Tuple(schema.U8, schema.Option(schema.U8)), reflect.TypeFor[odd]()) != nil {
		t.Error("a type that Go lays out otherwise has a sieve")
	}
}

func checkSieve[T any](t *testing.T, result *schema.Type, lower func(*Call, uint32, T)) {
	var fast, plain Rows
	f := &schema.Func{Name: "f", Result: result}
	fast.Init(&schema.Interface{}, f, reflect.TypeFor[T]())
	plain.Init(&schema.Interface{}, f, reflect.TypeFor[string]())
	r, sieved := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		rows := make([]T, 1+r.IntN([]int{20, 600}[r.IntN(2)]))
		for b, n := bytesOf(rows), r.IntN(4); n > 0; n-- {
			copy(b[r.IntN(len(b)):], [][]byte{{byte(r.Uint32())}, {byte(r.IntN(9))}, {0xff, 0xff}, {0xd8}}[r.IntN(4)])
		}
		lowered := 0
		got := SetRows(&fast, 0, rows, true, func(c *Call, at uint32, v T) { lowered++; lower(c, at, v) })
		if want := SetRows(&plain, 0, rows, true, lower); fmt.Sprint(got) != fmt.Sprint(want) || !bytes.Equal(fast.bytes, plain.bytes) {
			t.Fatalf("%s: for %x, got %x and %v, want %x and %v", result, bytesOf(rows), fast.bytes, got, plain.bytes, want)
		}
		if got == nil && lowered < len(rows) {
			sieved++
		}
	}
	if sieved < 1000 {
		t.Errorf("%s: only %d tables went through the sieve", result, sieved)
	}
}
