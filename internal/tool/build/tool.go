package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
)

// A tool is a program that a mod's author has to install.
type tool struct {
	program string
	// install says how, by GOOS. The entry for "" is for any other.
	install map[string]string
}

func (t tool) howToInstall() string {
	if how, ok := t.install[goruntime.GOOS]; ok {
		return how
	}
	return t.install[""]
}

// An invocation is a tool's run.
type invocation struct {
	program string // if not the one on the PATH
	dir     string
	env     []string
	unset   []string // names of variables
	stderr  io.Writer
}

// run runs the tool, and returns its standard output.
func (t tool) run(ctx context.Context, in invocation, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, cmp.Or(in.program, t.program), args...)
	cmd.Dir = in.dir
	cmd.Env = slices.DeleteFunc(append(cmd.Environ(), in.env...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(in.unset, name)
	})
	// With nobody to show it to, what the tool says goes into the error.
	var said bytes.Buffer
	if cmd.Stderr = in.stderr; in.stderr == nil {
		cmd.Stderr = &said
	}
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not installed, or is not on the PATH. To install it:\n\t%s", t.program, t.howToInstall())
	case err != nil:
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s", filepath.Base(t.program), err, &said)))
	}
	return out, nil
}

// ask runs the tool for an answer of one line.
func (t tool) ask(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := t.run(ctx, invocation{dir: dir}, args...)
	return strings.TrimSpace(string(out)), err
}
