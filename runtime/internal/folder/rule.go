// Package folder is the folder rule, and the only code that touches a mod's
// files on its behalf. pfx:mods/files and the downloads of pfx:mods/http both go
// through it.
//
// Its exported methods take a path as a mod gave it, and apply the rule first.
package folder

import (
	"errors"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/pfx-mod/pfx/internal/filename"
)

// These are the mod's own mistakes. Any other error is the [Meter]'s or the system's.
var (
	ErrBadPath   = errors.New("the path breaks the folder rule")
	ErrNotFound  = errors.New("there is no such file")
	ErrWrongKind = errors.New("something of another kind is in the way")
	ErrNameTaken = errors.New("another name differs only in letter case or Unicode form")
	ErrTooLarge  = errors.New("it is too much to read at once")
	ErrFull      = errors.New("the quota is used up")
)

const (
	maxPath  = 1024 // bytes
	maxDepth = 16   // names beneath assets/ or data/
)

// An area is one of the two folders that a mod can see.
type area string

const (
	inAssets area = "assets"
	inData   area = "data"
)

// parse applies the folder rule, and returns the path as [io/fs] spells it. It
// refuses on every system what is unsafe or ambiguous on any.
func (a area) parse(pay Meter, path string) (string, error) {
	switch {
	case path == "":
		return ".", nil
	case len(path) > maxPath || depth(path) > maxDepth:
		return "", ErrBadPath
	}
	if err := pay(nameFuel * uint64(len(path))); err != nil {
		return "", err
	}
	for name := range strings.SplitSeq(path, "/") {
		if !a.allows(name) {
			return "", ErrBadPath
		}
	}
	return path, nil
}

// shows reports whether a mod could spell the path of name, in a folder that it can.
func (a area) shows(dir, name string) bool {
	full := path.Join(dir, name)
	return len(full) <= maxPath && depth(full) <= maxDepth && a.allows(name)
}

func depth(path string) uint64 { return uint64(strings.Count(path, "/") + 1) }

// Windows takes LONGNA~1 for another file's name.
var shortAlias = regexp.MustCompile(`~\d`)

func (a area) allows(name string) bool {
	if name == "" || filename.Check(name) != nil || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) {
		return false
	}
	// A dot at the start hides a file, and makes it the settings of some tool.
	if strings.TrimLeft(name, ". ") != name {
		return false
	}
	name = fold(name)
	// An asset is never on disk at a mod's choice, so it may be a script.
	return !filename.IsDevice(name) && !shortAlias.MatchString(name) && (a == inAssets || !executable(name))
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

// fold returns the same text for any two names that some file system takes for
// one. It also makes plain letters and digits of wide and superscript ones.
func fold(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name = strings.ToUpper(norm.NFKD.String(cases.Fold().String(norm.NFKD.String(name))))
	}
	return strings.ToLower(name)
}

// executables are the extensions of what a system runs, loads or obeys when the
// player opens it or the folder that it is in.
var executables = strings.Fields(`
	exe com scr pif cpl msc msi msp mst msu msix msixbundle appx appxbundle appinstaller application appref-ms gadget xbap
	dll ocx sys drv efi xll so dylib bundle kext node pyd ko elf out run appimage
	bat cmd ps1 psm1 psd1 ps1xml psc1 vb vbs vbe js jse mjs cjs ws wsc wsf wsh sct hta chm hlp reg inf diagcab
	lnk url scf website library-ms search-ms searchconnector-ms settingcontent-ms theme themepack rdp
	sh bash zsh csh ksh fish command tool py pyc pyo pyw pyz pl rb php tcl ahk au3 jar jnlp class
	app pkg mpkg dmg action workflow scpt scptd applescript terminal webloc inetloc fileloc prefpane
	desktop service deb rpm snap flatpak flatpakref apk dex ipa iso vhd vhdx`)

// executable reports whether a folded name is a program's or a shortcut's.
func executable(name string) bool {
	parts := strings.Split(name, ".")
	for _, extension := range slices.Backward(parts[1:]) {
		if strings.Trim(extension, "0123456789") != "" { // past a version, as in libc.so.6
			// To Windows, an extension in braces names code that opens the folder.
			return slices.Contains(executables, extension) || extension[0] == '{' || name == "desktop.ini"
		}
	}
	return false
}

// steps yields "a", "a/b" and "a/b/c" for the last of them.
func steps(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
		yield(path)
	}
}
