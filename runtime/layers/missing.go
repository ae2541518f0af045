package layers

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
)

var defaultNames = []string{"layer.toml", "layer.json"}

// defaultFile returns the file of a layer that lists none.
func defaultFile(assets fs.FS) ([]string, error) {
	found := slices.DeleteFunc(slices.Clone(defaultNames), func(name string) bool {
		_, err := fs.Stat(assets, name)
		return err != nil
	})
	switch len(found) {
	case 1:
		return found, nil
	case 0:
		return nil, fmt.Errorf("it needs one of `assets/layer.toml` and `assets/layer.json`, or a list of `files`%s", misnamed(assets, defaultNames...))
	}
	return nil, errors.New("it has both `assets/layer.toml` and `assets/layer.json`; remove one, or list them in order as `files`")
}

// misnamed returns the end of a message, which names an asset that was meant to be one of wanted.
func misnamed(assets fs.FS, wanted ...string) string {
	var all []string
	_ = fs.WalkDir(assets, ".", func(name string, e fs.DirEntry, err error) error { // assets are in memory
		if err == nil && !e.IsDir() {
			all = append(all, name)
		}
		return nil
	})
	for _, want := range wanted {
		for _, name := range all {
			if strings.HasPrefix(strings.ToLower(name), strings.ToLower(want)+".") {
				return fmt.Sprintf("; it has %s, so rename that (Windows may be hiding the last extension)", text.Quote(name))
			}
		}
	}
	for _, want := range wanted {
		like := spell.Slip(want, all)
		if i := slices.IndexFunc(all, func(name string) bool { return path.Base(name) == path.Base(want) }); i >= 0 {
			like = all[i]
		}
		if like != "" {
			return fmt.Sprintf("; it has %s, so rename that or put it in `files`", text.Quote(like))
		}
	}
	return "; if the file lies beside mod.toml, move it into `assets`"
}
