// Package compute runs stateless rules: core WebAssembly modules with Nexus's compute
// ABI, which take one JSON envelope and return another. Each call begins from the state
// that start-up left, on the same meter and engine as mods.
//
//	host, err := compute.NewHost(compute.Config{})
//	defer host.Close()
//
//	module, err := host.LoadFolder(ctx, "modules/combat")
//	result, err := module.Run(ctx, input)
//	world, err = module.Apply(world, result.Output)
//
// [Host.Compute] serves callers that are not trusted, who may name only installed
// modules within their [Scope]. docs/reference/compute.md describes the ABI and the files.
//
// Start-up runs once, at load. It runs again for each attempt only if it calls an import, whose
// answers belong to one call, or if the module's code can change a table.
//
// JSON must be one value, in UTF-8, with no name twice in an object. It may nest 64 deep. A number
// may have 400 characters and an exponent of ±400, and is never rounded. Each list in an output
// may have 10,000 items. A manifest may be 64 KiB. It, or an input file, may also have a
// byte-order mark, or be UTF-16 with one.
package compute
