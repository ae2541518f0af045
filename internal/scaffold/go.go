package scaffold

import (
	"errors"

	"github.com/pfx-mod/pfx/wit"
)

func (t tree) addGo(*wit.World, string) (string, error) { return "", errors.ErrUnsupported }
