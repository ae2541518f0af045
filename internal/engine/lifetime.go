package engine

import "sync"

// A lifetime puts off freeing something until it is closed and nothing uses it.
type lifetime struct {
	mu     sync.Mutex
	users  int // the owner is one, until it closes
	closed bool
	free   func()
}

func (l *lifetime) start(free func()) { l.users, l.free = 1, free }

// acquire adds a user, unless the owner has closed.
func (l *lifetime) acquire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.users++
	}
	return !l.closed
}

// share adds a user on behalf of one that it has, so the owner may have closed.
func (l *lifetime) share() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users++
}

func (l *lifetime) release() {
	l.mu.Lock()
	l.users--
	last := l.users == 0
	l.mu.Unlock()
	if last {
		l.free()
	}
}

// close ends the owner's use. Only the first call does anything.
func (l *lifetime) close() {
	l.mu.Lock()
	first := !l.closed
	l.closed = true
	l.mu.Unlock()
	if first {
		l.release()
	}
}
