package game_test

import (
	"context"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"

	"example.com/game/defence"
	"example.com/game/defence/chat"
	"example.com/game/defence/enemies"
	"example.com/game/defence/towers"
	"example.com/game/names"
)

// What the WIT named keeps its name, and NewHost gives way.
var (
	_ = names.NewHost{}
	_ = names.Host.NewHost
	_ = names.NewHost_[names.Imports_]
)

type state struct{}

func (*state) Towers() towers.Host                  { return count(1000) }
func (*state) Enemies() enemies.Host                { return count(200) }
func (*state) Wave(context.Context) (uint32, error) { return 30, nil }
func (*state) Gold(context.Context) (uint32, error) { return 4, nil }

type count uint32

func (n count) Count(context.Context) (uint32, error) { return uint32(n), nil }

// A relay is an Emitter that calls each of its mods in turn.
type relay struct {
	t    *testing.T
	mods []*defence.Mod[*state]
	// deaf is the number of a mod whose answers are passed over, counted from 1.
	deaf int

	ctx          context.Context
	export, next int
	call         *abi.Call
	cancelled    bool
}

func newRelay(t *testing.T, n int) *relay {
	host, err := defence.NewHost[*state](runtime.GameLimits())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	pkg, err := host.LoadFS(os.DirFS("listener"))
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{t: t}
	for range n {
		m, err := defence.Start(t.Context(), host, pkg, func(*runtime.Mod) *state { return new(state) })
		if err != nil {
			t.Fatal(err)
		}
		r.mods = append(r.mods, m)
	}
	return r
}

func (r *relay) Emit(ctx context.Context, f *schema.Func, export int) (abi.Delivery, *abi.Call) {
	n := export
	for _, i := range defence.API.Exports {
		if n >= 0 && n < len(i.Funcs) && i.Funcs[n] != f {
			r.t.Errorf("export %d is %s, and not %s", export, i.Funcs[n], f)
		}
		n -= len(i.Funcs)
	}
	r.ctx, r.export, r.next, r.cancelled = ctx, export, 0, false
	return r, r.Next()
}

func (r *relay) Next() *abi.Call {
	var err error
	if r.call != nil {
		err, r.call = r.mods[r.next-1].Leave(r.call), nil
	}
	if err == nil && r.next < len(r.mods) && !r.cancelled {
		r.call, err = r.mods[r.next].Enter(r.ctx, r.export)
		r.next++
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return r.call
}

func (r *relay) Filtered(some bool) (*abi.Call, bool) {
	replace := some && r.next != r.deaf
	r.cancelled = !some
	return r.Next(), replace
}

func (r *relay) Cancelled() bool { return r.cancelled }

func TestNewHostLinksEveryImport(t *testing.T) {
	if got, err := newRelay(t, 1).mods[0].CallCensus(t.Context()); got != 1234 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestNotification(t *testing.T) {
	r := newRelay(t, 2)
	defence.EmitKilled(t.Context(), r, 70)
	chat.EmitSaid(t.Context(), r, "hello")
	defence.EmitKilled(t.Context(), nil, 900)
	for _, m := range r.mods {
		if got, err := m.CallHeard(t.Context()); got != 75 || !m.HasOnKilled() || !m.Chat().HasOnSaid() {
			t.Errorf("got %d, %v", got, err)
		}
	}
}

func TestFilter(t *testing.T) {
	r, hit := newRelay(t, 3), defence.Hit{Enemy: 7, Amount: 1}
	for deaf, want := range []float32{8, 4} {
		r.deaf = deaf
		if got, ok := defence.EmitDamage(t.Context(), r, hit, 2); !ok || got != (defence.Hit{Enemy: 7, Amount: want}) {
			t.Errorf("got %v, %t, want an amount of %v", got, ok, want)
		}
	}
	if got, ok := defence.EmitDamage(t.Context(), r, defence.Hit{Amount: 1}, 2); ok || got != (defence.Hit{}) {
		t.Errorf("cancelled, it gave %v, %t", got, ok)
	}
	if got, ok := defence.EmitDamage(t.Context(), nil, hit, 2); !ok || got != hit {
		t.Errorf("with no listener, it gave %v, %t", got, ok)
	}
}

func TestEmitAllocatesNothing(t *testing.T) {
	r, ctx := newRelay(t, 2), context.Background()
	if n := testing.AllocsPerRun(100, func() {
		defence.EmitKilled(ctx, r, 1)
		defence.EmitKilled(ctx, nil, 1)
		defence.EmitDamage(ctx, r, defence.Hit{Enemy: 7, Amount: 1}, 2)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
