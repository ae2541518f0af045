package eventloop

import (
	"syscall/js"
	"time"
)

// yield waits for a message to come round, since a hidden tab's timers fire once a second.
// The timer is for when a callback is holding up the event loop.
func yield() {
	came := make(chan struct{}, 1)
	if class := js.Global().Get("MessageChannel"); class.Truthy() {
		channel := class.New()
		receive := js.FuncOf(func(js.Value, []js.Value) any { came <- struct{}{}; return nil })
		defer receive.Release()
		defer channel.Get("port1").Call("close")
		defer channel.Get("port1").Set("onmessage", nil)
		channel.Get("port1").Set("onmessage", receive)
		channel.Get("port2").Call("postMessage", nil)
	}
	select {
	case <-came:
	case <-time.After(2 * time.Millisecond):
	}
}
