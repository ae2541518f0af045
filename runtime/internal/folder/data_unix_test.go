//go:build unix

package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyPlainFilesAreSeen(t *testing.T) {
	d, outside := NewData(t.TempDir(), roomy), t.TempDir()
	in := func(name string) string { return filepath.Join(d.home, "data", name) }
	secret := filepath.Join(outside, "secret")
	want(t, "setting up", errors.Join(
		write(d, "own/file", 1), os.WriteFile(secret, []byte("secret"), 0o666), os.WriteFile(in("tool.exe"), nil, 0o666),
		os.Symlink(secret, in("file-out")), os.Symlink(outside, in("folder-out")), os.Symlink("own/file", in("file-in")),
		os.Symlink("own", in("folder-in")), os.Symlink(filepath.Join(outside, "new"), in("dangling")), unix.Mkfifo(in("pipe"), 0o666),
	), nil)
	for _, name := range []string{"file-out", "folder-out", "folder-out/secret", "file-in", "folder-in/file", "dangling", "pipe", "pipe/a"} {
		_, err := d.List(free, name)
		want(t, "listing "+name, err, ErrNotFound)
		want(t, "reading "+name, read(d, name), ErrNotFound)
		want(t, "removing "+name, d.Remove(free, name), ErrNotFound)
		want(t, "writing "+name, write(d, name, 1), ErrWrongKind)
	}
	if entries, err := d.List(free, ""); err != nil || len(entries) != 1 {
		t.Errorf("listed %v, %v", entries, err)
	}

	want(t, "writing over a hard link", errors.Join(os.Link(secret, in("hard")), write(d, "hard", 1)), nil)
	if got, _ := os.ReadFile(secret); string(got) != "secret" {
		t.Errorf("the file outside has %q", got)
	}
	wantOnDisk(t, outside, "secret")
}

func TestDataThatIsALink(t *testing.T) {
	d := NewData(t.TempDir(), roomy)
	want(t, "setting up", errors.Join(os.WriteFile(filepath.Join(d.home, "mod.toml"), nil, 0o666), os.Symlink(".", filepath.Join(d.home, "data"))), nil)
	want(t, "reading", read(d, "mod.toml"), ErrWrongKind)
	want(t, "writing", write(d, "mod.toml", 1), ErrWrongKind)
}

func TestAPrivateFileStaysPrivate(t *testing.T) {
	home := t.TempDir()
	data, file := NewData(home, roomy), filepath.Join(home, "data", "token")
	if err := errors.Join(data.Write(free, "token", nil), os.Chmod(file, 0o600), data.Write(free, "token", []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || info.Size() != 3 {
		t.Errorf("got %v, %v", info, err)
	}
}
