package sandbox

import (
	"fmt"

	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

// A Config is how much a game lets mods ask for. With the zero Config they may
// ask for no more than the host's limits, and hold no permission.
type Config struct {
	// HighestTier is the highest that a mod may declare. Default: [Extended].
	HighestTier Tier
	// Raised gives a higher one to particular mods. It goes by fingerprint, since
	// any mod can claim an id.
	Raised map[runtime.Fingerprint]Tier
	// Ceilings are the most that a mod may ask for in [sandbox.limits].
	Ceilings Limits

	// Grants are what the player has agreed to.
	Grants *Grants
	// Approve, if it is not nil, picks permissions that need no grant, such as
	// those of the game's own mods. It is asked as mods load, in parallel.
	Approve func(Permission) bool
}

// ParseConfig reads a sandbox.toml, which a game keeps beside its WIT to share
// its terms with pfxgen and with mod authors.
//
//	highest_tier = "system"
//
//	[ceilings]
//	memory_bytes = 268_435_456
//
//	[raised]
//	9f2c…41 = "trusted"
func ParseConfig(data []byte) (Config, error) {
	var file struct {
		HighestTier string            `toml:"highest_tier"`
		Ceilings    limitsTable       `toml:"ceilings"`
		Raised      map[string]string `toml:"raised"`
	}
	file.HighestTier = Extended.String()
	doc, err := tomlfile.Parse(data)
	if err == nil {
		doc, err = doc.SpeltFor(&file)
	}
	if err != nil {
		return Config{}, err
	}
	if err := doc.DecodeStrict(&file); err != nil {
		return Config{}, err
	}
	if err := file.Ceilings.finish(doc, "ceilings"); err != nil {
		return Config{}, fmt.Errorf("in `[ceilings]`, %w", err)
	}
	c := Config{Ceilings: file.Ceilings.Limits, Raised: map[runtime.Fingerprint]Tier{}}
	if c.HighestTier, err = ParseTier(file.HighestTier); err != nil {
		return Config{}, fmt.Errorf("in `highest_tier`, %w", err)
	}
	for _, key := range doc.Keys("raised") {
		var mod runtime.Fingerprint
		if err = mod.UnmarshalText([]byte(key)); err == nil {
			c.Raised[mod], err = ParseTier(file.Raised[key])
		}
		if err != nil {
			return Config{}, fmt.Errorf("in `[raised]`, %w", err)
		}
	}
	return c, nil
}
