package modfolder

import (
	"fmt"
	"os"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/filekind"
)

// ReadFile reads a component that lies outside any mod's folder, up to one byte
// past limit, so that the host can see that it is too large. It refuses anything
// but a plain file, since opening a pipe would wait for ever.
func ReadFile(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !filekind.IsFile(info) {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return bounded.Read(f, limit)
}
