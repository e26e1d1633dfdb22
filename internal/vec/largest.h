// Largest. The file that includes this one has included norm.h, and defines the name
// LARGEST.

#define RAISE(R, o) LOAD(o(SI), T); B_AND(S, T, T); F_MAX_NUM(R, T, R)
#define MERGE(R, o) F_MAX(R, V0, V0)

// func(values *float64, n int) float64, for a positive multiple n of 16
TEXT LARGEST(SB), NOSPLIT, $0-24
	MOVQ values+0(FP), SI
	MOVQ n+8(FP), CX
	SPREAD(norm<>+0(SB), S)
	EACH_16(ZERO)

next:
	EACH_16(RAISE)
	ADDQ $128, SI
	COUNT(-16, CX, next)
	EACH_16(MERGE)
	SAVE_MAX(ret+16(FP))
	FINISH
