package annotation

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Sides names the sides of a networked game.
var Sides = []string{"client", "server"}

// A Check is one rule about calls to an import.
type Check struct {
	schema.Annotation

	// Allowed are the words of a `@side` or a `@phase`.
	Allowed []string

	// The other checks are about what Path leads to from the parameter numbered
	// Param, which is of that Type. The bounds are inclusive, and are literals
	// that both Go and package strconv read.
	Param    int
	Path     []Step
	Type     *schema.Type
	Min, Max string
}

// A Step is the number of a field of a record or tuple, or one of these.
type Step int

// The steps that are not fields.
const (
	Each Step = -1 - iota // every item of a list
	Some                  // the payload of an option, if it has one
)

// Trail returns the parameter that a check is about, and then what each step leads to. For
// another version of its function, it ends where that has nothing.
func (c Check) Trail(f *schema.Func) (trail []schema.Field) {
	t := schema.Record("", f.Params...)
	for _, step := range slices.Concat([]Step{Step(c.Param)}, c.Path) {
		switch {
		case step < 0 && t.Elem() != nil:
			trail = append(trail, schema.Field{Type: t.Elem()})
		case step >= 0 && int(step) < len(t.Fields()) && t.Fields()[step].Type != nil:
			trail = append(trail, t.Fields()[step])
		default:
			return trail
		}
		t = trail[len(trail)-1].Type
	}
	return trail
}

// ParseChecks returns the checks on f: its interface's, and then its own. Its
// error is an [*Error].
func ParseChecks(iface schema.Meta, f *schema.Func) (checks []Check, err error) {
	for _, a := range slices.Concat(iface.Annotations, f.Annotations) {
		c := Check{Annotation: a}
		switch {
		case slices.Contains(StageNames, a.Name):
			err = c.parseStage()
		case slices.Contains(ArgumentNames, a.Name):
			err = c.parseArgument(f)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		checks = append(checks, c)
	}
	return checks, nil
}

var phaseName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// ParsePhases returns the names in a `@phase` or a `@phases`.
func ParsePhases(a schema.Annotation) ([]string, error) {
	names := Words(a.Text)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !phaseName.MatchString(name) }) {
		return nil, errorf(a, "expected one or more names in lower case, as in `@%s setup, play`", a.Name)
	}
	return names, nil
}

func (c *Check) parseStage() (err error) {
	if c.Name == "phase" {
		c.Allowed, err = ParsePhases(c.Annotation)
		return err
	}
	if c.Allowed = []string{c.Text}; !slices.Contains(Sides, c.Text) {
		return errorf(c.Annotation, "there is no side %s%s", text.Quote(c.Text), spell.Hint(c.Text, Sides))
	}
	return nil
}

func (c *Check) parseArgument(f *schema.Func) error {
	words := strings.Fields(c.Text)
	bounds := strings.Join(words[min(1, len(words)):], "")
	switch {
	case c.Name == "own-id" && len(words) != 1:
		return errorf(c.Annotation, "expected the name of one parameter, as in `@own-id item`")
	case c.Name != "own-id" && !strings.Contains(bounds, ".."):
		return errorf(c.Annotation, "expected the name of a parameter and its bounds, as in `@%s x 1..64`", c.Name)
	}
	if err := c.follow(f, words[0]); err != nil {
		return err
	}
	c.enter(c.Name != "length")

	switch kind := c.Type.Kind(); {
	case c.Name == "range" && kind >= schema.KindS8 && kind <= schema.KindF64:
		return c.parseBounds(bounds, c.Type)
	case c.Name == "length" && (kind == schema.KindString || kind == schema.KindList):
		return c.parseBounds(bounds, nil)
	case c.Name == "own-id" && kind == schema.KindString:
		return nil
	}
	want := map[string]string{"range": "a number", "length": "a string or a list", "own-id": "a string"}[c.Name]
	return errorf(c.Annotation, "%s must be %s, but it is a `%s`", text.Quote(words[0]), want, c.Type)
}

// follow resolves a path such as "route.stops[].x".
func (c *Check) follow(f *schema.Func, path string) error {
	fields, what := f.Params, "parameter"
	for i, part := range strings.Split(path, ".") {
		if i > 0 {
			c.enter(true)
			if kind := c.Type.Kind(); kind != schema.KindRecord && kind != schema.KindTuple {
				return errorf(c.Annotation, "a `%s` has no field %s", c.Type, text.Quote(part))
			}
			fields, what = c.Type.Fields(), "field"
		}
		name, _, _ := strings.Cut(part, "[]")
		n, err := c.choose(fields, what, strings.TrimPrefix(name, "%"))
		if err != nil {
			return err
		}
		if c.Type = fields[n].Type; i == 0 {
			c.Param = n
		} else {
			c.Path = append(c.Path, Step(n))
		}
		for rest := part[len(name):]; rest != ""; rest = rest[len("[]"):] {
			if c.enter(false); c.Type.Kind() != schema.KindList || !strings.HasPrefix(rest, "[]") {
				return errorf(c.Annotation, "%s does not fit, since `[]` stands for each item of a list", text.Quote(part))
			}
			c.Path, c.Type = append(c.Path, Each), c.Type.Elem()
		}
	}
	return nil
}

func (c *Check) choose(fields []schema.Field, what, name string) (int, error) {
	names := make([]string, len(fields))
	for i, f := range fields {
		if names[i] = f.Name; f.Name == "" {
			names[i] = strconv.Itoa(i)
		}
	}
	if n := slices.Index(names, name); n >= 0 {
		return n, nil
	}
	return 0, errorf(c.Annotation, "there is no %s %s%s", what, text.Quote(name), spell.Hint(name, names))
}

// enter goes inside any options, and perhaps lists too.
func (c *Check) enter(lists bool) {
	for {
		switch kind := c.Type.Kind(); {
		case kind == schema.KindOption:
			c.Path = append(c.Path, Some)
		case kind == schema.KindList && lists:
			c.Path = append(c.Path, Each)
		default:
			return
		}
		c.Type = c.Type.Elem()
	}
}

// parseBounds reads "MIN..MAX" for numbers of type t, or for lengths if t is nil.
func (c *Check) parseBounds(bounds string, t *schema.Type) error {
	if t == nil {
		return setBounds(c, bounds, "length", 0, layout.MaxSize, parseUint)
	}
	switch what, width := "`"+t.String()+"`", 8*int(layout.Of(t).Size()); t.Kind() {
	case schema.KindF32:
		return setBounds(c, bounds, what, -math.MaxFloat32, math.MaxFloat32, func(s string) (float32, error) {
			f, err := strconv.ParseFloat(s, width)
			return float32(f), err
		})
	case schema.KindF64:
		return setBounds(c, bounds, what, -math.MaxFloat64, math.MaxFloat64, func(s string) (float64, error) { return strconv.ParseFloat(s, width) })
	case schema.KindS8, schema.KindS16, schema.KindS32, schema.KindS64:
		most := int64(math.MaxInt64) >> (64 - width)
		return setBounds(c, bounds, what, ^most, most, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) })
	default:
		return setBounds(c, bounds, what, 0, uint64(math.MaxUint64)>>(64-width), parseUint)
	}
}

func parseUint(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) }

// setBounds takes least and most for a bound that is left out.
func setBounds[T int64 | uint64 | float32 | float64](c *Check, bounds, what string, least, most T, parse func(string) (T, error)) error {
	if strings.Contains(bounds, "...") {
		return errorf(c.Annotation, "two dots go between the bounds, as in `0..0.5`")
	}
	low, high, _ := strings.Cut(bounds, "..")
	ends := [2]T{least, most}
	for i, s := range []string{low, strings.TrimPrefix(high, "=")} {
		if s == "" {
			continue
		}
		n, err := parse(strings.ReplaceAll(s, "_", ""))
		if fits := n >= least && n <= most; err != nil || !fits {
			return errorf(c.Annotation, "%s is not a %s, which runs from %v to %v", text.Quote(s), what, least, most)
		}
		ends[i] = n
	}
	if ends[0] > ends[1] {
		return errorf(c.Annotation, "the least bound must come first")
	}
	c.Min, c.Max = fmt.Sprint(ends[0]), fmt.Sprint(ends[1])
	return nil
}
