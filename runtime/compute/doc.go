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
// modules within their [Scope]. docs/compute.md describes the ABI and the files.
package compute
