package abi

import _ "embed" // for the directive

// GenericSource is the Go that defines [Option], [Result] and the tuples. pfxgen
// gives it to Go mods, so that they have the same types as the game without
// importing pfx. The linker leaves it out of a program that does not use it.
//
//go:embed generic.go
var GenericSource string
