//go:build !(linux && (amd64 || arm64)) || android

package engine

// A pageMap would say which blocks of a memory have been touched. This system does
// not tell, so any may have been.
type pageMap struct{}

func (m *Memory) findTouched() *pageMap { return &m.touched }

func (*pageMap) part(block []byte, _ int) []byte { return block }
