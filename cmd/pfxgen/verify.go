package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

func newVerifyCommand() *cobra.Command {
	var lockPath string
	cmd := new(storeFlags).command(&cobra.Command{
		Use:   "verify [--lock FILE] [--mods MODS]",
		Short: "Find installed mods that were changed",
		Long: `Verify reads every byte of the store, and exits 1 if any is not as it was installed. With --lock
it also says which mods in MODS, installed or not, are missing, extra or other than the lock's.`,
		Example: `  pfxgen verify --mods mods
  pfxgen verify --lock server.lock.json`,
		Args: exactArgs(),
	}, func(r *storeRun, _ []string) error {
		report, err := r.Verify(r.Context())
		if err != nil {
			return err
		}
		r.verdict(fmt.Sprintf("%s and %s in the store", countOf(report.Generations, "generation"), countOf(report.Packages, "package")), report.Problems, nil)
		if lockPath != "" {
			if err := r.verifyLock(lockPath); err != nil {
				return err
			}
		}
		if r.notes.Len() > 0 {
			return errReported
		}
		return nil
	})
	cmd.Flags().StringVar(&lockPath, "lock", "", "compare the mods with the lock in this `file`")
	return cmd
}

func (r *storeRun) verifyLock(path string) error {
	want, err := lock.ReadFile(path)
	if err != nil {
		return err
	}
	differences, faults, err := r.Compare(r.Context(), want)
	if err == nil {
		r.verdict(countOf(len(want.Mods), "mod")+" in the lock", faults, differences)
	}
	return err
}

func (r *storeRun) verdict(checked string, faults []error, differences []lock.Difference) {
	for _, fault := range faults {
		fmt.Fprintln(&r.notes, fault)
	}
	for _, d := range differences {
		fmt.Fprintln(&r.notes, d)
	}
	if n := len(faults) + len(differences); n > 0 {
		r.printf("%s: %s", checked, countOf(n, "problem"))
	} else {
		r.printf("%s: ok", checked)
	}
}

func newLockCommand() *cobra.Command {
	var out string
	cmd := new(storeFlags).command(&cobra.Command{
		Use:   "lock [--out FILE] [--mods MODS]",
		Short: "Pin every mod in a mods folder",
		Long: `Lock prints a lock of the mods in MODS, installed or not: the bytes, features and providers of each.
A game can load from it, "pfxgen verify --lock" compares with it, and "pfxgen install --lock" follows it.`,
		Example: `  pfxgen lock --mods mods --out server.lock.json`,
		Args:    exactArgs(),
	}, func(r *storeRun, _ []string) error {
		l, err := r.Lock(r.Context())
		switch {
		case err != nil:
			return fmt.Errorf("these mods cannot all run, and so cannot be locked:\n%w", err)
		case out == "":
			r.out.Write(l.Bytes())
		default:
			if err = (output{out, "a lock", isLock}).write(l.Bytes()); err == nil {
				r.printf("%s %s", out, l.Hash())
			}
		}
		return err
	})
	cmd.Flags().StringVar(&out, "out", "", "write this `file` (default: standard output)")
	return cmd
}

// isLock needs to compare no bytes, since a lock's own hashes show an edit.
func isLock(path string) bool {
	_, err := lock.ReadFile(path)
	return err == nil
}
