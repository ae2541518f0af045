package echo_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/pfx-mod/pfx/internal/testing/echo/api/freight"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

var sizes = []struct {
	name  string
	bytes int
}{{"10B", 10}, {"1KB", 1000}, {"100KB", 100_000}, {"1MiB", 1 << 20}, {"10MB", 10_000_000}}

// A cargo makes about so many bytes of one kind of data, and a function that
// copies it in plain Go.
type cargo func(bytes int) (v freight.Cargo, plainCopy func() freight.Cargo)

func textOf(piece string) cargo {
	return func(bytes int) (freight.Cargo, func() freight.Cargo) {
		s := strings.Repeat(piece, max(bytes/len(piece), 1))
		return freight.NewCargoText(s), func() freight.Cargo { return freight.NewCargoText(strings.Clone(s)) }
	}
}

func listOf[T any](item T, wrap func([]T) freight.Cargo) cargo {
	return func(bytes int) (freight.Cargo, func() freight.Cargo) {
		list := slices.Repeat([]T{item}, max(bytes/int(unsafe.Sizeof(item)), 1))
		return wrap(list), func() freight.Cargo {
			copied := make([]T, len(list))
			copy(copied, list)
			return wrap(copied)
		}
	}
}

func words(bytes int) (freight.Cargo, func() freight.Cargo) {
	const word = "sixteen letters."
	list := slices.Repeat([]string{word}, max(bytes/len(word), 1))
	return freight.NewCargoStrings(list), func() freight.Cargo {
		copied := make([]string, len(list))
		for i, s := range list {
			copied[i] = strings.Clone(s)
		}
		return freight.NewCargoStrings(copied)
	}
}

// BenchmarkCargo times data on its way into a mod and out of it, beside a copy
// into new Go memory. The way in includes the guest's allocator.
func BenchmarkCargo(b *testing.B) {
	limits := runtime.DefaultLimits()
	limits.Fuel, limits.MemoryBytes = runtime.PerCall(50_000_000), 256<<20
	usual := loadWith(b, limits)
	limits.Fuel = runtime.PerCall(1 << 40) // a budget this large makes the mod's code yield, at a cost
	lavish := loadWith(b, limits)

	for _, kind := range []struct {
		name string
		make cargo
	}{
		{"ascii", textOf("plain text")},
		{"unicode", textOf("naïve ☃")},
		{"bytes", listOf(7, freight.NewCargoBytes)},
		{"floats", listOf(0.5, freight.NewCargoFloats)},
		{"records", listOf(freight.Point{X: 1, Y: 2, ID: 3}, freight.NewCargoPoints)},
		{"strings", words},
	} {
		for _, size := range sizes {
			l := usual
			if kind.name == "strings" && size.bytes >= 1<<20 {
				l = lavish
			}
			b.Run(kind.name+"/"+size.name, func(b *testing.B) {
				v, plainCopy := kind.make(size.bytes)
				m, ctx := l.start(b), b.Context()
				if err := m.CallKeep(ctx, v); err != nil {
					b.Fatal(err)
				}
				measure(b, "copy", size.bytes, func() error { m.Game.received = plainCopy(); return nil })
				measure(b, "in", size.bytes, func() error { return m.CallKeep(ctx, v) })
				measure(b, "out", size.bytes, func() error { return m.CallSend(ctx) })
				held := valueOf(b, m, v)
				measure(b, "in-dynamic", size.bytes, func() error { _, err := m.Call(ctx, "keep", held); return err })
			})
		}
	}
}

// valueOf converts v, by watching it cross.
func valueOf(b *testing.B, m *mod, v freight.Cargo) (value abi.Value) {
	hook := func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		value = args.Index(0)
		return next(args)
	}
	if err := errors.Join(m.SetHook(hook), m.CallKeep(b.Context(), v), m.SetHook(nil)); err != nil {
		b.Fatal(err)
	}
	return value
}

func measure(b *testing.B, name string, bytes int, op func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(bytes))
		b.ReportAllocs()
		for b.Loop() {
			if err := op(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
