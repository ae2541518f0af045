package lock

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestTheLargestLockCanBeReadAsWindowsSavesIt(t *testing.T) {
	names := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	sample := must.Get(ReadFile("testdata/format-1.json"))
	for _, l := range []Lock{
		{},
		sample,
		{Mods: []Mod{{}, {}, {}, {}}},
		{Resolver: "<<<<", Mods: []Mod{{Features: names, Dependencies: names, Providers: map[string]string{"a": "b", "c": "d"}}}},
	} {
		data := string(l.Bytes())
		saved := 2 * (len(data) + strings.Count(data, "\n") + 1)
		if len(data) > l.size() || int64(saved)*maxWritten > int64(l.size())*MaxBytes {
			t.Errorf("%d bytes, or %d as UTF-16 with CRLF, are taken for %d:\n%s", len(data), saved, l.size(), data)
		}
	}
}
