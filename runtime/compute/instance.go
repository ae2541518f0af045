package compute

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/internal/engine"
	"github.com/pfx-mod/pfx/runtime/internal/pool"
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
	box    *engine.Sandbox
	*job   // nil while it is idle
}

// A job is one call to a module, over all its attempts. They share its fuel and time.
type job struct {
	ctx      context.Context
	deadline time.Time // zero until it has an instance
	question question
	fuel     int64 // that is left
	capacity int   // of the output buffer, for the next attempt
	asked    bool  // whether an import has been called
}

func (m *Module) newJob(ctx context.Context, q question) *job {
	return &job{ctx: ctx, question: q, fuel: int64(m.budget.Fuel), capacity: min(firstCapacity, m.limits.OutputBytes)}
}

// serve gives the instance a job. The clock starts here, so waiting for a turn is free.
func (in *instance) serve(j *job) {
	if in.job = j; j.deadline.IsZero() {
		j.deadline = time.Now().Add(in.module.budget.WallTime)
	}
}

// newInstance returns an instance in the state that start-up leaves.
func (m *Module) newInstance(_ context.Context, j *job) (_ *instance, err error) {
	in := &instance{module: m}
	in.serve(j)
	if in.box, err = m.program.NewSandbox(m.limits.forEngine(m.budget), in); err != nil {
		return nil, err
	}
	if m.clean == nil {
		err = in.start()
	} else {
		err = in.restore()
	}
	if err != nil {
		in.box.Close()
		return nil, err
	}
	return in, nil
}

// start runs start-up, on a budget of its own.
func (in *instance) start() error {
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

func (in *instance) restore() error {
	box, err := in.box.Restore(in.module.clean)
	if box != nil {
		in.box = box
	}
	return err
}

// reset makes a used instance clean, if it can.
func (in *instance) reset() bool {
	err := in.restore()
	in.job = nil
	return err == nil
}

func (in *instance) close() error {
	in.box.Close()
	return nil
}

// run makes one attempt, and returns the module's output, which lies in its memory. The
// error is [pool.ErrAgain] if the job is to be tried with a larger buffer.
func (in *instance) run(j *job) ([]byte, error) {
	in.serve(j)
	in.box.SetFuel(j.fuel)
	output, err := in.attempt(uint32(j.capacity))
	j.fuel = max(in.box.Fuel(), 0)
	switch most := in.module.limits.OutputBytes; {
	case errors.Is(err, errTooSmall) && j.capacity < most:
		j.capacity = int(min(int64(j.capacity)*growth, int64(most)))
		return nil, pool.ErrAgain
	case errors.Is(err, errTooSmall):
		return nil, fmt.Errorf("%w in the largest buffer, of %d bytes", err, most)
	case err != nil && j.capacity > firstCapacity:
		return nil, fmt.Errorf("it returned -2 for a larger buffer, and with one of %d bytes, %w", j.capacity, err)
	}
	return output, err
}

func (in *instance) attempt(capacity uint32) ([]byte, error) {
	if err := in.Poll(); err != nil {
		return nil, err
	}
	envelope := in.question.envelope
	inputAt, err := in.alloc(uint32(len(envelope)))
	if err != nil {
		return nil, err
	}
	in.box.Memory(theMemory).Write(uint64(inputAt), envelope)
	outputAt, err := in.alloc(capacity)
	if err != nil {
		return nil, err
	}
	stack := [4 + engine.SpareSlots]uint64{uint64(inputAt), uint64(len(envelope)), uint64(outputAt), uint64(capacity)}
	if err := in.box.Func(computeEntry).Call(stack[:]); err != nil {
		return nil, err
	}
	switch written := int64(stack[0]); {
	case written == sentinelFailed:
		return nil, in.gaveUp(outputAt, capacity)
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
		return in.view(outputAt, uint32(written)), nil
	}
}

// gaveUp returns the error for -1, with the message that the module left at the start of
// its output buffer, if any. Anything else there is output that it did not finish.
func (in *instance) gaveUp(outputAt, capacity uint32) error {
	buffer := in.view(outputAt, min(capacity, firstCapacity))
	var left struct {
		Error string `json:"error"`
	}
	if json.NewDecoder(bytes.NewReader(buffer)).Decode(&left) != nil || left.Error == "" {
		return errGaveUp
	}
	return fmt.Errorf("%w: %s", errGaveUp, left.Error)
}

func (in *instance) alloc(size uint32) (address uint32, err error) {
	stack := [1 + engine.SpareSlots]uint64{uint64(size)}
	if err := in.box.Func(allocEntry).Call(stack[:]); err != nil {
		return 0, err
	}
	return uint32(stack[0]), in.check("the buffer from `alloc`", uint32(stack[0]), size)
}

// check returns an error unless a part of memory that the module has named is there.
func (in *instance) check(what string, address, size uint32) error {
	if have := in.box.Memory(theMemory).Size(); uint64(address)+uint64(size) > have {
		return violation("%s is out of bounds: %d bytes at %d, in a memory of %d", what, size, address, have)
	}
	return nil
}

// view returns a part that has been checked. It is good until the memory is next used.
func (in *instance) view(address, size uint32) []byte {
	return in.box.Memory(theMemory).View(uint64(address), uint64(size))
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
	queryAt, querySize, outAt, outSize := uint32(stack[0]), uint32(stack[1]), uint32(stack[2]), uint32(stack[3])
	if err := cmp.Or(in.check("an import's argument", queryAt, querySize), in.check("an import's buffer", outAt, outSize)); err != nil {
		return err
	}
	if err := in.charge(int64(querySize)); err != nil {
		return err
	}
	answer := in.question.narrative
	if index == kbRead {
		answer = in.question.blocks[string(in.view(queryAt, querySize))]
	}
	result := int64(len(answer))
	switch {
	case answer == nil:
		result = sentinelFailed
	case uint64(len(answer)) > uint64(outSize):
		result = sentinelTooSmall
	default:
		if err := in.charge(result); err != nil {
			return err
		}
		in.box.Memory(theMemory).Write(uint64(outAt), answer)
	}
	stack[0] = uint64(result)
	return nil
}
