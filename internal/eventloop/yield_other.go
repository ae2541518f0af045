//go:build !js

package eventloop

func yield() {}
