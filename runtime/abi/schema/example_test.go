package schema_test

import (
	"fmt"

	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func ExampleFunc() {
	vec2 := schema.Record("vec2", schema.Field{Name: "x", Type: schema.F32}, schema.Field{Name: "y", Type: schema.F32})
	walk := &schema.Func{Name: "walk", Params: []schema.Field{{Name: "route", Type: schema.List(vec2)}}, Result: schema.Bool}
	fmt.Println(walk)
	fmt.Println(walk.Expanded())
	// Output:
	// walk: func(route: list<vec2>) -> bool
	// walk: func(route: list<record vec2 { x: f32, y: f32 }>) -> bool
}
