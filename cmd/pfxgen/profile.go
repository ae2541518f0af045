package main

import (
	"bytes"
	"os"
	"slices"

	pprof "github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/profile"
)

// A profileFlag is --profile. Without the flag its methods do nothing.
type profileFlag struct {
	path    string
	profile *profile.Profile
}

func (p *profileFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.path, "profile", "", "write the fuel used by each function to this `file`, for go tool pprof")
}

func (p *profileFlag) options() []runtime.Option {
	if p.path == "" {
		return nil
	}
	return []runtime.Option{runtime.WithProfiling()}
}

func (p *profileFlag) start(m *runtime.Mod) (err error) {
	if p.path != "" {
		p.profile, err = profile.Start(m)
	}
	return err
}

func (p *profileFlag) write() error {
	if p.profile == nil {
		return nil
	}
	var b bytes.Buffer
	if err := p.profile.Write(&b); err != nil {
		return err
	}
	return output{p.path, "a fuel profile", isProfile}.write(b.Bytes())
}

func isProfile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	p, err := pprof.Parse(file)
	return err == nil && slices.ContainsFunc(p.SampleType, func(t *pprof.ValueType) bool { return t.Type == "fuel" })
}
