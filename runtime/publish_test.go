package runtime

import (
	"sync/atomic"
	"testing"
)

// BenchmarkPublish shows what the plain store on amd64 saves. A call makes two.
func BenchmarkPublish(b *testing.B) {
	var word atomic.Uint64
	b.Run("shipped", func(b *testing.B) {
		for i := range b.N {
			publish(&word, uint64(i))
		}
	})
	b.Run("atomic", func(b *testing.B) {
		for i := range b.N {
			word.Store(uint64(i))
		}
	})
}
