//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The stream: R8 holds its next bits, R9 is their position, and R10 the OR of the symbols read.
// SYMBOL takes one code, and leaves its byte in R14.
#define SYMBOL \
	MOVL    R8, CX;                        \
	ANDL    $((1<<const_longestCode)-1), CX; \
	MOVBLZX 1(R15)(CX*2), R14;             \
	MOVBLZX (R15)(CX*2), CX;               \
	SHRXQ   CX, R8, R8;                    \
	ORL     CX, R10;                       \
	ANDL    $63, CX;                       \
	ADDQ    CX, R9

// func readChangedBMI2(r *Reader, l *layout, count uint, state *uint32)
TEXT ·readChangedBMI2(SB), NOSPLIT, $0-32
	MOVQ    r+0(FP), AX
	MOVQ    Reader_buf(AX), DI
	MOVQ    Reader_pos(AX), R9
	MOVWLZX Reader_seen(AX), R10
	MOVQ    l+8(FP), BX
	MOVBLZX layout_zeroFlag(BX), R13
	ADDQ    $(layout_fields-fieldLayout__size), BX // the field last read or skipped
	MOVQ    count+16(FP), R11                      // fields left
	MOVQ    state+24(FP), SI
	LEAQ    ·symbols(SB), R15

field:
	MOVQ   R9, AX
	SHRQ   $3, AX
	MOVL   R9, CX
	ANDL   $7, CX
	SHRXQ  CX, (DI)(AX*1), R8
	TZCNTQ R8, AX             // unchanged fields before the next changed one
	CMPQ   AX, R11
	JCC    done
	CMPL   AX, $10
	JHI    skip               // the longest value might not be at hand after them
	INCL   AX
	SHRXQ  AX, R8, R8
	ADDQ   AX, R9
	SUBQ   AX, R11
	IMUL3Q $fieldLayout__size, AX, AX
	ADDQ   AX, BX
	MOVBLZX fieldLayout_word(BX), DX

	// If there is a bit that tells zero from other values, R13 is 1.
	XORL  AX, AX
	ADDQ  R13, R9
	ANDNL R13, R8, CX
	JNZ   store
	SHRXQ R13, R8, R8

	MOVBLZX fieldLayout_width(BX), R12
	TESTL   R12, R12
	JNZ     integer
	INCQ    R9
	SHRQ    $1, R8
	JCC     smallFloat

long:
	SYMBOL
	MOVL R14, AX
	SYMBOL
	SHLL $8, R14
	ORL  R14, AX
	SYMBOL
	SHLL $16, R14
	ORL  R14, AX
	SYMBOL
	SHLL $24, R14
	ORL  R14, AX

store:
	MOVL AX, (SI)(DX*4)
	JMP  field

smallFloat:
	MOVL       R8, AX
	ANDL       $((1<<const_smallFloatOdd)-1), AX
	SHRQ       $const_smallFloatOdd, R8
	ADDQ       $const_smallFloatOdd, R9
	SYMBOL
	SHLL       $const_smallFloatOdd, R14
	LEAL       -const_smallFloatBias(AX)(R14*1), AX
	VXORPS     X0, X0, X0
	VCVTSI2SSL AX, X0, X0
	VMOVSS     X0, (SI)(DX*4)
	JMP        field

integer:
	CMPL  R12, $32
	JEQ   long
	ANDL  $7, R12
	BZHIL R12, R8, AX
	SHRXQ R12, R8, R8
	ADDQ  R12, R9

integerByte:
	CMPB  R12, fieldLayout_width(BX)
	JEQ   extend
	SYMBOL
	SHLXL R12, R14, R14
	ORL   R14, AX
	ADDL  $8, R12
	JMP   integerByte

extend:
	MOVBLZX fieldLayout_sign(BX), CX
	SHLXL   CX, AX, AX
	SARXL   CX, AX, AX
	MOVL    AX, (SI)(DX*4)
	JMP     field

skip:
	ADDQ   AX, R9
	SUBQ   AX, R11
	IMUL3Q $fieldLayout__size, AX, AX
	ADDQ   AX, BX
	JMP    field

done:
	MOVQ r+0(FP), AX
	ADDQ R11, R9
	MOVQ R9, Reader_pos(AX)
	MOVW R10, Reader_seen(AX)
	RET
