//go:build !purego

#include "textflag.h"

// SAME8 sets a bit in mask for each of the 8 words from index at on that are
// the same in (SI) and (DI). A state's last group overlaps the one before it,
// so that nothing beyond the state is read.
#define SAME8(at, mask) \
	VMOVDQU   (4*at)(SI), Y0;     \
	VPCMPEQD  (4*at)(DI), Y0, Y0; \
	VMOVMSKPS Y0, CX;             \
	SHLQ      $(at%64), CX;       \
	ORQ       CX, mask

// func diffEntityAVX2(a, b *Entity) uint64
TEXT ·diffEntityAVX2(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	MOVQ $-(1<<52), AX
	SAME8(0, AX)
	SAME8(8, AX)
	SAME8(16, AX)
	SAME8(24, AX)
	SAME8(32, AX)
	SAME8(40, AX)
	SAME8(44, AX)
	VZEROUPPER
	NOTQ AX
	MOVQ AX, ret+16(FP)
	RET

// func diffPlayerAVX2(a, b *Player) (low, high uint64)
TEXT ·diffPlayerAVX2(SB), NOSPLIT, $0-32
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	XORL AX, AX
	SAME8(0, AX)
	SAME8(8, AX)
	SAME8(16, AX)
	SAME8(24, AX)
	SAME8(32, AX)
	SAME8(40, AX)
	SAME8(48, AX)
	SAME8(56, AX)
	MOVQ $-(1<<53), BX
	SAME8(64, BX)
	SAME8(72, BX)
	SAME8(80, BX)
	SAME8(88, BX)
	SAME8(96, BX)
	SAME8(104, BX)
	SAME8(109, BX)
	VZEROUPPER
	NOTQ AX
	NOTQ BX
	MOVQ AX, low+16(FP)
	MOVQ BX, high+24(FP)
	RET
