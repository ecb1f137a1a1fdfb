//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The stream: DI points at its unfinished byte, which holds R9 bits of R8.
// FLUSH stores a word and moves on by the bytes that R9 says are finished.
#define FLUSH \
	MOVQ  R8, (DI);   \
	MOVL  R9, CX;     \
	ANDL  $7, R9;     \
	ANDL  $56, CX;    \
	SHRXQ CX, R8, R8; \
	SHRL  $3, CX;     \
	ADDQ  CX, DI

// CODE appends the code of the low byte of AX to the R12 bits in R13, and drops that byte.
#define CODE \
	MOVBLZX AX, CX;                      \
	SHRL    $8, AX;                      \
	MOVWLZX code_bits(R15)(CX*4), R14;   \
	MOVBLZX code_length(R15)(CX*4), CX;  \
	SHLXQ   R12, R14, R14;               \
	ORQ     R14, R13;                    \
	ADDL    CX, R12

// func writeChangedBMI2(buf *byte, at *cursor, l *layout, changed uint64, state *uint32)
TEXT ·writeChangedBMI2(SB), NOSPLIT, $0-40
	MOVQ   at+8(FP), AX
	MOVQ   cursor_partial(AX), R8
	MOVQ   cursor_pos(AX), DI
	MOVL   DI, R9
	ANDL   $7, R9
	SHRQ   $3, DI
	ADDQ   buf+0(FP), DI
	MOVQ   changed+24(FP), R10
	MOVQ   state+32(FP), SI
	MOVQ   l+16(FP), BX
	ADDQ   $(layout_fields-fieldLayout__size), BX // the field last written or skipped
	LEAQ   ·codes(SB), R15
	VXORPS X2, X2, X2

field:
	TZCNTQ  R10, R11 // unchanged fields before this one
	SHRXQ   R11, R10, R10
	ADDL    R11, R9
	IMUL3Q  $fieldLayout__size, R11, R11
	LEAQ    fieldLayout__size(BX)(R11*1), BX
	MOVBLZX fieldLayout_word(BX), CX
	MOVL    (SI)(CX*4), AX
	MOVWLZX (fieldLayout_plain+code_bits)(BX), R13
	MOVBLZX (fieldLayout_plain+code_length)(BX), R12
	TESTL   AX, fieldLayout_nonzero(BX)
	JZ      zero
	MOVBLZX fieldLayout_width(BX), DX
	TESTL   DX, DX
	JNZ     integer
	TESTL   $0xFFF, AX // a small whole number needs none of these bits
	JZ      round

long:
	CODE
	CODE
	CODE

last:
	CODE

coded:
	LEAL (R9)(R12*1), AX
	CMPL AX, $63
	JHI  makeRoom // after many unchanged fields

put:
	SHLXQ R9, R13, R13
	ORQ   R13, R8
	ADDL  R12, R9
	FLUSH
	SHRQ  $1, R10
	JNZ   field

	MOVQ at+8(FP), AX
	SUBQ buf+0(FP), DI
	LEAQ (R9)(DI*8), DI
	MOVQ DI, cursor_pos(AX)
	MOVQ R8, cursor_partial(AX)
	RET

makeRoom:
	FLUSH
	JMP put

zero:
	MOVWLZX (fieldLayout_zero+code_bits)(BX), R13
	MOVBLZX (fieldLayout_zero+code_length)(BX), R12
	JMP     coded

round:
	VMOVD      AX, X0
	VCVTTSS2SI X0, CX
	VCVTSI2SSL CX, X2, X1
	VUCOMISS   X0, X1
	JNE        long // NaN passes, and is out of range
	ADDL       $const_smallFloatBias, CX
	CMPL       CX, $(1<<const_smallFloatBits)
	JCC        long
	MOVL       CX, AX
	MOVWLZX    (fieldLayout_small+code_bits)(BX), R13
	ANDL       $((1<<const_smallFloatOdd)-1), CX
	SHLXL      R12, CX, CX
	ORL        CX, R13
	ADDL       $const_smallFloatOdd, R12
	SHRL       $const_smallFloatOdd, AX
	JMP        last

integer:
	MOVL  DX, CX
	ANDL  $7, CX
	BZHIL CX, AX, R14
	SHRXL CX, AX, AX
	SHLXL R12, R14, R14
	ORL   R14, R13
	ADDL  CX, R12
	SHRL  $3, DX
	JZ    coded

integerByte:
	CODE
	DECL DX
	JNZ  integerByte
	JMP  coded
