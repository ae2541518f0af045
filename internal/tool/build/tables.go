package build

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

// CheckTables refuses a mod with a table that is a slip for one of pfx's own. Any other may
// be a game's, which a tool that loads no mod cannot know. path is for the message.
func CheckTables(m runtime.Manifest, path string) error {
	doc, err := tomlfile.Parse(m.Bytes())
	if err != nil {
		return err
	}
	for _, key := range doc.Keys() {
		if meant := spell.Slip(key, modfolder.Tables); meant != "" && !slices.Contains(modfolder.Tables, key) {
			r := runtime.RefusedManifest.Because("has a bad %s: there is no table %s; did you mean `[%s]`?", manifestName, text.Quote("["+key+"]"), meant)
			r.ID, r.Folder = m.ID, path
			return r
		}
	}
	return nil
}
