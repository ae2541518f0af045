package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
)

const goldenFile = "testdata/determinism.txt"

// A setup is a way to run mods that must not change what they do.
type setup struct {
	name    string
	options []runtime.Option
	// deadline is never reached. It chooses the meter that yields.
	deadline time.Duration
	hook     abi.Hook
}

var interpreter = []runtime.Option{runtime.WithInterpreter()}

var setups = []setup{
	{name: "default"},
	{name: "yielding", deadline: time.Hour},
	{name: "interpreter", options: interpreter},
	{name: "yielding interpreter", options: interpreter, deadline: time.Hour},
	{name: "hooked", hook: func(_ abi.Crossing, args abi.Value, next func(abi.Value) (abi.Value, error)) (abi.Value, error) {
		return next(args)
	}},
}

func TestDeterminism(t *testing.T) {
	if os.Getenv("PFX_MOD_BLESS") != "" {
		if err := os.WriteFile(goldenFile, []byte(transcribe(t, setups[0])), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := fs.ReadFile(here(), goldenFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(transcribe(t, s), "\n")); diff != "" {
				t.Errorf("this run (+) differs from %s (-):\n%s", goldenFile, diff)
			}
		})
	}
}

// A transcript plays the scenario, and writes a line for each call.
type transcript struct {
	setup
	t    *testing.T
	text strings.Builder

	host    *runtime.Host[*state]
	pkg     *runtime.Package
	current *mod
}

func transcribe(t *testing.T, s setup) string {
	r := &transcript{setup: s, t: t}
	for _, scene := range scenario {
		l := limits()
		l.Deadline = s.deadline
		if scene.adjust != nil {
			scene.adjust(&l)
		}
		if r.host == nil || l != r.host.Limits() {
			r.host = newHost(t, l, s.options...)
			r.pkg = load(t, r.host, "play")
		}
		r.current = nil
		r.printf("\n# %s", scene.title)
		scene.play(t.Context(), r)
	}
	return strings.TrimPrefix(r.text.String(), "\n")
}

func (r *transcript) printf(format string, args ...any) { fmt.Fprintf(&r.text, format+"\n", args...) }

// mod returns the mod to call: the same one, until it stops.
func (r *transcript) mod() *mod {
	if r.current == nil || r.current.Stopped() {
		r.current = start(r.t, r.host, r.pkg)
		if err := r.current.SetHook(r.hook); err != nil {
			r.t.Fatal(err)
		}
	}
	return r.current
}

// call names a call, and returns the function to give its results to.
func (r *transcript) call(format string, args ...any) func(value any, err error) {
	name := fmt.Sprintf(format, args...)
	return func(value any, err error) {
		switch stop, stopped := errors.AsType[*runtime.ModError](err); {
		case stopped:
			r.printf("%s: %s", name, describeStop(stop))
		case err != nil:
			r.t.Fatalf("%s: %v", name, err)
		case value == nil:
			r.printf("%s, fuel %d", name, r.current.FuelUsed())
		default:
			r.printf("%s = %s, fuel %d", name, describeValue(value), r.current.FuelUsed())
		}
	}
}

func describeStop(e *runtime.ModError) string {
	line := fmt.Sprintf("%s, fuel %d", e.Cause, e.Fuel)
	if e.At != nil {
		line += fmt.Sprintf(", at %s, %d frames", e.At, len(e.Backtrace))
	}
	return line
}

// describeValue gives floats as their bits.
func describeValue(value any) string {
	switch v := value.(type) {
	case float64:
		return describeValue(bitsOfDoubles(v)[0])
	case float32:
		return describeValue(bitsOfSingles(v)[0])
	case []float64:
		return describeValue(bitsOfDoubles(v...))
	case []float32:
		return describeValue(bitsOfSingles(v...))
	case uint64, []uint64, abi.Tuple2[uint64, uint64]:
		return fmt.Sprintf("%016x", v)
	case uint32, []uint32, abi.Tuple2[uint32, uint32]:
		return fmt.Sprintf("%08x", v)
	case string:
		return fmt.Sprintf("%+q", v)
	}
	return fmt.Sprint(value)
}
