package reconcile

import (
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/runtime"
)

func TestAReasonHasAPanicAndNotItsTrace(t *testing.T) {
	reason := Reason(&runtime.ModError{Message: "panic: boom\n\ngoroutine 1 [running]:\nmain.f()"})
	if !strings.HasSuffix(reason, "(panic: boom)") {
		t.Errorf("got %s", reason)
	}
}
