package build

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// RustModule compiles the crate in source, and returns its core module. The compiler's
// messages go to output.
func RustModule(ctx context.Context, source string, output io.Writer) ([]byte, error) {
	if _, err := os.Stat(filepath.Join(source, "Cargo.toml")); err != nil {
		return nil, fmt.Errorf("%s has no Cargo.toml, and only Rust can be built this way", source)
	}
	dir, err := realPath(source)
	if err != nil {
		return nil, err
	}
	path, err := buildCrate(ctx, &project{Options: Options{Source: source, Output: output}, dir: dir}, dir, output)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
