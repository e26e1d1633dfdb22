// Collocations. The file that includes this one has included norm.h, and defines the
// name COLLOCATE.

// SCALED puts a part of row j of the matrix in R, times its scale.
#define SCALED(j, R) LOAD((64*j)(SI), R); MUL_BY((8*j)(BX), R, R)

// NODES sets T to a part of the row whose source is at AX. Four sums shorten the wait.
#define NODES \
	MUL_BY((AX), V1, T); \
	MUL_BY(16(AX), V3, U); \
	MUL_BY(32(AX), V5, Q); \
	MUL_BY(48(AX), V7, V10); \
	ADDMUL_BY(8(AX), V2, T); \
	ADDMUL_BY(24(AX), V4, U); \
	ADDMUL_BY(40(AX), V6, Q); \
	ADDMUL_BY(56(AX), V8, V10); \
	F_ADD(U, T, T); \
	F_ADD(V10, Q, Q); \
	F_ADD(Q, T, T); \
	ADD_BY(WORDS_ON(DX, CX), T, T)

#define NEXT_ROW(label) ADDQ $64, AX; ADDQ $64, DI; ADDQ $1, CX; IF_LESS(CX, R9, label)
#define NEXT_COLUMNS    ADDQ $WIDTH, R10; IF_LESS(R10, $64, columns)

// func(c *Collocation, weights *float64, from, to int) float64
TEXT COLLOCATE(SB), NOSPLIT, $0-40
	MOVQ c+0(FP), R11
	MOVQ weights+8(FP), R8
	MOVQ Collocation_Base(R11), DX
	MOVQ from+16(FP), R12
	SHLQ $6, R12 // in bytes
	MOVQ to+24(FP), R9
	MOVQ Collocation_Scale(R11), BX
	SPREAD(norm<>+24(SB), V9) // +Inf
	CLEAR(V0) // the largest change
	MOVQ $0, R10 // the offset within a row

columns:
	MOVQ Collocation_Matrix(R11), SI
	ADDQ R10, SI
	SCALED(0, V1)
	SCALED(1, V2)
	SCALED(2, V3)
	SCALED(3, V4)
	SCALED(4, V5)
	SCALED(5, V6)
	SCALED(6, V7)
	SCALED(7, V8)
	MOVQ Collocation_Dst(R11), DI
	ADDQ R12, DI
	ADDQ R10, DI
	MOVQ Collocation_Src(R11), AX
	ADDQ R12, AX
	MOVQ from+16(FP), CX
	IF_ZERO(R8, plain)

measured:
	NODES
	AT(F_SUB, (DI), T, U)
	SAVE(T, (DI))
	MUL_BY(WORDS_ON(R8, CX), U, U)
	F_MUL(U, U, U)
	F_MIN_NUM(V9, U, U)
	F_MAX(U, V0, V0)
	NEXT_ROW(measured)
	NEXT_COLUMNS
	SAVE_MAX(ret+32(FP))
	FINISH

plain:
	NODES
	SAVE(T, (DI))
	NEXT_ROW(plain)
	NEXT_COLUMNS
	MOVQ R8, ret+32(FP)
	FINISH
