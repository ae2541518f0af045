// Package bounded reads what may be far too large.
package bounded

import (
	"bytes"
	"io"
	"io/fs"
)

// Read returns what r holds, up to one byte past limit. So a result that is longer
// than limit has been cut short, and the caller must refuse it.
func Read(r io.Reader, limit int64) ([]byte, error) {
	limit = max(limit, limit+1) // the sum may overflow
	var data bytes.Buffer
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			const trusted = 1 << 30 // a zip may claim any size
			data.Grow(int(max(min(info.Size(), limit, trusted), 0)) + bytes.MinRead)
		}
	}
	_, err := data.ReadFrom(io.LimitReader(r, limit))
	return data.Bytes(), err
}
