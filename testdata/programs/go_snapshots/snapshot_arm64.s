#include "textflag.h"

#define WRITE 64

TEXT ·snapshot(SB), NOSPLIT|NOFRAME, $0
	MOVD $·head(SB), R1
	MOVD R29, (29*8)(R1)
	MOVD R30, (30*8)(R1)
	MOVD RSP, R3
	MOVD R3, (31*8)(R1)
	ADR  0(PC), R0
	MOVD R0, (32*8)(R1)
	MOVD $4096, R0
	MOVD R0, (33*8)(R1)
	MOVD 8(g), R4 // the end of the goroutine's stack
	SUB  R3, R4
	MOVD R4, (34*8)(R1)
	MOVD $WRITE, R8
	MOVD $1, R0
	MOVD $(35*8), R2
	SVC
	MOVD $1, R0
	MOVD R3, R1
	MOVD R4, R2
	SVC
	RET
