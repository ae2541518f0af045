package owner

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/modfolder"
)

const (
	fileFormat   = 1
	maxFileBytes = 64 << 10
)

type file struct {
	Format int `json:"format"`
	Mark
}

var errBadFile = errors.New("the folder's mark cannot be read")

// Read returns the mark in a folder. Its error is [os.ErrNotExist] if there is none.
func Read(dir *os.Root) (Mark, error) {
	if info, err := dir.Lstat(modfolder.Mark); err != nil {
		return Mark{}, err
	} else if filekind.Of(dir.FS(), modfolder.Mark, info.Mode()) != filekind.File || info.Size() > maxFileBytes {
		return Mark{}, errBadFile
	}
	var f file
	contents, err := dir.ReadFile(modfolder.Mark)
	if err != nil || json.Unmarshal(contents, &f) != nil || f.Format != fileFormat {
		return Mark{}, errBadFile
	}
	return f.Mark, nil
}

// Write puts a mark in a folder, unless that one is there.
func Write(dir *os.Root, mark Mark) error {
	if old, _ := Read(dir); old == mark {
		return nil
	}
	contents, _ := json.Marshal(file{fileFormat, mark}) // nothing in it can fail to encode
	return atomicfile.Write(dir, modfolder.Mark, append(contents, '\n'))
}
