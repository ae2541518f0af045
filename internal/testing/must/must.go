// Package must turns an error in a test's own set-up into a panic, whose trace
// shows the line. It needs no testing.T, so fixtures and child processes can use it.
package must

// Get returns v, or panics with err.
func Get[T any](v T, err error) T {
	Do(err)
	return v
}

// Do panics with err, if there is one.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}
