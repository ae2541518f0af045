package installed_test

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/installed"
)

func TestTheSampleHistory(t *testing.T) {
	h := installed.History{Format: 1, Since: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)}
	h.Add(runtime.Fingerprint{1}, runtime.Fingerprint{}, true)
	h.Add(runtime.Fingerprint{2}, runtime.Fingerprint{1}, true)
	h.Add(runtime.Fingerprint{9}, runtime.Fingerprint{2}, false)

	root := must.Get(os.OpenRoot("testdata"))
	defer root.Close()
	if got, err := installed.ReadHistory(root, "stats"); err != nil || !reflect.DeepEqual(got, h) {
		t.Errorf("read %v, %v", got, err)
	}
	sample := strings.ReplaceAll(string(must.Get(root.ReadFile(installed.HistoryPath("stats")))), "\r\n", "\n")
	if got := string(must.Get(h.Encode())); got != sample {
		t.Errorf("wrote %s", got)
	}
}
