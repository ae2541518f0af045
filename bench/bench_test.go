package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
)

// steady returns a side that claims to take so long for each operation.
func steady(name string, each time.Duration, answer uint64) side {
	return side{name: name, turn: func(n int) reading { return reading{wall: time.Duration(n) * each, answer: answer} }}
}

func testLab(out *strings.Builder) *lab {
	return &lab{options: options{peers: regexp.MustCompile("^[^x]")}, table: table{out: out}}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	testLab(&out).compare(contest{work: "work", per: 10, ours: steady("pfx", 300, 1), peers: []side{
		steady("slow", 60_000, 1).beaten(20),
		steady("quick", 150, 1).within(1.6),
		steady("xcluded", 1, 2),
		{name: "absent", goal: 1},
	}})
	const want = "work 30.0 ns slow 6.00 µs 0.0050 (0.0050–0.0050) ≤ 0.050 yes " +
		"quick 15.0 ns 2.00 (2.00–2.00) ≤ 1.60 NO " +
		"absent not run ≤ 1.00"
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnotherAnswerEndsTheRun(t *testing.T) {
	defer func() {
		if f, ok := recover().(failure); !ok || !strings.Contains(f.Error(), "wrong answered 2") {
			t.Errorf("got %v, want a failure that names the peer", f)
		}
	}()
	testLab(nil).measure(contest{ours: steady("pfx", 300, 1), peers: []side{steady("wrong", 300, 2)}})
}

func TestSpread(t *testing.T) {
	if got, want := spreadOf([]float64{900, 2, 4, 1, 3, 6}), (spread{2, 3.5, 6}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCountDepth(t *testing.T) {
	const recursion, fib27 = 0, 196418
	run := func(limit int32) ([]uint64, error) {
		p := unbundle(countDepth(kernelsMod, limit)).compile(wazero.NewRuntimeConfigInterpreter())
		defer p.close()
		return p.start().ExportedFunction("run").Call(ctx, recursion)
	}
	// So many calls stay under this limit only if each gives its frame back.
	if got, err := run(40); err != nil || got[0] != fib27 {
		t.Errorf("with room for 40 frames, got %v, %v", got, err)
	}
	if _, err := run(10); err == nil {
		t.Error("with room for 10 frames, it did not trap")
	}
}
