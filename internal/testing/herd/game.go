package herd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/pfx-mod/pfx/internal/testing/herd/field"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

// A Game notes each call that reaches it.
type Game struct {
	Calls []string
	// Price is what Hurt charges for each point.
	Price uint64
	// OnCall, if set, gives the error of each call.
	OnCall func(ctx context.Context, call string) error
}

var _ field.Host = (*Game)(nil)

// ErrRefused is an error for [Game.OnCall] to give.
var ErrRefused = errors.New("refused")

func (g *Game) note(ctx context.Context, call ...any) error {
	g.Calls = append(g.Calls, strings.TrimSpace(fmt.Sprintln(call...)))
	if g.OnCall == nil {
		return nil
	}
	return g.OnCall(ctx, g.Calls[len(g.Calls)-1])
}

// The rows of the tables, which the methods give too.

func position(id uint32) field.Vec2 {
	return field.Vec2{X: float32(id), Y: math.Float32frombits(0xff7ffffe + id%4)} // half are not numbers
}

func health(id uint8) float32 { return position(uint32(id)).Y }

func beast(id int64) field.Beast {
	b := field.Beast{Kind: field.Kind(uint64(id) % 3), Alive: id%2 == 0, Marks: field.Marks(id), Initial: rune(0xd7f0 + id), Age: int16(-id)}
	if b.Place.F0, b.Place.F1 = health(uint8(id)), math.Float64frombits(math.MaxUint64-uint64(id&1)<<60); id%3 == 0 {
		b.Mate = abi.Some(field.KindHen)
	}
	return b
}

func tag(id int8) field.Trio {
	return field.Trio{A: uint8(id), B: id > 5, C: field.Kind(uint8(id) % 3)}
}

func mood(id uint16) int8 { return int8(-id) }

// Tables returns one for each import, with n rows.
func Tables(n int) []abi.AnyTable {
	return []abi.AnyTable{
		filled(field.NewPositionTable(), n, position), filled(field.NewHealthTable(), 8*n, health),
		filled(field.NewLookUpTable(), n, beast), filled(field.NewTagTable(), 8*n, tag), filled(field.NewMoodTable(), n, mood),
	}
}

func filled[T any, N uint8 | int8 | uint16 | uint32 | int64](t *abi.Table[T], n int, row func(N) T) *abi.Table[T] {
	rows := make([]T, n)
	for i := range rows {
		rows[i] = row(N(i))
	}
	must.Do(t.Set(rows))
	return t
}

// Position implements [field.Host], as the rest do.
func (g *Game) Position(ctx context.Context, id uint32) (field.Vec2, error) {
	return position(id), g.note(ctx, "position", id)
}

// Health is a table.
func (g *Game) Health(ctx context.Context, id uint8) (float32, error) {
	return health(id), g.note(ctx, "health", id)
}

// LookUp is a table.
func (g *Game) LookUp(ctx context.Context, id int64) (field.Beast, error) {
	return beast(id), g.note(ctx, "look-up", id)
}

// Tag is a table.
func (g *Game) Tag(ctx context.Context, id int8) (field.Trio, error) {
	return tag(id), g.note(ctx, "tag", id)
}

// Mood is a table.
func (g *Game) Mood(ctx context.Context, id uint16) (int8, error) {
	return mood(id), g.note(ctx, "mood", id)
}

// Push is queued.
func (g *Game) Push(ctx context.Context, id uint32, to field.Vec2) error {
	return g.note(ctx, "push", id, math.Float32bits(to.X), math.Float32bits(to.Y))
}

// Tame is queued.
func (g *Game) Tame(ctx context.Context, b field.Beast) error { return g.note(ctx, "tame", b) }

// Haul is queued.
func (g *Game) Haul(ctx context.Context, l field.Load) error { return g.note(ctx, "haul", l) }

// Hurt is queued.
func (g *Game) Hurt(ctx context.Context, amount float64) error {
	if err := runtime.Caller(ctx).Charge(g.Price * uint64(amount)); err != nil {
		return err
	}
	return g.note(ctx, "hurt", amount)
}

// Whistle is queued.
func (g *Game) Whistle(ctx context.Context) error { return g.note(ctx, "whistle") }

// Count returns how many calls have come before it.
func (g *Game) Count(ctx context.Context, n uint32) (uint32, error) {
	return uint32(len(g.Calls)), g.note(ctx, "count", n)
}

// Name makes the mod allocate.
func (g *Game) Name(ctx context.Context, n uint32) (string, error) {
	return fmt.Sprint(n), g.note(ctx, "name", n)
}
