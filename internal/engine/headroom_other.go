//go:build !linux

package engine

// freeAddresses would return how much more the process may map. Only Linux is asked.
func freeAddresses() (free uint64, limited bool) { return 0, false }
