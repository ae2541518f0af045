package runtime

import (
	"errors"
	"fmt"
	"time"

	"github.com/pfx-mod/pfx/internal/tomlfile"
)

// ParseLimits reads a limits.toml, which a game keeps beside its WIT to share
// its limits with pfxgen and with mod authors. What the file leaves out has its
// default.
//
//	memory_bytes = 33554432     # and so on, for each number in Limits
//	deadline = "50ms"
//
//	[fuel]
//	per_tick = 2_000_000        # or per_call
//	most = 50_000_000           # with per_tick, makes it Banked
//
//	[log]                       # turns the log on
//	lines_per_tick = 16
//	line_bytes = 256
func ParseLimits(data []byte) (Limits, error) {
	file := struct {
		Limits
		Deadline string    `toml:"deadline"`
		Fuel     fuelTable `toml:"fuel"`
		Log      LogLimits `toml:"log"`
	}{Limits: DefaultLimits(), Log: DefaultLogLimits()}
	doc, err := tomlfile.Parse(data)
	if err == nil {
		err = doc.DecodeStrict(&file)
	}
	if err != nil {
		return Limits{}, err
	}

	l := file.Limits
	if doc.Has("log") {
		l.Log = file.Log
	}
	if doc.Has("fuel") {
		if l.Fuel, err = file.Fuel.policy(); err != nil {
			return Limits{}, err
		}
	}
	if file.Deadline != "" {
		if l.Deadline, err = time.ParseDuration(file.Deadline); err != nil {
			return Limits{}, fmt.Errorf("`deadline` must be a duration such as \"50ms\": %w", err)
		}
	}
	return l, l.check()
}

type fuelTable struct {
	PerCall uint64 `toml:"per_call"`
	PerTick uint64 `toml:"per_tick"`
	Most    uint64 `toml:"most"`
}

func (t fuelTable) policy() (Fuel, error) {
	switch {
	case t.PerCall > 0 && t.PerTick == 0 && t.Most == 0:
		return PerCall(t.PerCall), nil
	case t.PerCall > 0 || t.PerTick == 0:
		return Fuel{}, errors.New("`[fuel]` must give a number above 0 for `per_call`, or else for `per_tick` and perhaps `most`")
	case t.Most > 0:
		return Banked(t.PerTick, t.Most), nil
	}
	return PerTick(t.PerTick), nil
}
