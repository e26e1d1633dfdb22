// Eliminate. The file that includes this one defines the name ELIMINATE.

// A strip is one register of every row, from R12 on, and S holds its part of the sums.
// BX and CX go down the pivot and the next column, whose own sum is in Q.
#define STRIP_ROW(sum) \
	SPREAD((BX), T); \
	SPREAD((CX), U); \
	LOAD((AX), V4); \
	F_ADDMUL(T, Q, U); \
	F_ADDMUL(T, S, V4); \
	SAVE(V4, (AX)); \
	F_ADDMUL(U, V4, sum); \
	ADDQ R8, AX; \
	ADDQ R8, BX; \
	ADDQ R8, CX

// func(m, sums *float64, rows, width, pivot, next int)
TEXT ELIMINATE(SB), NOSPLIT, $0-48
	MOVQ m+0(FP), DI
	MOVQ sums+8(FP), SI
	MOVQ width+24(FP), R8
	MOVQ pivot+32(FP), R9
	MOVQ next+40(FP), R10
	SPREAD(WORDS_ON(SI, R10), Q)
	OFFSET(DI, R9, 8, R9)
	OFFSET(DI, R10, 8, R10)
	SHLQ $3, R8
	OFFSET(DI, R8, 1, R12)
	ADDQ R8, SI

	// From right to left, so that the next column is the last to change.
strip:
	SUBQ $WIDTH, R12
	SUBQ $WIDTH, SI
	LOAD((SI), S)
	CLEAR(V0)
	CLEAR(V1)
	CLEAR(V2)
	CLEAR(V3)
	MOVQ R12, AX
	MOVQ R9, BX
	MOVQ R10, CX
	MOVQ rows+16(FP), DX
	PCALIGN $32

rows:
	STRIP_ROW(V0)
	STRIP_ROW(V1)
	STRIP_ROW(V2)
	STRIP_ROW(V3)
	COUNT(-4, DX, rows)
	F_ADD(V1, V0, V0)
	F_ADD(V3, V2, V2)
	F_ADD(V2, V0, V0)
	SAVE(V0, (SI))
	IF_LESS(R10, R12, strip)
	FINISH
