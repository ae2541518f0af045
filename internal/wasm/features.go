package wasm

// The features that are off, by the names that their proposals go by.
const (
	compactImports    = "compact imports"
	customDescriptors = "custom descriptors"
	customPageSizes   = "custom page sizes"
	exceptions        = "exceptions"
	functionRefs      = "function references"
	gc                = "GC"
	halfPrecision     = "half precision"
	legacyExceptions  = "legacy exceptions"
	memory64          = "memory64"
	memoryControl     = "memory control"
	multiMemory       = "multi-memory"
	relaxedSIMD       = "relaxed SIMD"
	sharedEverything  = "shared-everything threads"
	stackSwitching    = "stack switching"
	threads           = "threads"
	wideArithmetic    = "wide arithmetic"
)

// Each function below names the feature that gives a meaning to an encoding
// which this package does not accept, or returns "" if none does.

// heapFeature serves value types too, whose short forms are the heap types.
func heapFeature(b byte) string {
	switch b {
	case 0x69, 0x74: // exn, noexn
		return exceptions
	case 0x68, 0x75: // cont, nocont
		return stackSwitching
	case 0x6a, 0x6b, 0x6c, 0x6d, 0x6e, 0x71, 0x72, 0x73: // array to any; the bottom types
		return gc
	case 0x65:
		return sharedEverything
	case 0x62: // exact
		return customDescriptors
	}
	return ""
}

func typeFormFeature(b byte) string {
	switch b {
	case 0x4e, 0x4f, 0x50, 0x5e, 0x5f: // rec, sub final, sub, array, struct
		return gc
	case 0x4c, 0x4d: // describes, descriptor
		return customDescriptors
	case 0x5d:
		return stackSwitching
	case 0x65:
		return sharedEverything
	}
	return ""
}

func kindFeature(b byte) string {
	switch b {
	case 0x04: // tag
		return exceptions
	case 0x20: // exact function
		return customDescriptors
	case 0x7e, 0x7f:
		return compactImports
	}
	return ""
}

func limitsFeature(kind ExternKind, flags byte) string {
	const shared, wide, pageSize = 2, 4, 8
	switch {
	case flags >= 2*pageSize, flags&pageSize != 0 && kind == KindTable:
		return ""
	case flags&pageSize != 0:
		return customPageSizes
	case flags&wide != 0:
		return memory64
	case flags&shared != 0 && kind == KindTable:
		return sharedEverything
	default:
		return threads
	}
}

// opcodeFeature takes the first byte and, if that is a prefix, what follows it.
func opcodeFeature(first byte, sub uint32) string {
	switch first {
	case 0x08, 0x0a, 0x1f: // throw, throw_ref, try_table
		return exceptions
	case 0x06, 0x07, 0x09, 0x18, 0x19: // try, catch, rethrow, delegate, catch_all
		return legacyExceptions
	case 0x14, 0x15, 0xd4, 0xd5, 0xd6: // call_ref, return_call_ref, the null checks
		return functionRefs
	case 0xd3: // ref.eq
		return gc
	case 0xe0, 0xe1, 0xe2, 0xe3, 0xe4, 0xe5, 0xe6:
		return stackSwitching
	case prefixGC:
		switch {
		case sub <= 0x1e:
			return gc
		case sub == 0x1f:
			return sharedEverything
		case sub <= 0x26:
			return customDescriptors
		}
	case prefixMisc:
		switch {
		case sub == 0x12:
			return memoryControl
		case 0x13 <= sub && sub <= 0x16:
			return wideArithmetic
		case sub == 0x30, sub == 0x31:
			return halfPrecision
		}
	case prefixVector:
		switch {
		case 0x100 <= sub && sub <= 0x113:
			return relaxedSIMD
		case 0x120 <= sub && sub <= 0x14f:
			return halfPrecision
		}
	case prefixAtomic:
		switch {
		case sub <= 0x4e:
			return threads
		case sub <= 0x72:
			return sharedEverything
		}
	}
	return ""
}

// refuse fails with the feature if there is one, and else calls the encoding
// unknown.
func (r *Reader) refuse(feature, what string, code byte) {
	if feature != "" {
		r.off(feature)
	} else {
		r.Failf("unknown %s 0x%02x", what, code)
	}
}

func (r *Reader) off(feature string) { r.Fail(&FeatureError{feature}) }
