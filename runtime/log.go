package runtime

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/text"
)

// maxBacklog is how many lines wait for a game that never takes them, unless
// one tick allows more.
const maxBacklog = 4096

// TakeLog returns the lines that the mod has logged since it was last called.
// Each is safe to print: control characters are spelt as escapes.
func (m *Mod) TakeLog() []string {
	m.log.mu.Lock()
	defer m.log.mu.Unlock()
	lines := m.log.lines
	m.log.lines = nil
	m.log.waiting.Store(len(m.log.errors) > 0)
	return lines
}

// DroppedLines returns how many lines have been thrown away in all, for passing
// [LogLimits.LinesPerTick] or because 4,096 were waiting to be taken.
func (m *Mod) DroppedLines() uint64 {
	m.log.mu.Lock()
	defer m.log.mu.Unlock()
	return m.log.dropped
}

// logHost serves pfx:mods/log.
type logHost struct{}

func (logHost) Line(ctx context.Context, line string) error {
	m := Caller(ctx)
	m.log.add(line, m.ticks.Load())
	return nil
}

type logBuffer struct {
	waiting atomic.Bool // whether there are lines or errors

	mu      sync.Mutex
	limits  LogLimits
	lines   []string
	errors  []*ModError // see [probe.TakeErrors]
	tick    uint64
	kept    int // in that tick
	dropped uint64
}

func (b *logBuffer) setLimits(limits LogLimits) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limits = limits
}

func (b *logBuffer) add(line string, tick uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if tick != b.tick {
		b.tick, b.kept = tick, 0
	}
	if b.kept >= b.limits.LinesPerTick || len(b.lines) >= max(maxBacklog, b.limits.LinesPerTick) {
		b.dropped++
		return
	}
	b.kept++
	// Escapes lengthen a line, so it is cut again. The clone lets go of the rest.
	line = text.Cut(text.Safe(text.Cut(line, b.limits.LineBytes)), b.limits.LineBytes)
	b.lines = append(b.lines, strings.Clone(line))
	b.waiting.Store(true)
}

func (b *logBuffer) counters(tick uint64) (kept, dropped uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if tick == b.tick {
		kept = uint64(b.kept)
	}
	return kept, b.dropped
}

func (b *logBuffer) setCounters(tick, kept, dropped uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tick, b.kept, b.dropped = tick, int(kept), dropped
}

// TakeErrors returns the errors that have ended the mod's calls since it was last called.
func (p probe) TakeErrors() []*ModError {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	errs := p.log.errors
	p.log.errors = nil
	p.log.waiting.Store(len(p.log.lines) > 0)
	return errs
}

func (b *logBuffer) addError(e *ModError) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.errors) < mostErrors {
		b.errors = append(b.errors, e)
		b.waiting.Store(true)
	}
}
