package text_test

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/text"
)

func TestDecode(t *testing.T) {
	for _, file := range []string{"aé", "\uFEFFaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if got, err := text.Decode([]byte(file)); string(got) != "aé" || err != nil {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
	for file, want := range map[string]string{"a\x00b\x00": "no byte-order mark", "caf\xe9": "ANSI", "\uFEFFcaf\xe9": "ANSI"} {
		if _, err := text.Decode([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error that says %q", file, err, want)
		}
	}
}
