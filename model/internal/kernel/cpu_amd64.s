#include "textflag.h"

TEXT ·readMXCSR(SB), NOSPLIT, $0-4
	MOVL $0, ret+0(FP)
	STMXCSR ret+0(FP)
	RET

TEXT ·writeMXCSR(SB), NOSPLIT, $0-4
	LDMXCSR bits+0(FP)
	RET
