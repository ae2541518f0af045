package component

import (
	"strings"
	"testing"
	"unicode"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func FuzzDecode(f *testing.F) {
	for _, name := range []string{"nested", "play", "world"} {
		f.Add(fixture(f, name))
	}
	for _, name := range ruleFixtures {
		for _, c := range cases(f, name) {
			f.Add(c.binary)
		}
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		_, _, _ = DecodeWorld(b)
		plan, err := Decode(b)
		switch {
		case err == nil:
			checkPlan(t, plan)
		case strings.ContainsFunc(err.Error(), unicode.IsControl):
			t.Errorf("the error %q is not safe to print", err)
		case !is[*wasm.FeatureError](err) && !is[*wasm.LimitError](err) && Validate(b) == nil:
			t.Errorf("a valid component does not link: %v", err)
		}
	})
}
