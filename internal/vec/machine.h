// The machine, written once for every instruction set and width of row. The file
// that includes this one defines EACH(F), which applies F(register, byte offset)
// across a row, and the name of the jump table, MACHINE.

// Operations on one register of the accumulator. The scalar is in S, and the
// rows are at AX and BX.
#define ZERO(R, o)    CLEAR(R)
#define SETS(R, o)    COPY(S, R)
#define SETSA(R, o)   AT(F_MUL, o(AX), S, R)
#define SETSAB(R, o)  SETSA(R, o); AT(F_MUL, o(BX), R, R)
#define PLUSS(R, o)   F_ADD(S, R, R)
#define SETAS(R, o)   AT(F_ADD, o(AX), S, R)
#define ADDSA(R, o)   AT(F_ADDMUL, o(AX), S, R)
#define ADDSAB(R, o)  SETSA(T, o); AT(F_ADDMUL, o(BX), T, R)
#define SETSAA(R, o)  SETA(T, o); F_MUL(T, S, R); F_MUL(T, R, R)
#define ADDSAA(R, o)  SETA(T, o); F_MUL(T, S, U); F_ADDMUL(T, U, R)
#define SETA(R, o)    LOAD(o(AX), R)
#define SETAB(R, o)   SETA(R, o); AT(F_MUL, o(BX), R, R)
#define ADDA(R, o)    AT(F_ADD, o(AX), R, R)
#define ADDAB(R, o)   SETA(T, o); AT(F_ADDMUL, o(BX), T, R)
#define MULS(R, o)    F_MUL(S, R, R)
#define MULA(R, o)    AT(F_MUL, o(AX), R, R)
#define MULSA(R, o)   MULA(R, o); MULS(R, o)
#define SQUARE(R, o)  F_MUL(R, R, R)
#define MULADDS(R, o) AT(F_MULADD, o(AX), S, R)
#define MULSADD(R, o) TERM(o(AX), S, R)
#define DIVA(R, o)    AT(F_DIV, o(AX), R, R)
#define SOVER(R, o)   F_DIV(R, S, R)
#define SQRT(R, o)    F_SQRT(R)
#define MAXS(R, o)    F_MAX(R, S, R)
#define MINS(R, o)    F_MIN(R, S, R)
#define MAXA(R, o)    SETA(T, o); F_MAX_BOTH(T, R, U)
#define SHIFT52(R, o) B_SHL(52, R, R)
#define MASKS(R, o)   B_AND(S, R, R)
#define XORA(R, o)    SETA(T, o); B_XOR(T, R, R)
#define SELECT(R, o)  ABOVE(S, R); SETA(T, o); RESUME(R, o); PICK(T, R)
#define GATE(R, o)    SETA(T, o); EQUAL(S, T); PICK(S, R)
#define RESUME(R, o)  LOAD(o(BX), R)
#define STORE(R, o)   SAVE(R, o(AX))
#define STOREB(R, o)  SAVE(R, o(BX))

#include "elementary.h"

// The machine is threaded code: each operation ends by jumping to the next.
// The instruction is at SI, the Memory at DI, the jump table at R8 and the
// table of constants at R9.
#ifndef LINKED
#define SIZE instruction__size
#else
// A linked instruction holds the addresses themselves.
#define SIZE     link__size
#define FETCH
#define DISPATCH MOVQ link_handler(SI), CX; AT_ADDRESS(JMP, CX)
#define AT_A     MOVQ link_operands(SI), AX
#define AT_B     MOVQ (link_operands+8)(SI), BX
#define AT_S     MOVQ (link_operands+16)(SI), CX
#define AT_BS    AT_B; AT_S
#endif

#define GET_S AT_S; SPREAD((CX), S)
#define GET_A AT_A
#define GET_B AT_B
#define GET_AB GET_A; GET_B
#define GET_SA GET_A; GET_S
#define GET_SAB AT_A; AT_BS; SPREAD((CX), S)
#define GET_0A CLEAR(S); GET_A
#define GET_0AB GET_0A; GET_B
#define GET_NOTHING

#define BEGIN(code, name) \
	DATA MACHINE+(8*code)(SB)/8, $name<>(SB); \
	TEXT name<>(SB), NOSPLIT|NOFRAME, $0; \
	PCALIGN $64

#define OP(code, name, GET, F) BEGIN(code, name); GET; EACH(F); ADDQ $SIZE, SI; DISPATCH

// An operation of a PAIR has a twin that also does the Store after it, to save a jump.
#define PAIR(code, name, twin, GET, F) \
	OP(code, name, GET, F); \
	BEGIN((code+const_storing), twin); \
	GET; EACH(F); ADDQ $SIZE, SI; \
	FETCH; GET_A; EACH(STORE); ADDQ $SIZE, SI; \
	DISPATCH

// A PARTIAL operation is right for a from low to high. Otherwise the machine
// stops on it. Given a NaN, WIDEN keeps the bounds.
#define WIDEN(R, o) SETA(S, o); F_MIN_NUM(T, S, T); F_MAX_NUM(U, S, U)
#define PARTIAL(code, name, F, low, high) \
	BEGIN(code, name); \
	AT_A; AT_BS; \
	EACH(F); \
	LOAD(K(low), T); \
	LOAD(K(high), U); \
	EACH(WIDEN); \
	LOAD(K(low), S); ABOVE(T, S); IF_ANY(stop); \
	LOAD(K(high), S); ABOVE(S, U); IF_ANY(stop); \
	ADDQ $(2*SIZE), SI; \
	DISPATCH; \
stop: \
	FINISH

BEGIN(const_end, end)
	FINISH

PAIR(const_SetS, setS, setSStore, GET_S, SETS)
PAIR(const_SetSA, setSA, setSAStore, GET_SA, SETSA)
PAIR(const_SetSAB, setSAB, setSABStore, GET_SAB, SETSAB)
PAIR(const_SetA, setA, setAStore, GET_A, SETA)
PAIR(const_SetAB, setAB, setABStore, GET_AB, SETAB)
PAIR(const_SetAS, setAS, setASStore, GET_SA, SETAS)
PAIR(const_AddA, addA, addAStore, GET_A, ADDA)
PAIR(const_AddAB, addAB, addABStore, GET_AB, ADDAB)
PAIR(const_MulSAddA, mulSAddA, mulSAddAStore, GET_SA, MULSADD)
PAIR(const_AddS, addS, addSStore, GET_S, PLUSS)
PAIR(const_AddSA, addSA, addSAStore, GET_SA, ADDSA)
PAIR(const_AddSAB, addSAB, addSABStore, GET_SAB, ADDSAB)
PAIR(const_MulS, mulS, mulSStore, GET_S, MULS)
PAIR(const_MulA, mulA, mulAStore, GET_A, MULA)
PAIR(const_MulSA, mulSA, mulSAStore, GET_SA, MULSA)
PAIR(const_MulAddS, mulAddS, mulAddSStore, GET_SA, MULADDS)
PAIR(const_Squared, square, squareStore, GET_NOTHING, SQUARE)
PAIR(const_DivA, divA, divAStore, GET_A, DIVA)
PAIR(const_SOver, sOver, sOverStore, GET_S, SOVER)
PAIR(const_setSAA, setSAA, setSAAStore, GET_SA, SETSAA)
PAIR(const_addSAA, addSAA, addSAAStore, GET_SA, ADDSAA)
OP(const_Sqrt, sqrt, GET_NOTHING, SQRT)
OP(const_MaxS, maxS, GET_S, MAXS)
OP(const_MinS, minS, GET_S, MINS)
OP(const_MaxA, maxA, GET_A, MAXA)
OP(const_Shift52, shift52, GET_NOTHING, SHIFT52)
OP(const_AndS, andS, GET_S, MASKS)
OP(const_XorA, xorA, GET_A, XORA)
OP(const_Select, select, GET_0AB, SELECT)
OP(const_Gate, gate, GET_0A, GATE)
OP(const_Exp, exp, GET_NOTHING, EXP)
OP(const_Expm1, expm1, GET_NOTHING, EXPM1)
OP(const_Tanh, tanh, GET_NOTHING, TANH)
PARTIAL(const_Log, log, LOG, const_kLeast, const_kGreatest)
PARTIAL(const_Sin, sin, SIN, const_kLeastAngle, const_kGreatestAngle)
PARTIAL(const_SinCos, sinCos, SINCOS, const_kLeastAngle, const_kGreatestAngle)
OP(const_Store, store, GET_A, STORE)
OP(const_resume, resume, GET_B, RESUME)
GLOBL MACHINE(SB), RODATA|NOPTR, $(8*const_resume+8)

#ifdef SCALAR
// func runOn(code *instruction, m *Memory, machine *machine) int
TEXT ·runOn(SB), NOSPLIT, $0-32
	MOVQ code+0(FP), SI
	MOVQ m+8(FP), DI
	MOVQ machine+16(FP), R8
	MOVQ ·table(SB), R9
	ENTER
	SUB_FROM(code+0(FP), SI)
	SHRQ $4, SI
	MOVQ SI, ret+24(FP)
	RET

// func runLinked(code *link) int
TEXT ·runLinked(SB), NOSPLIT, $0-16
	MOVQ code+0(FP), SI
	MOVQ ·table(SB), R9
	MOVQ link_handler(SI), CX
	AT_ADDRESS(CALL, CX)
	SUB_FROM(code+0(FP), SI)
	SHRQ $5, SI
	MOVQ SI, ret+8(FP)
	RET
#endif
