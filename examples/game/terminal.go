package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	ticksPerSecond = 30

	takeScreen   = "\x1b[?1049h\x1b[?25l\x1b[?7l" // a screen of its own, no cursor, no wrapping
	returnScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"

	ctrlC = 3 // in raw mode it arrives as a key, and not as a signal
)

// animate plays the match on the terminal until the player quits, and leaves
// the terminal as it found it.
func animate(ctx context.Context, m *match) error {
	quit, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	restore, err := enableEscapes(os.Stdout)
	if err != nil {
		return fmt.Errorf("cannot draw on this console, so try -ticks 600: %w", err)
	}
	defer restore()

	keys := make(chan byte)
	if in := int(os.Stdin.Fd()); term.IsTerminal(in) {
		cooked, err := term.MakeRaw(in)
		if err != nil {
			return err
		}
		defer term.Restore(in, cooked) //nolint:errcheck // it fails only if the terminal has gone
		go readKeys(keys)
	}

	fmt.Print(takeScreen)
	defer fmt.Print(returnScreen)

	frames := time.Tick(time.Second / ticksPerSecond)
	for paused := false; ; {
		select {
		case <-quit.Done():
			return nil
		case key := <-keys:
			switch key {
			case 'q', 'Q', ctrlC:
				return nil
			case ' ':
				paused = !paused
			}
		case <-frames:
			if !paused {
				m.tick(ctx)
			}
			columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
			if err != nil || columns == 0 {
				columns, rows = 80, 24 // a serial line or a container may not know
			}
			if _, err := os.Stdout.Write(frame(m, columns, rows)); err != nil {
				return err
			}
		}
	}
}

func readKeys(keys chan<- byte) {
	in := bufio.NewReader(os.Stdin)
	for key, err := in.ReadByte(); err == nil; key, err = in.ReadByte() {
		keys <- key
	}
}
