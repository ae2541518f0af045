package engine

import "sync"

// A refCount frees something once its owner has closed it and its last user has gone.
type refCount struct {
	mu     sync.Mutex
	users  int // the owner is one, until it closes
	closed bool
	free   func()
}

func (l *refCount) start(free func()) { l.users, l.free = 1, free }

// acquire adds a user, unless the owner has closed.
func (l *refCount) acquire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.users++
	}
	return !l.closed
}

// share adds a user on behalf of one that it has, so the owner may have closed.
func (l *refCount) share() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users++
}

func (l *refCount) release() {
	l.mu.Lock()
	l.users--
	last := l.users == 0
	l.mu.Unlock()
	if last {
		l.free()
	}
}

// close ends the owner's use. Only the first call does anything.
func (l *refCount) close() {
	l.mu.Lock()
	first := !l.closed
	l.closed = true
	l.mu.Unlock()
	if first {
		l.release()
	}
}
