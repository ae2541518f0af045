//go:build !windows

package main

import "os"

// enableEscapes has nothing to do: terminals here always obey escape sequences.
func enableEscapes(*os.File) (restore func(), err error) { return func() {}, nil }
