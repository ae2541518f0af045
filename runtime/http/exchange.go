package http

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	api "github.com/pfx-mod/pfx/runtime/mods/http"
)

// An account has the requests of all the instances of one mod.
type account struct {
	rate *rate.Limiter

	mu   sync.Mutex
	open map[api.Pending]*exchange
}

// An exchange is a request, from when it is sent until its answer is taken.
type exchange struct {
	mod    *runtime.Mod
	cancel context.CancelFunc
	answer *answer // nil until it arrives
}

// An answer is how a request ended. Whoever has it must discard it.
type answer struct {
	response api.Response
	draft    *folder.Draft // of a download that succeeded
	err      error

	tick uint64 // in which it arrived
	time time.Time
}

func (a *answer) discard() {
	if a != nil && a.draft != nil {
		a.draft.Discard()
		a.draft = nil
	}
}

// admits reports whether m may send another request, and if so counts it.
func (a *account) admits(m *runtime.Mod, c *Config) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	// A mod that is rolled back loses handles without dropping them. Their answers
	// give way when room is short, or nothing would ever free it.
	short := a.count(m) >= c.InFlight
	for id, x := range a.open {
		if x.mod.Stopped() || short && x.mod == m && x.answer != nil && time.Since(x.answer.time) > c.Timeout {
			a.end(id)
		}
	}
	return a.count(m) < c.InFlight && a.rate.Allow()
}

func (a *account) count(m *runtime.Mod) (n int) {
	for _, x := range a.open {
		if x.mod == m {
			n++
		}
	}
	return n
}

// start runs work on a goroutine of its own.
func (a *account) start(id api.Pending, m *runtime.Mod, timeout time.Duration, work func(context.Context) *answer) {
	// The context is not the call's, which may end as soon as the call does.
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open[id] = &exchange{mod: m, cancel: cancel}
	go func() {
		defer cancel()
		if ans := work(ctx); !a.deliver(id, ans) {
			ans.discard()
		}
	}()
}

// deliver reports whether the answer is still wanted. It reads the tick under
// the lock, so no answer can turn up between two polls in one tick.
func (a *account) deliver(id api.Pending, ans *answer) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	x := a.open[id]
	if x != nil {
		ans.tick, ans.time, x.answer = inner.Of(x.mod).Ticks(), time.Now(), ans
	}
	return x != nil
}

// take returns the answer to one of m's requests, or nil if it is not yet visible.
func (a *account) take(id api.Pending, m *runtime.Mod) *answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch x := a.open[id]; {
	case x == nil || x.mod != m:
		return &answer{err: failure(api.ErrorGone)}
	case x.answer == nil || x.answer.tick == inner.Of(m).Ticks():
		return nil
	default:
		delete(a.open, id)
		return x.answer
	}
}

// drop cancels one of m's requests, without waiting for its goroutine.
func (a *account) drop(id api.Pending, m *runtime.Mod) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if x := a.open[id]; x != nil && x.mod == m {
		a.end(id)
	}
}

func (a *account) end(id api.Pending) {
	a.open[id].cancel()
	a.open[id].answer.discard()
	delete(a.open, id)
}
