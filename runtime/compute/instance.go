package compute

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
)

// The sentinels, which go both ways.
const (
	sentinelFailed   int64 = -1
	sentinelTooSmall int64 = -2
)

const (
	// firstCapacity is the size of the first output buffer. Each later one is growth times the last.
	firstCapacity = 64 << 10
	growth        = 4
	// importFuel is the price of calling the host, as it is for a mod.
	importFuel = 100
)

var (
	errGaveUp   = errors.New("it returned -1, for an error of its own")
	errTooSmall = errors.New("its output did not fit")
)

// An instance is a sandbox of a module, and the call that it is serving.
type instance struct {
	module *Module
	box    *engine.Sandbox // nil until it is needed
	dirty  bool
	job
}

// A job is one call to a module, over all its attempts.
type job struct {
	ctx      context.Context
	deadline time.Time
	question *question
	fuel     int64 // that is left
	asked    bool  // whether an import has been called
}

func (m *Module) newJob(ctx context.Context, q *question) job {
	return job{ctx: ctx, deadline: time.Now().Add(m.budget.WallTime), question: q, fuel: int64(m.budget.Fuel)}
}

func (in *instance) close() {
	if in.box != nil {
		in.box.Close()
		in.box = nil
	}
}

// start gives the instance a new sandbox and runs start-up, on a budget of its own.
func (in *instance) start() error {
	if err := in.renew(); err != nil {
		return err
	}
	in.box.SetFuel(int64(in.module.budget.Fuel))
	err := in.box.Start(0)
	if err == nil && in.module.manifest.InitExport != "" {
		err = in.box.Func(initEntry).Call(nil)
	}
	if err != nil {
		return fmt.Errorf("in start-up, %w", err)
	}
	return nil
}

func (in *instance) renew() (err error) {
	in.close()
	in.box, err = in.module.program.NewSandbox(in.module.limits.forEngine(in.module.budget), in)
	return err
}

// reset puts the instance in the state that start-up leaves.
func (in *instance) reset() error {
	clean := in.module.clean
	switch {
	case clean == nil:
		return in.start()
	case in.box == nil:
		if err := in.renew(); err != nil {
			return err
		}
	case !in.dirty:
		return nil
	}
	box, err := in.box.Restore(clean)
	if err != nil {
		in.close()
		return err
	}
	in.box, in.dirty = box, false
	return nil
}

// run returns the module's output, which lies in its memory. Every attempt begins clean,
// and they all share the job's fuel and time.
func (in *instance) run() ([]byte, error) {
	most := in.module.limits.OutputBytes
	for capacity := min(firstCapacity, most); ; capacity = int(min(int64(capacity)*growth, int64(most))) {
		if err := in.reset(); err != nil {
			return nil, err
		}
		in.dirty = true
		in.box.SetFuel(in.fuel)
		output, err := in.attempt(uint32(capacity))
		in.fuel = max(in.box.Fuel(), 0)
		switch {
		case errors.Is(err, errTooSmall):
			if capacity == most {
				return nil, fmt.Errorf("%w in the largest buffer, of %d bytes", err, most)
			}
		case err != nil && capacity > firstCapacity:
			return nil, fmt.Errorf("it returned -2 for a larger buffer, and with one of %d bytes, %w", capacity, err)
		default:
			return output, err
		}
	}
}

func (in *instance) attempt(capacity uint32) ([]byte, error) {
	if err := in.Poll(); err != nil {
		return nil, err
	}
	envelope := in.question.envelope
	inputAt, input, err := in.alloc(uint32(len(envelope)))
	if err != nil {
		return nil, err
	}
	copy(input, envelope)
	outputAt, _, err := in.alloc(capacity)
	if err != nil {
		return nil, err
	}
	stack := [4 + engine.SpareSlots]uint64{uint64(inputAt), uint64(len(envelope)), uint64(outputAt), uint64(capacity)}
	if err := in.box.Func(computeEntry).Call(stack[:]); err != nil {
		return nil, err
	}
	switch written := int64(stack[0]); {
	case written == sentinelFailed:
		return nil, errGaveUp
	case written == sentinelTooSmall:
		return nil, errTooSmall
	case written < 0:
		return nil, violation("it returned %d, which is neither a length nor a sentinel", written)
	case written > int64(capacity):
		return nil, violation("it claims to have written %d bytes to a buffer of %d", written, capacity)
	default:
		if err := in.charge(written); err != nil {
			return nil, err
		}
		return in.span("its output", outputAt, uint32(written))
	}
}

func (in *instance) alloc(size uint32) (address uint32, buffer []byte, err error) {
	stack := [1 + engine.SpareSlots]uint64{uint64(size)}
	if err := in.box.Func(allocEntry).Call(stack[:]); err != nil {
		return 0, nil, err
	}
	buffer, err = in.span("the buffer from `alloc`", uint32(stack[0]), size)
	return uint32(stack[0]), buffer, err
}

// span returns a part of memory that the module has named. It is good until wasm next runs.
func (in *instance) span(what string, address, size uint32) ([]byte, error) {
	memory, end := in.box.Memory(theMemory).Bytes(), uint64(address)+uint64(size)
	if end > uint64(len(memory)) {
		return nil, violation("%s is out of bounds: %d bytes at %d, in a memory of %d", what, size, address, len(memory))
	}
	return memory[address:end], nil
}

func violation(format string, args ...any) error {
	return &engine.Trap{Cause: engine.Trapped, Reason: fmt.Sprintf(format, args...)}
}

func (in *instance) charge(n int64) error {
	if in.box.SetFuel(in.box.Fuel() - n); in.box.Fuel() < 0 {
		return &engine.Trap{Cause: engine.Fuel}
	}
	return nil
}

// Poll implements [engine.Host].
func (in *instance) Poll() error {
	if time.Until(in.deadline) < 0 {
		return fmt.Errorf("it ran for more than %v: %w", in.module.budget.WallTime, context.DeadlineExceeded)
	}
	return in.ctx.Err()
}

// CallHost implements [engine.Host].
func (in *instance) CallHost(index int, stack []uint64) error {
	in.asked = true
	if err := in.charge(importFuel); err != nil {
		return err
	}
	query, err := in.span("an import's argument", uint32(stack[0]), uint32(stack[1]))
	if err != nil {
		return err
	}
	out, err := in.span("an import's buffer", uint32(stack[2]), uint32(stack[3]))
	if err != nil {
		return err
	}
	if err := in.charge(int64(len(query))); err != nil {
		return err
	}
	answer := in.question.narrative
	if index == kbRead {
		answer = in.question.blocks[string(query)]
	}
	result := int64(len(answer))
	switch {
	case answer == nil:
		result = sentinelFailed
	case len(answer) > len(out):
		result = sentinelTooSmall
	default:
		if err := in.charge(result); err != nil {
			return err
		}
		copy(out, answer)
	}
	stack[0] = uint64(result)
	return nil
}
