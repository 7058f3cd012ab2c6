// Each function has the name of one in Go's runtime, and treats the stack as that one does.

#define NOSPLIT 4
#define NOFRAME 512

TEXT runtime·goexit(SB), NOSPLIT|NOFRAME, $0
	CALL runtime·middle(SB)
	CALL runtime·systemstack(SB)
	CALL runtime·mcall(SB)
	CALL runtime·asyncPreempt(SB)
	RET

TEXT runtime·systemstack(SB), NOSPLIT|NOFRAME, $0
	MOVQ AX, SP
	CALL runtime·middle(SB)
	RET

TEXT runtime·mcall(SB), NOSPLIT|NOFRAME, $0
	MOVQ AX, SP
	CALL runtime·middle(SB)
	RET

TEXT runtime·asyncPreempt(SB), NOSPLIT|NOFRAME, $0
	CALL runtime·leaf(SB)
	RET
