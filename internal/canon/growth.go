package canon

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/literal"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// A growth says how one of the game's types extends an older mod's, which a
// [functype.Differ] has found that it does. Values cross it by narrow and widen.
type growth struct {
	game, mod *schema.Type
	// same is set if the two do not differ, and so move has all that it needs.
	same bool
	// partial is set if some values have a case that the mod has nothing for.
	partial bool

	elem  *growth // of a list
	parts []part  // for the fields or cases that both have

	fillers   []filler   // for the appended fields
	fallbacks []fallback // for all the game's cases
}

// A part is a field, or a case's payload, with where each side has it. Its growth is nil
// where there is no payload.
type part struct {
	*growth
	inGame, inMod offset
}

// An offset is where something lies within a value, in core values and in memory.
type offset struct {
	slots int
	bytes uint32
}

// A filler is an appended field.
type filler struct {
	typ   *schema.Type
	at    offset
	value Value  // its default, if it has one
	extra uint64 // the bytes of that value's strings and lists
}

// A fallback is what the mod gets for a case, which is that case if it knows it.
type fallback struct {
	n       int   // one of the mod's cases, or -1 for none
	payload Value // if it has one that is not the appended case's own
}

// A grower makes growths, one for each pair of types. It keeps its first error.
type grower struct {
	types *functype.Comparer
	made  map[[2]*schema.Type]*growth
	bytes int // of all the values that it has kept
	err   error
}

// maxDefaults bounds the values that one mod needs, which another may have chosen.
const maxDefaults = 16 << 20

func newGrower(types *functype.Comparer) *grower {
	return &grower{types: types, made: map[[2]*schema.Type]*growth{}}
}

func (r *grower) of(game, mod *schema.Type) *growth {
	if game == nil {
		return nil
	}
	g := r.made[[2]*schema.Type{game, mod}]
	if g != nil {
		return g
	}
	g = &growth{game: game, mod: mod, same: r.types.Types(game, mod)}
	r.made[[2]*schema.Type{game, mod}] = g
	switch {
	case g.same, game.Kind() == schema.KindFlags:
	case game.Kind() == schema.KindList:
		g.elem = r.of(game.Elem(), mod.Elem())
		g.partial = g.elem.partial
	case game.HasCases():
		r.pair(g)
		r.fallBack(g)
	default:
		r.pair(g)
		r.fill(g, game.Fields())
	}
	return g
}

// ofParams is of for the tuples of two functions' parameters.
func (r *grower) ofParams(game, mod *schema.Func) *growth {
	g := &growth{game: game.ParamsType(), mod: mod.ParamsType()}
	r.pair(g)
	r.fill(g, game.Params)
	return g
}

func (r *grower) pair(g *growth) {
	inGame, inMod := offsetsOf(g.game), offsetsOf(g.mod)
	for i, f := range g.mod.Fields() {
		p := part{r.of(g.game.Fields()[i].Type, f.Type), inGame[i], inMod[i]}
		g.parts, g.partial = append(g.parts, p), g.partial || p.growth != nil && p.partial
	}
}

func offsetsOf(t *schema.Type) []offset {
	offsets, slot := make([]offset, len(t.Fields())), 0
	for i, f := range t.Fields() {
		if offsets[i] = (offset{1, layout.Of(t).Offset(i)}); !t.HasCases() {
			flat, _ := layout.Of(f.Type).Flat()
			offsets[i].slots, slot = slot, slot+len(flat)
		}
	}
	return offsets
}

func (r *grower) fill(g *growth, fields []schema.Field) {
	offsets := offsetsOf(g.game)
	for i := len(g.parts); i < len(fields); i++ {
		f := filler{typ: fields[i].Type, at: offsets[i]}
		if functype.HasDefault(fields[i]) {
			f.value = r.value(fields[i], "default")
			f.extra = uint64(max(f.value.Size()-int(layout.Of(f.typ).Size()), 0))
		}
		g.fillers = append(g.fillers, f)
	}
}

// fallBack follows each appended case's chain of fallbacks to one that the mod has.
func (r *grower) fallBack(g *growth) {
	for i, older := range functype.Fallbacks(g.game) {
		c, f := g.game.Fields()[i], fallback{n: older}
		if i < len(g.parts) && g.mod.Fields()[i].Name == c.Name {
			g.fallbacks = append(g.fallbacks, fallback{n: i})
			continue
		}
		if _, given := functype.SplitFallback(c); given && older >= 0 {
			_, f.payload = r.value(schema.Field{Name: c.Name, Type: g.game, Default: c.Fallback}, "fallback").Case()
		} else if older >= 0 && g.game.Fields()[older].Type != nil && !new(functype.Comparer).Types(g.game.Fields()[older].Type, c.Type) {
			r.fail(c, "fallback", errors.New("it needs a payload"))
		}
		if older >= 0 {
			next := g.fallbacks[older]
			if f.n = next.n; next.payload.typ != nil {
				f.payload = next.payload
			}
		}
		g.fallbacks, g.partial = append(g.fallbacks, f), g.partial || f.n < 0
	}
}

func (r *grower) value(f schema.Field, annotation string) Value {
	if r.err == nil {
		l, err := literal.Default(f)
		if err == nil {
			v := ValueOf(l)
			if r.bytes += v.Size(); r.bytes > maxDefaults {
				r.err = fmt.Errorf("the defaults take more than %d MiB", maxDefaults>>20)
			}
			return v
		}
		r.fail(f, annotation, err)
	}
	return Value{f.Type, &Call{}, 0} // which reads as zeros
}

// fail is for annotations that were not checked as WIT: a recording's, or another mod's.
func (r *grower) fail(f schema.Field, annotation string, err error) {
	if r.err == nil {
		r.err = fmt.Errorf("the `@%s` of %s is not valid: %w", annotation, text.Quote(f.Name), err)
	}
}
