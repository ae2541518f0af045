// Package filename says which names of files work on every system.
package filename

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/pfx-mod/pfx/internal/text"
)

// MaxBytes is the length of the longest name.
const MaxBytes = 255

var device = regexp.MustCompile(`^(?i:con|prn|aux|nul|conin\$|conout\$|clock\$|(com|lpt)[0-9¹²³]) *(\.|$)`)

// IsDevice reports whether Windows opens a device for a name, as it does whatever the extension.
func IsDevice(name string) bool { return device.MatchString(name) }

// Check says why some system cannot give a file that name, or returns nil.
func Check(name string) error {
	switch i := strings.IndexAny(name, `\:*?"<>|`); {
	case i >= 0:
		return fmt.Errorf("on Windows no name may have %s", text.Quote(name[i:i+1]))
	case strings.TrimRight(name, ". ") != name:
		return errors.New("on Windows no name may end in a dot or a space")
	case IsDevice(name):
		return errors.New("on Windows that is the name of a device, whatever its extension")
	case len(name) > MaxBytes:
		return fmt.Errorf("a name may have only %d bytes", MaxBytes)
	}
	return nil
}

// Fold returns the same text for names that differ only in letter case or Unicode form.
func Fold(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }
