// Stage sums, on the operations of machine.h. The file that includes this one
// defines the name COMBINE.

// PIECES does n numbers at a time, which SPAN spans, while the R9 that are left
// allow. The coefficients end at SI, and R10 is minus their number.
#define PIECES(n, SPAN, SPREAD, ADDSA, MULSADD, MULS, STORE, piece, term, skip, scale, store, rest) \
piece: \
	IF_LESS(R9, $n, rest); \
	SPAN(ZERO); \
	MOVQ R8, AX; \
	MOVQ R10, CX; \
	PCALIGN $32; \
term: \
	IF_ZERO_AT(WORDS_ON(SI, CX), skip); \
	SPREAD(WORDS_ON(SI, CX), S); \
	SPAN(ADDSA); \
skip: \
	ADDQ R11, AX; \
	COUNT(1, CX, term); \
	COPY(Q, S); \
	IF_ZERO(R12, scale); \
	MOVQ DX, AX; \
	SPAN(MULSADD); \
store: \
	MOVQ DI, AX; \
	SPAN(STORE); \
	SUBQ $n, R9; \
	IF_ZERO(R9, done); \
	ADDQ $(8*n), DI; \
	ADDQ $(8*n), DX; \
	ADDQ $(8*n), R8; \
	JMP  piece; \
scale: \
	SPAN(MULS); \
	JMP  store

// func(dst, base, coef, rows *float64, n, terms, stride int, h float64)
TEXT COMBINE(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ base+8(FP), DX
	MOVQ coef+16(FP), SI
	MOVQ rows+24(FP), R8
	MOVQ n+32(FP), R9
	MOVQ terms+40(FP), R10
	MOVQ stride+48(FP), R11
	SPREAD(h+56(FP), Q)
	JMP  combine<>(SB)

// This takes those arguments in registers, and keeps R14.
TEXT combine<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DX, R12 // zero if there is no base
	OFFSET(SI, R10, 8, SI)
	NEGATE(R10)
	SHLQ $3, R11
	IF_LESS(R9, $8, by4)

	WITH_96(PIECES(192, EACH_192, SPREAD, ADDSA, MULSADD, MULS, STORE, by192, term192, skip192, scale192, store192, by96))
	WITH_96(PIECES(96, EACH_96, SPREAD, ADDSA, MULSADD, MULS, STORE, by96, term96, skip96, scale96, store96, by48))
	PIECES(48, EACH_48, SPREAD, ADDSA, MULSADD, MULS, STORE, by48, term48, skip48, scale48, store48, by32)
	PIECES(32, EACH_32, SPREAD, ADDSA, MULSADD, MULS, STORE, by32, term32, skip32, scale32, store32, by16)
	PIECES(16, EACH_16, SPREAD, ADDSA, MULSADD, MULS, STORE, by16, term16, skip16, scale16, store16, by8)
	PIECES(8, EACH_8, SPREAD, ADDSA, MULSADD, MULS, STORE, by8, term8, skip8, scale8, store8, by4)

	// A short state was just written number by number, and a load wider than the
	// stores that feed it would stall. So the tail is read number by number too.
	PIECES(4, EACH_4, SPREAD_1, ADDSA_1, MULSADD_1, MULS_1, STORE_1, by4, term4, skip4, scale4, store4, by3)
	PIECES(3, EACH_3, SPREAD_1, ADDSA_1, MULSADD_1, MULS_1, STORE_1, by3, term3, skip3, scale3, store3, by2)
	PIECES(2, EACH_2, SPREAD_1, ADDSA_1, MULSADD_1, MULS_1, STORE_1, by2, term2, skip2, scale2, store2, by1)
	PIECES(1, EACH_1, SPREAD_1, ADDSA_1, MULSADD_1, MULS_1, STORE_1, by1, term1, skip1, scale1, store1, done)

done:
	FINISH
