// Package wit reads WIT, the interface language of WebAssembly components, into
// a resolved model: every name points at its definition, and every world lists
// all that it imports and exports.
//
//	model, err := wit.Load("wit", wit.Options{})
//	world, err := model.World("play")
//	api, err := world.Schema()
//
// All of WIT resolves, the parts that pfx turns off included. Those are refused
// only when a world that uses them is lowered. A mistake in the text is an
// [*Error]. A model must not be changed, and is then safe for concurrent use.
//
// # What is off
//
// A world is refused if it uses async functions, stream, future, error-context, map, fixed-length
// lists, an interface under another name, @external-id, or more than 32 flags in one type. No
// component can hold an empty record, tuple or flags.
//
// A package that is encoded as .wasm or .wat is refused: use what `wasm-tools component wit`
// prints for it. Other tools read only UTF-8, and need a copy of [Builtins] in deps/. The copy
// may lack whole interfaces.
//
// # Limits
//
//	text in all files                                 16 MiB
//	length of a name or a version                     255
//	nesting of a type                                 100
//	size of one value, without its lists and strings  under 256 MiB
//	items that include and use add to all worlds      1,048,576
//
// # Annotations
//
// The comment before an item is its documentation, with /// or without. A line of it that starts
// with @ is an annotation. These go on:
//
//	@start           one exported function, with no parameters and no result
//	@event           an exported function; an exported interface or its export line
//	@optional        an exported function or interface
//	@local           an imported function, resource or interface, or its import line
//	@queued, @table  an imported function
//	@default         a record's field, or a parameter
//	@fallback        a case of an enum or a variant
//
// docs/games/api.md says what they mean, and docs/games/capabilities.md has the rest. An event
// carries no resource, and has no result but a filter's.
//
// An annotation that is misspelt, is misplaced or does not fit its parameter is an error. To start
// a line of prose with one, put it in backquotes. Other tools' tags, such as @param, are left alone.
package wit
