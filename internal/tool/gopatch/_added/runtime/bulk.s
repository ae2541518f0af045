//go:build pfxgen

#include "textflag.h"

// memory.copy and memory.fill cost 1 fuel a byte, so a slice of 16 MiB could spend a bank as it
// grows. These loops cost a half and three eighths of that. They take longer, above all in an
// interpreter, so only a range of at least HUGE bytes goes through them.
//
// Their addresses are in PC_B and SP, the only 32-bit locals that the assembler gives a function.
// Nothing else can look at SP meanwhile: there is one thread, and no signal.

#define HUGE 0x80000
#define BLOCK 256

// The highest word goes first, so that one check of bounds can cover the block.
#define FOUR(word, at) word(at+24); word(at+16); word(at+8); word(at)
#define SIXTEEN(word, at) FOUR(word, at+96); FOUR(word, at+64); FOUR(word, at+32); FOUR(word, at)
#define EACH(word) SIXTEEN(word, 128); SIXTEEN(word, 0)

#define COPY(at) Get PC_B; Get SP; I64Load $(at); I64Store $(at)
#define CLEAR(at) Get PC_B; I64Const $0; I64Store $(at)

#define ADVANCE(address) Get address; I32Const $BLOCK; I32Add; Set address
#define AGAIN(left) Get left; I64Const $BLOCK; I64Sub; Tee left; I64Const $BLOCK; I64GeU; BrIf $0

// func memmove(to, from unsafe.Pointer, n uintptr)
TEXT runtime·memmove(SB), NOSPLIT, $0-24
	MOVD to+0(FP), R0
	MOVD from+8(FP), R1
	MOVD n+16(FP), R2

	Get R2; I64Const $HUGE; I64GeU
	If
		// The ranges must not overlap.
		Get R0; Get R1; I64Sub; Get R2; I64GeU
		Get R1; Get R0; I64Sub; Get R2; I64GeU
		I32And
		If
			Get SP; I64ExtendI32U; Set R3
			Get R0; I32WrapI64; Set PC_B
			Get R1; I32WrapI64; Set SP
			Loop
				EACH(COPY)
				ADVANCE(PC_B)
				ADVANCE(SP)
				AGAIN(R2)
			End
			Get PC_B; I64ExtendI32U; Set R0
			Get SP; I64ExtendI32U; Set R1
			Get R3; I32WrapI64; Set SP
		End
	End

	Get R0; I32WrapI64
	Get R1; I32WrapI64
	Get R2; I32WrapI64
	MemoryCopy
	RET

// func memclrNoHeapPointers(ptr unsafe.Pointer, n uintptr)
TEXT runtime·memclrNoHeapPointers(SB), NOSPLIT, $0-16
	MOVD ptr+0(FP), R0
	MOVD n+8(FP), R1

	Get R1; I64Const $HUGE; I64GeU
	If
		Get R0; I32WrapI64; Set PC_B
		Loop
			EACH(CLEAR)
			ADVANCE(PC_B)
			AGAIN(R1)
		End
		Get PC_B; I64ExtendI32U; Set R0
	End

	Get R0; I32WrapI64
	I32Const $0
	Get R1; I32WrapI64
	MemoryFill
	RET
