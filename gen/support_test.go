package gen_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestModsGetTheGamesGenericTypes(t *testing.T) {
	if !bytes.Equal(must.Get(os.ReadFile("generic.gen.txt")), must.Get(os.ReadFile("../runtime/abi/generic.go"))) {
		t.Error("the copy of runtime/abi/generic.go is stale; run `go generate ./gen`")
	}
}
