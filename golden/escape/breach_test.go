package escape

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// breaches are attacks on a game that has left a door open. The name of each is
// what the gate must say of it.
func breaches() []attack {
	through := func(name string, mistake func(context.Context, *state) error) attack {
		return attack{name: name, mod: running(code().Call(blunder)).wrapped, blunder: mistake}
	}
	hang := through("hung the game", func(context.Context, *state) error {
		time.Sleep(time.Hour)
		return nil
	})
	hang.caps.wall = 300 * time.Millisecond
	return []attack{
		{
			name: "of CPU time", want: runtime.CauseFuel, mod: running(forever(code())).wrapped,
			limits: boundless, caps: caps{run: 50 * time.Millisecond},
		},
		{
			name: "of memory", mod: running(push(0, 1, 1<<29).Op(wasm.OpMemoryFill)).pages(1 << 13).wrapped,
			limits: func(l *runtime.Limits) { boundless(l); l.MemoryBytes = 1 << 29 }, caps: caps{memory: 96 << 20},
		},
		{name: "not fuel", want: runtime.CauseFuel, mod: running(code()).wrapped},
		hang,
		through("ended the game", func(context.Context, *state) error {
			go panic("beyond any recover")
			time.Sleep(time.Hour)
			return nil
		}),
		through("harmed the healthy mod", func(_ context.Context, s *state) error { return s.arena.mods[0].Close() }),
		through("left the game with 1 tokens", func(ctx context.Context, s *state) error {
			_, err := s.NewToken(ctx)
			return err
		}),
	}
}

// TestEscapeIsNoticed shows that the gate can fail, in each way that it has.
func TestEscapeIsNoticed(t *testing.T) {
	for _, a := range breaches() {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			if v := tryInChild(t, a); !strings.Contains(v.Escape, a.name) {
				t.Errorf("the verdict is %+v", v)
			}
		})
	}
}
