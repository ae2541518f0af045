package spell_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/spell"
)

var choices = []string{"pfx", "version", "memory_bytes", "id"}

func TestSlip(t *testing.T) {
	for word, want := range map[string]string{
		"pfx": "pfx", "PFX": "pfx", "pxf": "pfx", "pf": "pfx", "pfxx": "pfx", "pfé": "pfx", "vresoin": "version",
		"": "", "sfz": "", "memory": "", "vision2": "",
	} {
		if got := spell.Slip(word, choices); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	const all = "; there are `pfx`, `version`, `memory_bytes` and `id`"
	for word, want := range map[string]string{
		"vesrion": "; did you mean `version`?", "Memory": "; did you mean `memory_bytes`?", "identity": "; did you mean `id`?",
		"": all, "i": all, "colour": all, strings.Repeat("x", 1<<20): all,
	} {
		if got := spell.Hint(word, choices); got != want {
			t.Errorf("%.20q: got %q, want %q", word, got, want)
		}
	}
}
