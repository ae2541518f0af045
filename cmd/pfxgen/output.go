package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
)

// An output is a file that a flag names, and that a slip could make any other.
type output struct {
	path string
	// kind is what the file holds, as in "a lock".
	kind string
	// isOurs reports whether an existing file is of that kind, and as pfxgen wrote it.
	isOurs func(path string) bool
}

// write replaces the file whole or not at all, and only if that loses nothing of anyone's.
func (o output) write(data []byte) error {
	var err error
	switch info, statErr := os.Stat(o.path); {
	case statErr != nil && !errors.Is(statErr, fs.ErrNotExist):
		err = statErr
	case statErr == nil && !filekind.IsFile(info): // such as /dev/stdout
		err = os.WriteFile(o.path, data, 0o666)
	case statErr == nil && info.Size() > 0 && !o.isOurs(o.path):
		return fmt.Errorf("%s is in the way, and is not %s as pfxgen wrote it; move it, or choose another name", o.path, o.kind)
	default:
		err = atomicfile.WriteFile(followLinks(o.path), data)
	}
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // its path may be a temporary file's
	}
	return fmt.Errorf("cannot write %s: %w", o.path, err)
}

// followLinks returns where a link leads, even if nothing is there yet.
func followLinks(path string) string {
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if !filepath.IsAbs(target) {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // the link was read, so its folder is there
		target = filepath.Join(dir, target)
	}
	return followLinks(target) // Stat has ruled out a loop
}
