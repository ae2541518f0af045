#include "textflag.h"

// func pause(sp uintptr)
TEXT ·pause(SB), NOSPLIT, $0-8
	MOVD sp+0(FP), SP
	I32Const $1
	Set PAUSE
	I32Const $1 // unwind the engine's stack
	Return

// func Unwind()
TEXT ·Unwind(SB), NOSPLIT, $0-0
	Get SP
	I32Const $8 // the return address, where Go will go on from
	I32Add
	Set SP
	I32Const $1
	Return
