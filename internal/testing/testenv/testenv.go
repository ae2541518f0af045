// Package testenv gives tests the things that a plain `go test` goes without:
// the public conformance files, other people's tools, and time.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Corpus returns the folder sub of the conformance files that PFX_CORPUS names.
// It skips the test if the variable is unset or that folder is absent.
func Corpus(tb testing.TB, sub string) string {
	tb.Helper()
	root := os.Getenv("PFX_CORPUS")
	if root == "" {
		tb.Skip("needs the conformance files: set PFX_CORPUS to their folder")
	}
	if _, err := os.Stat(root); err != nil {
		tb.Fatalf("PFX_CORPUS: %v", err)
	}
	dir := filepath.Join(root, filepath.FromSlash(sub))
	if _, err := os.Stat(dir); err != nil {
		tb.Skipf("the conformance files have no %s", sub)
	}
	return dir
}

// Slow skips the test unless PFX_SLOW is set.
func Slow(tb testing.TB) {
	tb.Helper()
	if os.Getenv("PFX_SLOW") == "" {
		tb.Skip("slow, or needs more than Go: set PFX_SLOW=1")
	}
}

// Tool returns the path of a program, preferring the pinned one that .ci/tools
// installs to whatever is on PATH. It fails the test if there is none.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	for _, candidate := range []string{filepath.Join(toolsDir(), "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	tb.Fatalf("%s is not installed: run .ci/tools", name)
	return ""
}

func toolsDir() string {
	if dir := os.Getenv("PFX_TOOLS"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without one, Tool falls back to PATH
	return filepath.Join(home, ".cache", "pfx-tools")
}

// Interpreter returns the path of "lua" or "quickjs" as .ci/tools built it for
// WebAssembly. It fails the test if that is missing.
func Interpreter(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(toolsDir(), "interpreters", name+".wasm")
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("%s is not installed: run .ci/tools", name)
	}
	return path
}
