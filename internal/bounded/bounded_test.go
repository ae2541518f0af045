package bounded_test

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestReadStopsOneBytePastTheLimit(t *testing.T) {
	files := fstest.MapFS{"f": {Data: []byte("abcd")}}
	for limit, want := range map[int64]string{0: "a", 2: "abc", 4: "abcd", math.MaxInt64: "abcd"} {
		if got := must.Get(bounded.Read(must.Get(files.Open("f")), limit)); string(got) != want {
			t.Errorf("with a limit of %d, got %q, want %q", limit, got, want)
		}
	}
}
