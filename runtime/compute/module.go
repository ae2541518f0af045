package compute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/pool"
)

// A Module is a compute module that has been checked, compiled and started. It is safe
// for concurrent use, and no failure of one call affects another.
type Module struct {
	host     *Host
	manifest Manifest
	limits   *Limits
	budget   Budget
	schemas  *schemaSet

	program   *engine.Program
	clean     *engine.State // nil if each call needs a start-up of its own
	instances *pool.Pool[instance, *job]
}

// A Result is the outcome of a call.
type Result struct {
	Output Output `json:"output"`
	// Fuel is what the call used, in all its attempts. It is set even if the call failed.
	Fuel uint64 `json:"fuel"`
}

func (h *Host) newModule(ctx context.Context, p Pair) (*Module, error) {
	m := &Module{host: h, manifest: p.Manifest, limits: &h.config.Limits}
	if err := p.check(m.limits); err != nil {
		return nil, err
	}
	m.budget = m.limits.grants(m.manifest)
	var err error
	if m.schemas, err = newSchemaSet(&m.manifest); err != nil {
		return nil, InvalidManifest.errorf("%s: %w", manifestName, err)
	}
	graph, entries, err := link(&m.manifest, p.Wasm)
	if err == nil {
		// There is always a wall time, so the code must always come back to look at the clock.
		m.program, err = h.engine.Load(ctx, sha256.Sum256(p.Wasm), graph, entries, engine.Options{Yield: true})
	}
	switch {
	case errors.Is(err, engine.ErrClosed) || err != nil && ctx.Err() != nil:
		return nil, m.failure(err)
	case err != nil:
		return nil, InvalidModule.errorf("module `%s`: %w", m.manifest.ModuleID, err)
	}
	if err := m.startUp(ctx); err != nil {
		m.program.Close()
		return nil, m.failure(err)
	}
	recipe := pool.Recipe[instance, *job]{Name: "the module", Size: m.limits.Instances, Make: m.newInstance, Close: (*instance).close}
	if m.clean != nil {
		recipe.Reset = (*instance).reset
	}
	m.instances = pool.New(recipe)
	return m, nil
}

// startUp keeps the state that every call is to begin from, if there can be one.
func (m *Module) startUp(ctx context.Context) error {
	j := m.newJob(ctx, question{})
	in, err := m.newInstance(ctx, j)
	if err == nil {
		defer in.box.Close()
	}
	switch {
	case j.asked: // so what it does, and whether it fails, depends on each call's input
		return nil
	case err != nil || m.program.MovesReferences():
		return err
	}
	m.clean = new(engine.State)
	return in.box.Capture(m.clean)
}

// Manifest returns the module's manifest.json.
func (m *Module) Manifest() Manifest { return m.manifest }

// Budget returns what each call may use.
func (m *Module) Budget() Budget { return m.budget }

// CacheError returns why the compiled code could not be kept in [Config.Cache], or nil.
// The module works either way.
func (m *Module) CacheError() error { return m.program.CacheError() }

// Run calls the module on a clean instance, and changes nothing. While every instance
// is in use it waits, for as long as ctx allows.
func (m *Module) Run(ctx context.Context, input Input) (r Result, err error) {
	q, err := m.ask(input)
	if err != nil {
		return r, InvalidInput.errorf("the input for module `%s`: %w", m.manifest.ModuleID, err)
	}
	j := m.newJob(ctx, q)
	var output Output
	var invalid error
	err = m.instances.Lend(ctx, j, func(in *instance) error {
		data, err := in.run(j)
		if err == nil {
			output, invalid = m.accept(data, m.host.config.Now())
		}
		return err
	})
	switch r.Fuel = m.budget.Fuel - uint64(j.fuel); {
	case err != nil:
		return r, m.failure(err)
	case invalid != nil:
		return r, InvalidOutput.errorf("the output of module `%s`: %w", m.manifest.ModuleID, invalid)
	}
	r.Output = output
	return r, nil
}

// accept reads what the module wrote, and holds it to the manifest.
func (m *Module) accept(data []byte, now time.Time) (Output, error) {
	out, err := parseOutput(data, now.UTC())
	if err != nil {
		return out, err
	}
	if want := m.manifest.BattleReportKind; want != "" {
		var report struct {
			Kind string `json:"kind"`
		}
		if jsonv2.Unmarshal(out.BattleReport, &report) != nil || report.Kind != want {
			return out, fmt.Errorf("the `kind` of `battle_report` must be %s, as the manifest says", text.Quote(want))
		}
	}
	return out, m.schemas.check(func(v *validator) error {
		if err := v.validate(v.report, out.BattleReport); err != nil {
			return fmt.Errorf("`battle_report` %w", err)
		}
		return v.validateBlocks(out.NewKeyBlocks)
	})
}

// failure explains why start-up or a call did not finish.
func (m *Module) failure(err error) *Error {
	e := ModuleFailed.errorf("module `%s`: %w", m.manifest.ModuleID, err)
	switch trap, trapped := errors.AsType[*engine.Trap](err); {
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		e.Cause = runtime.CauseDeadline
	case trapped && trap.Cause != engine.HostError:
		e.Cause = runtime.Cause(trap.Cause.String())
	case errors.Is(err, engine.ErrClosed) || errors.Is(err, pool.ErrClosed):
		return InternalError.errorf("module `%s`: %w", m.manifest.ModuleID, ErrClosed)
	case !errors.Is(err, errGaveUp) && !errors.Is(err, errTooSmall):
		e.Code = InternalError
	}
	if e.Cause == runtime.CauseFuel || e.Cause == runtime.CauseMemory || errors.Is(err, context.DeadlineExceeded) {
		e.Message += "; " + cmp.Or(m.limits.Shortfall(m.manifest), "a call may use "+m.budget.String())
	}
	return e
}

// Close frees the module. A call that is under way finishes, or fails with [ErrClosed].
func (m *Module) Close() {
	m.host.forget(m)
	m.instances.Close()
	m.program.Close()
}
