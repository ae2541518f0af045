package text

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Safe(`héllo "\" ` + "\uFFFD"), `héllo "\" ` + "\uFFFD"},
		{Safe("a\x1b[2J\r\n\x7f\u0085\u202e\u2028\xff"), `a\x1b[2J\r\n\x7f\u0085\u202e\u2028\xff`},
		{SafeLines("a\r\n\tb\rc"), "a\n\tb" + `\r` + "c"},
		{Cut("aé", 2), "a"},
		{Cut("aé", 3), "aé"},
		{Quote(strings.Repeat("é", 101)), "`" + strings.Repeat("é", 100) + "…`"},
		{List([]string{"a"}), "`a`"},
		{List([]string{"a", "b", "\n"}), "`a`, `b` and `\\n`"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
