// Package disk lets code that uses files go on in a browser, where every file call fails.
package disk

import (
	"errors"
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
