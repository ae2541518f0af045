//go:build !js

package manager

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/text"
)

func (game LocalStorage) load(name string) ([]byte, error) {
	path, err := game.path(name)
	if err != nil {
		return nil, err
	}
	contents, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return contents, err
}

func (game LocalStorage) save(name string, contents []byte) error {
	path, err := game.path(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, contents)
}

func (game LocalStorage) path(name string) (string, error) {
	inside, err := filepath.Localize(string(game) + "/" + name)
	if err != nil {
		return "", fmt.Errorf("%s is not a name for a file of the game %s", text.Quote(name), text.Quote(string(game)))
	}
	home, err := os.UserConfigDir()
	return filepath.Join(home, inside), err
}
