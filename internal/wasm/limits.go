package wasm

// The limits on a module. Past one, [Decode] returns a [LimitError].
const (
	MaxModuleSize = 1 << 30 // bytes
	MaxNameSize   = 100_000 // bytes
	MaxTypes      = 100_000
	MaxParams     = 1_000 // of one type
	MaxResults    = 1_000 // of one type
	MaxImports    = 100_000
	MaxExports    = 100_000
	MaxFuncs      = 1_000_000 // that the module defines
	MaxTables     = 100       // that the module defines
	MaxGlobals    = 100_000   // that the module defines
	MaxElems      = 100_000   // segments
	MaxElemSize   = 10_000_000
	MaxDatas      = 1_000_000 // segments
	MaxCustoms    = 10_000
	MaxLocals     = 50_000 // of one function, with its parameters
)

// A type index of one byte can stand for a thousand values, and five bytes can
// declare fifty thousand locals, so the size of a module does not by itself
// bound the work of validating, metering or compiling it. These do. The values
// that a module's functions declare, and that its calls, blocks and branches
// pass, may number ValuesAllowance plus ValuesPerByte for each byte of code.
// Compilers' output passes less than one value for each byte.
const (
	ValuesAllowance = 1 << 20
	ValuesPerByte   = 8
)
