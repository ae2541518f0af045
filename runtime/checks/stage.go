package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
)

// A Side is one end of a networked game.
type Side string

// The sides.
const (
	Client Side = "client"
	Server Side = "server"
)

// A stage is where and when a call is made. It travels in the context, since one
// host may serve both sides, or several matches that are in different phases.
type stage struct {
	context.Context
	side  Side
	phase string
}

type stageKey struct{}

func (s *stage) Value(key any) any {
	switch key.(type) {
	case stageKey:
		return s
	case inner.PhaseKey:
		return &s.phase
	}
	return s.Context.Value(key)
}

var nowhere stage

func stageOf(ctx context.Context) *stage {
	if s, ok := ctx.Value(stageKey{}).(*stage); ok {
		return s
	}
	return &nowhere
}

// WithSide returns a context for starting and calling mods on one side. Without
// it, every import that has a @side is closed.
func WithSide(ctx context.Context, side Side) context.Context {
	return &stage{ctx, side, stageOf(ctx).phase}
}

// WithPhase returns a context for starting and calling mods in one of the world's
// @phases. Without it, every import that has a @phase is closed.
func WithPhase(ctx context.Context, phase string) context.Context {
	return &stage{ctx, stageOf(ctx).side, phase}
}

// OnSide checks that ctx is for the given side.
func OnSide(ctx context.Context, side Side) error {
	if now := stageOf(ctx).side; now != side {
		return offStage("side", string(now), string(side))
	}
	return nil
}

// InPhase checks that ctx is for one of the given phases.
func InPhase(ctx context.Context, phases ...string) error {
	if now := stageOf(ctx).phase; !slices.Contains(phases, now) {
		return offStage("phase", now, strings.Join(phases, ", "))
	}
	return nil
}

func offStage(what, now, allowed string) error {
	found := fmt.Sprintf("since the %s is %s", what, text.Quote(now))
	if now == "" {
		found = "since the game has set no " + what
	}
	return &Error{"@" + what + " " + allowed, found}
}
