package publish

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pfx-mod/pfx/internal/atomicfile"
)

const recordVersion = 1

// A record gives the SHA-256 that each of pfx's files may have. There are two for a
// file that is being replaced.
type record map[string][]string

type recordFile struct {
	Version int    `json:"version"`
	Files   record `json:"files"`
}

// readRecord returns nil if there is none. A damaged one proves nothing, so it counts as none.
func readRecord(fsys fs.FS) (record, error) {
	data, err := fs.ReadFile(fsys, recordName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file recordFile
	damaged := json.Unmarshal(data, &file) != nil
	switch {
	case file.Version > recordVersion:
		return nil, fmt.Errorf("its %s is of version %d, but this pfx reads only %d", recordName, file.Version, recordVersion)
	case damaged:
		return nil, nil
	}
	return file.Files, nil
}

func (r record) save(root *os.Root) error {
	data, err := json.MarshalIndent(recordFile{recordVersion, r}, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if old, _ := root.ReadFile(recordName); bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(root, recordName, data)
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func hashFile(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := sha256.New()
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}
