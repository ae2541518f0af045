package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Emulator is the command that runs this binary, if the system cannot.
var Emulator = os.Getenv("PFX_EXEC")

const (
	childVariable = "PFX_TEST_CHILD"
	// begun is what a child prints before it does anything else.
	begun = "begun\n"
)

// IsChild reports whether [RunChild] started this process. TestMain calls it first, and once.
func IsChild() bool {
	if os.Getenv(childVariable) == "" {
		return false
	}
	fmt.Print(begun)
	return true
}

// RunChild runs this test binary again, with args, and returns what it printed.
//
// Under Wine about one process in thousands fails to load a system library, before any
// of its own code has run. So a child that ends before TestMain is started again.
func RunChild(ctx context.Context, args ...string) (stdout, stderr string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	args = slices.Concat(strings.Fields(Emulator), []string{self}, args)
	for tries := 1; ; tries++ {
		var out, log strings.Builder
		child := exec.CommandContext(ctx, args[0], args[1:]...)
		child.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
		child.Stdout, child.Stderr = &out, &log
		err := child.Run()
		if rest, began := strings.CutPrefix(out.String(), begun); began || tries == 3 || ctx.Err() != nil {
			return rest, log.String(), err
		}
	}
}
