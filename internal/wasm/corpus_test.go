package wasm_test

import (
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/testing/wast"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func TestCorpus(t *testing.T) {
	wast.Each(t, testenv.Corpus(t, "core"), func(t *testing.T, script []wast.Command) {
		for _, c := range script {
			if c.Binary == nil {
				continue
			}
			m, err := wasm.Decode(c.Binary)
			switch bad := c.Kind == wast.AssertInvalid || c.Kind == wast.AssertMalformed; {
			case bad && err == nil:
				t.Errorf("line %d: accepted, want %q", c.Line, c.Text)
			case !bad && err != nil:
				t.Errorf("line %d: %v", c.Line, err)
			case !bad:
				checkRoundTrip(t, m)
			}
		}
	})
}
