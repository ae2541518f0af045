package layers

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Band is a layer's priority. A later band overrides an earlier one.
type Band uint8

// The bands, in the order that they apply.
const (
	Engine Band = iota
	BaseGame
	ContentPack
	ServerRealm
	CommunityVariant
	PersonalOverride
)

var bandNames = []string{"engine", "base-game", "content-pack", "server-realm", "community-variant", "personal-override"}

// String returns the band's name in a manifest.
func (b Band) String() string {
	if int(b) >= len(bandNames) {
		return fmt.Sprintf("band(%d)", uint8(b))
	}
	return bandNames[b]
}

// MarshalText returns the band's name.
func (b Band) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText reads a band's name.
func (b *Band) UnmarshalText(name []byte) error {
	i := slices.Index(bandNames, string(name))
	if i < 0 {
		return fmt.Errorf("%s is not a band; the bands are %s", text.Quote(string(name)), text.List(bandNames))
	}
	*b = Band(i)
	return nil
}
