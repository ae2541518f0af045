package runtime

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
)

// A snapshot of a script is its interpreter's memory, and fits no other build of that. So a
// stored one carries the interpreter, and the mod runs on it until it next starts.

// code is what a package's mods run.
type code struct {
	script  *script.Program // nil unless the entry is a script
	program *canon.Program
}

// otherCode makes a package's code on another interpreter than its own, and keeps the latest.
type otherCode struct {
	build func(ctx context.Context, interpreter []byte) (*code, *Refusal)

	mu     sync.Mutex
	latest *code
}

// codeFor returns the code that a state fits.
func (p *Package) codeFor(s *inner.ScriptState) (*code, error) {
	switch {
	case p.script == nil:
		return &p.code, nil
	case s.World != p.script.World:
		return nil, errors.New("the state is of a script that had other functions to call, so only a saved game can bring it over")
	case len(s.Interpreter) == 0 || bytes.Equal(s.Interpreter, p.script.Interpreter):
		return &p.code, nil
	}
	p.other.mu.Lock()
	defer p.other.mu.Unlock()
	if latest := p.other.latest; latest != nil && bytes.Equal(latest.script.Interpreter, s.Interpreter) {
		return latest, nil
	}
	if err := p.host.acquire(); err != nil {
		return nil, err
	}
	defer p.host.end()
	if limit := p.limits.ComponentBytes; int64(len(s.Interpreter)) > limit {
		return nil, fmt.Errorf("the state's interpreter passes the limit of %d bytes", limit)
	}
	built, r := p.other.build(context.Background(), s.Interpreter)
	if r != nil {
		return nil, fmt.Errorf("on the state's interpreter, it %s", r.Reason)
	}
	goruntime.AddCleanup(built, (*canon.Program).Close, built.program)
	p.other.latest = built
	return built, nil
}
