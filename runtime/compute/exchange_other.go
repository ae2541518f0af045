//go:build (!linux && !darwin) || android

package compute

import "errors"

// exchange would swap two folders in one step. Older Androids kill a process for asking.
func exchange(_, _ string) error { return errors.ErrUnsupported }
