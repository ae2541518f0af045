package engine

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAndroidCompilesUnlessItIsRefused(t *testing.T) {
	e := New(Config{})
	defer e.Close()
	if e.Interprets() {
		t.Error("it interprets, although it may make code")
	}
	mprotect = func([]byte, int) error { return unix.EACCES }
	defer func() { mprotect = unix.Mprotect }()
	if compilerWorks() {
		t.Error("it would compile, although it may not run the code")
	}
}
