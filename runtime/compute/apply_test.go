package compute_test

import (
	"strings"
	"testing"

	ct "github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

// deltas reads "OP PATH VALUE; …", all for the block "a".
func deltas(list string) (all []compute.Delta) {
	for line := range strings.SplitSeq(list, ";") {
		f := strings.Fields(line)
		all = append(all, compute.Delta{Op: compute.Op(f[0]), KeyBlockID: "a", Path: f[1], Value: raw(f[2])})
	}
	return all
}

func TestDeltas(t *testing.T) {
	m := load(t, ct.Module{}.Pair())
	for _, c := range []struct{ state, deltas, want string }{
		{`{"n":9007199254740992}`, "add n 1", `{"n":9007199254740993}`},
		{`{"n":9007199254740992}`, "add n 1.0", `{"n":9007199254740993}`},
		{`{"n":-1}`, "sub n -9223372036854775808", `{"n":9223372036854775807}`},
		{`{"n":-1}`, "sub n 9223372036854775807", `{"n":-9223372036854775808}`},
		{`{"n":0.1}`, "add n 2e-1", `{"n":0.3}`},
		{`{"id":18446744073709551615}`, "set n 1; add n 2; set m.k null", `{"id":18446744073709551615,"m":{"k":null},"n":3}`},
		{`{"l":[1,{"0":2}]}`, "sub l.1.0 5; set l.0 []", `{"l":[[],{"0":-3}]}`},

		{`{"n":9223372036854775807}`, "add n 1", "overflows"},
		{`{"n":-9223372036854775808}`, "sub n 1", "overflows"},
		{`{"n":1}`, "add n 1e400", "overflows"},
		{`{"n":1}`, "add n 1e999999999", "exponent"},
		{`{"n":1}`, "add n 1; add m 1", "state_delta[1], add `m` in `a`: there is no `m`"},
		{`{"n":"1"}`, "add n 1", "not a number"},
		{`{"n":1}`, "set n.m 1", "neither an object nor an array"},
		{`{"l":[1]}`, "set l.1 1", "not an index"},
		{`{"l":[1]}`, "set l.-1 1", "not an index"},
		{`null`, "set n 1", "not computable"},
		{`{}`, "set n " + strings.Repeat("[", 60) + strings.Repeat("]", 60), "nests"},
	} {
		before := compute.World{KeyBlocks: []compute.KeyBlock{block("a", c.state)}}
		after, err := m.Apply(before, compute.Output{StateDelta: deltas(c.deltas), NewKeyBlocks: []compute.KeyBlock{block("b", "{}")}})
		if c.want[0] == '{' {
			wantEqual(t, c.deltas, string(must.Get(after, err).KeyBlocks[0].Body.State), c.want)
		} else {
			wantError(t, err, compute.InvalidDelta, c.want)
			wantEqual(t, "the world after a failure", after, before)
		}
		wantEqual(t, "the caller's blocks", before.KeyBlocks, []compute.KeyBlock{block("a", c.state)})
	}
}

func TestOrderOfApplying(t *testing.T) {
	m := load(t, ct.Module{}.Pair())
	first, second := compute.Event{EventType: "first", Status: "canon"}, compute.Event{EventType: "second", Status: "canon"}
	old := block("a", `{"n":1}`)
	old.CreatedAt = noon
	out := compute.Output{
		StateDelta: deltas("add n 1"), NewKeyBlocks: []compute.KeyBlock{block("b", "{}"), block("a", `{"n":10}`)},
		TimelineEvents: []compute.Event{second}, BattleReport: raw("{}"),
	}
	got := must.Get(m.Apply(compute.World{KeyBlocks: []compute.KeyBlock{old}, Timeline: []compute.Event{first}}, out))
	old.Body.State = raw(`{"n":10}`)
	wantEqual(t, "world", got, compute.World{KeyBlocks: []compute.KeyBlock{old, block("b", "{}")}, Timeline: []compute.Event{first, second}, BattleReport: raw("{}")})

	_, err := m.Apply(compute.World{}, out)
	wantError(t, err, compute.InvalidDelta, "no such key block")
}
