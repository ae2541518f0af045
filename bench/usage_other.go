//go:build !linux

package main

import "time"

var began = time.Now()

// cpuTime goes by the clock here.
func cpuTime() time.Duration { return time.Since(began) }

func resident() (bytes int, ok bool) { return 0, false }

func processor() string { return "" }
