package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/publish"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// contents are what goes into a mod's folder.
type contents struct {
	manifest, entry publish.File
	assets          fs.FS
}

// files puts the manifest last, so that a game which finds a new one finds all that it names.
func (c contents) files() (files []publish.File, err error) {
	err = fs.WalkDir(c.assets, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := fs.ReadFile(c.assets, name)
		files = append(files, publish.File{Name: assetsName + "/" + name, Data: data})
		return err
	})
	return append(files, c.entry, c.manifest), err
}

// publish makes folder hold the mod, beside whatever else is there.
func (o Options) publish(ctx context.Context, folder string, c contents) error {
	if err := o.recoverStranded(folder); err != nil {
		return err
	}
	job := publish.Job{Folder: folder, Files: []publish.File{c.entry}, Adopt: !publish.Recorded(folder)}
	inSource := sameFile(folder, o.Source)
	if !inSource {
		var err error
		if job.Files, err = c.files(); err != nil {
			return err
		}
		if err := checkFolder(folder, c.manifest.Data); err != nil {
			return err
		}
		job.Adopt = job.Adopt && !hasSource(folder)
	}
	report, err := job.Run(ctx)
	if report.Kept != "" {
		o.notef("note: %s had no record of what pfxgen wrote, so copies of the files that were replaced are in %s", folder, report.Kept)
	}
	extra := slices.DeleteFunc(report.Foreign, func(name string) bool { return !strings.HasPrefix(name+"/", assetsName+"/") })
	if len(extra) > 0 && !inSource {
		const most = 10
		o.notef("warning: %s has assets that are not in the source, such as %s; they stay, and are part of the mod",
			folder, text.List(extra[:min(len(extra), most)]))
	}
	return err
}

// checkFolder refuses a folder that was never this mod's, which is likely a mistyped --out.
func checkFolder(folder string, manifest []byte) error {
	old, err := os.ReadFile(filepath.Join(folder, manifestName))
	entries, _ := os.ReadDir(folder) // publishing says why it cannot be read
	inUse := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !modfolder.IsClutter(e.Name()) && e.Name() != dataName })
	switch m, invalid := runtime.ParseManifest(old); {
	case publish.Recorded(folder):
	case hasSource(folder) && !bytes.Equal(old, manifest):
		return fmt.Errorf("%s holds a mod's source, so nothing is written there; choose another --out", folder)
	case invalid == nil && m.Entry == "":
		return fmt.Errorf("%s holds a mod that has no code, and so was not built; move it away, or choose another --out", folder)
	case errors.Is(err, fs.ErrNotExist) && inUse:
		return fmt.Errorf("%s is not a mod's folder, since it has no %s, so nothing is written there; choose another --out", folder, manifestName)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (o Options) notef(format string, args ...any) {
	if o.Output != nil {
		fmt.Fprintf(o.Output, format+"\n", args...)
	}
}
