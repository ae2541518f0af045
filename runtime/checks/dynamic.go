package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// For returns the checks on a function of an interface, to pass to
// [abi.Linker.Dynamic]. It fails only for an API that did not come from WIT.
func For(iface *schema.Interface, f *schema.Func) ([]abi.ArgCheck, error) {
	parsed, err := annotation.ParseChecks(iface.Meta, f)
	if err != nil {
		return nil, fmt.Errorf("`%s` has a bad annotation: %w", iface.Qualify(f.Name), err)
	}
	// The side and the phase come first, as in generated code.
	slices.SortStableFunc(parsed, func(a, b annotation.Check) int { return min(len(b.Allowed), 1) - min(len(a.Allowed), 1) })
	all := make([]abi.ArgCheck, len(parsed))
	for i, c := range parsed {
		switch c.Name {
		case "side":
			all[i] = func(ctx context.Context, _ []abi.Value) error { return OnSide(ctx, Side(c.Text)) }
		case "phase":
			all[i] = func(ctx context.Context, _ []abi.Value) error { return InPhase(ctx, c.Allowed...) }
		default:
			test := testFor(c)
			all[i] = func(ctx context.Context, args []abi.Value) error { return test.along(ctx, c.Path, args[c.Param]) }
		}
	}
	return all, nil
}

// A valueTest checks what a path leads to.
type valueTest func(context.Context, abi.Value) error

func (test valueTest) along(ctx context.Context, path []annotation.Step, v abi.Value) error {
	switch {
	case len(path) == 0:
		return test(ctx, v)
	case path[0] >= 0:
		return test.along(ctx, path[1:], v.Index(int(path[0])))
	case path[0] == annotation.Some:
		if some, payload := v.Case(); some == 1 {
			return test.along(ctx, path[1:], payload)
		}
		return nil
	}
	for i := range v.Len() {
		if err := test.along(ctx, path[1:], v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func testFor(c annotation.Check) valueTest {
	if c.Name == "own-id" {
		rule := annotation.Spell(c.Annotation)
		return func(ctx context.Context, v abi.Value) error { return OwnID(ctx, v.Text(), rule) }
	}
	switch c.Type.Kind() {
	case schema.KindString:
		return bounded(c, length, func(v abi.Value) int { return len(v.Text()) })
	case schema.KindList:
		return bounded(c, length, abi.Value.Len)
	case schema.KindF32:
		return bounded(c, Range, func(v abi.Value) float32 { return float32(v.Float()) })
	case schema.KindF64:
		return bounded(c, Range, abi.Value.Float)
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		return bounded(c, Range, abi.Value.Int)
	}
	return bounded(c, Range, abi.Value.Uint)
}

func bounded[T cmp.Ordered](c annotation.Check, check func(n, least, most T, rule string) error, number func(abi.Value) T) valueTest {
	var least, most T
	_, _ = fmt.Sscan(c.Min+" "+c.Max, &least, &most) // they were printed from such numbers
	rule := annotation.Spell(c.Annotation)
	return func(_ context.Context, v abi.Value) error { return check(number(v), least, most, rule) }
}
