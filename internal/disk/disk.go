// Package disk answers small questions about paths. None fails, even in a browser, where
// every file call does.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// Exists reports whether the process has a file system. On js/wasm, Node has and a page has not.
var Exists = sync.OnceValue(func() bool {
	if runtime.GOOS != "js" {
		return true
	}
	_, err := syscall.Getwd() // unlike the calls on files, it never waits for the event loop
	return !errors.Is(err, errors.ErrUnsupported)
})

// Abs is [filepath.Abs], but leaves a path relative if there is no working folder.
func Abs(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return filepath.Clean(path)
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// Missing reports whether nothing is at path, not even a link that leads nowhere.
func Missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
