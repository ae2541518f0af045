package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"
)

// narrate plays in real time without drawing, and prints the news.
func narrate(ctx context.Context, m *match, ticks uint, w io.Writer) {
	quit, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	frames := time.Tick(time.Second / ticksPerSecond)
	for range ticks {
		select {
		case <-quit.Done():
			return
		case <-frames:
		}
		m.tick(ctx)
		for _, line := range m.news {
			fmt.Fprintln(w, line)
		}
		m.news = nil
	}
}
