package installed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// encode returns one of the store's JSON files, unless it is too large to be read back.
func encode[T generationFile | History](v T) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // a range has < and > in it
	err := encoder.Encode(v)
	if data.Len() > lock.MaxBytes {
		return nil, fmt.Errorf("the list passes the limit of %d bytes", lock.MaxBytes)
	}
	return data.Bytes(), err
}

func readFile(root *os.Root, name string) ([]byte, error) {
	switch info, err := root.Lstat(name); {
	case err != nil:
		return nil, err
	case filekind.Of(root.FS(), name, info.Mode()) != filekind.File || info.Size() > 2*lock.MaxBytes: // Git may have added a CR to each line
		return nil, errors.New("it is not a plain file of a likely size")
	}
	return root.ReadFile(name)
}
