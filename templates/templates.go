// Package templates holds the files that `pfxgen init`, `new` and `compute new` write.
package templates

import "embed"

// FS has a folder for a game, one for what every mod has, one for a mod's own world,
// and one for what each language adds to those. A file is a [text/template], and its name has ".tmpl"
// after it, so that neither Go nor Git takes it for one of this repository's own.
// The folder for a compute module also has its SDK, which examples/combat builds as it is.
//
//go:embed all:compute all:game all:mod all:world all:go all:rust all:c all:cpp all:lua all:data
var FS embed.FS
