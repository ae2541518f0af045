package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes has the console obey escape sequences, which it does only when asked.
func enableEscapes(console *os.File) (restore func(), err error) {
	handle := windows.Handle(console.Fd())
	var mode uint32
	if err := windows.GetConsoleMode(handle, &mode); err != nil {
		return nil, err
	}
	restore = func() { _ = windows.SetConsoleMode(handle, mode) } // the game is over, so nothing depends on it
	return restore, windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}
