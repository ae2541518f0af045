// Package witgen makes random worlds, and random values of any type, for
// property tests.
package witgen

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/pfx-mod/pfx/wit"
)

// Options say what a world may hold.
type Options struct {
	// Types and Funcs are how many named types and functions it has.
	Types, Funcs int
	// Handles lets types own the game's resource.
	Handles bool
}

// World returns a random world and its text. It imports the interface types,
// which has a resource and some of the named types. It both imports and exports
// the interface calls, which has the others and the functions f0, f1 and so on.
func World(rng *rand.Rand, o Options) (*wit.World, string) {
	g := &generator{rng: rng}
	g.printf("package pfx:random@1.0.0;\n\ninterface types {\n  resource thing;\n")
	if o.Handles {
		g.named = []string{"thing"}
	}
	for n := range o.Types / 2 {
		g.declare(n)
	}
	g.printf("}\n\ninterface calls {\n")
	for _, name := range g.named {
		g.printf("  use types.{%s};\n", name)
	}
	for n := o.Types / 2; n < o.Types; n++ {
		g.declare(n)
	}
	for n := range o.Funcs {
		g.function(n)
	}
	g.printf("}\n\nworld random {\n  import types;\n  import calls;\n  export calls;\n}\n")

	text := g.text.String()
	model, err := wit.Parse("random.wit", text, wit.Options{})
	if err != nil {
		panic(fmt.Sprintf("witgen: %v\n%s", err, text))
	}
	return model.Root.Worlds[0], text
}

type generator struct {
	rng   *rand.Rand
	text  strings.Builder
	named []string
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.text, format, args...) }

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// awkward holds keywords of WAVE, WIT and Go, and names that bindings use.
var awkward = strings.Fields("true false inf nan some none ok err type func string list kind ctx c v result HTTP-get a-1")

// labelled joins n items, each a distinct label and what rest gives.
func (g *generator) labelled(n int, rest func() string) string {
	items, order := make([]string, n), g.rng.Perm(len(awkward))
	for i := range items {
		if items[i] = fmt.Sprint("x", i); i < len(order) && g.rng.IntN(3) == 0 {
			items[i] = "%" + awkward[order[i]]
		}
		items[i] += rest()
	}
	return strings.Join(items, ", ")
}

func (g *generator) declare(n int) {
	name := fmt.Sprint("t", n)
	bare := func() string { return "" }
	switch g.rng.IntN(10) {
	case 0:
		g.printf("  enum %s { %s }\n", name, g.labelled(pick(g.rng, 1, 2, 5, 256, 257), bare))
	case 1:
		g.printf("  flags %s { %s }\n", name, g.labelled(pick(g.rng, 1, 7, 8, 9, 16, 17, 31, 32), bare))
	case 2:
		g.printf("  type %s = %s;\n", name, g.typ(2))
	case 3, 4, 5:
		g.printf("  record %s { %s }\n", name, g.labelled(1+g.rng.IntN(6), g.typed))
	default:
		cases := pick(g.rng, 1, 2, 2, 3, 3, 4, 4, 6, 6, 257)
		g.printf("  variant %s { %s }\n", name, g.labelled(cases, func() string {
			if g.rng.IntN(cases+1) > 4 || g.rng.IntN(5) == 0 {
				return ""
			}
			return "(" + g.typ(1) + ")"
		}))
	}
	g.named = append(g.named, name)
}

func (g *generator) function(n int) {
	g.printf("  f%d: func(%s)", n, g.labelled(pick(g.rng, 0, 1, 1, 1, 2, 2, 3, 4, 7), g.typed))
	if g.rng.IntN(10) > 0 {
		g.printf(" -> %s", g.typ(g.rng.IntN(4)))
	}
	g.printf(";\n")
}

func (g *generator) typed() string { return ": " + g.typ(g.rng.IntN(3)) }

var primitives = strings.Fields("bool s8 u8 s16 u16 s32 u32 s64 u64 f32 f32 f64 f64 char string string")

// packed holds lists that can cross in one copy, and some that nearly can.
var packed = []string{
	"list<tuple<f32, s32>>", "list<tuple<s8, u8, s16, f32, f64>>", "list<tuple<tuple<f64>, s64, tuple<u32, f32>>>",
	"list<tuple<u8, u8, u8>>", "list<tuple<f32, char>>", "list<tuple<f64, f32>>", "list<tuple<u8, bool>>",
}

// typ returns a type that nests at most depth deep, counting a name as a leaf.
func (g *generator) typ(depth int) string {
	if depth == 0 || g.rng.IntN(4) == 0 {
		if len(g.named) > 0 && g.rng.IntN(5) < 2 {
			return pick(g.rng, g.named...)
		}
		return pick(g.rng, primitives...)
	}
	form := pick(g.rng, "list<T>", "list<T>", "list<T>", "option<T>", "option<T>",
		"result", "result<T>", "result<_, T>", "result<T, T>", "result<T, T>",
		"tuple<T>", "tuple<T, T>", "tuple<T, T, T>", "tuple<T, T, T, T, T>",
		pick(g.rng, packed...))
	for strings.Contains(form, "T") {
		form = strings.Replace(form, "T", g.typ(depth-1), 1)
	}
	return form
}
