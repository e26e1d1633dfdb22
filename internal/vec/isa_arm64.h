// The vocabulary of the kernels in NEON; isa_amd64.h says what the words mean. The
// file that includes this one may define SCALAR.
//
// Go's assembler lacks most of NEON's floating-point instructions, so they are
// given by their encodings, and a vector register is its number.

#include "go_asm.h"
#include "textflag.h"

#define V0 0
#define V1 1
#define V2 2
#define V3 3
#define V4 4
#define V5 5
#define V6 6
#define V7 7
#define V8 8
#define V9 9
#define V10 10
#define V11 11
#define S 24
#define T 25
#define U 26
#define Q 27

// Only this file uses these, with R6 and R7.
#define MARKS 28
#define FETCHED 29
#define SPARE 30

#define EACH_8(F)  F(0, 0); F(1, 16); F(2, 32); F(3, 48)
#define EACH_16(F) EACH_8(F); F(4, 64); F(5, 80); F(6, 96); F(7, 112)
#define EACH_24(F) EACH_16(F); F(8, 128); F(9, 144); F(10, 160); F(11, 176)
#define EACH_32(F) EACH_24(F); F(12, 192); F(13, 208); F(14, 224); F(15, 240)
#define EACH_48(F) EACH_32(F); F(16, 256); F(17, 272); F(18, 288); F(19, 304); F(20, 320); F(21, 336); F(22, 352); F(23, 368)
#define WITH_96(code)

// NEON is the instruction with the registers Vm, Vn and Vd.
#define NEON(code, m, n, d) WORD $(code|((m)<<16)|((n)<<5)|(d))

// A row of one is loaded with a zero beside it, and that lane is never stored.
#ifdef SCALAR
#define WIDTH 8
#define LOAD(at, r)   FMOVD at, F(r)
#define SAVE(r, at)   FMOVD F(r), at
#define SPREAD(at, r) FMOVD at, F(r)
#define SAVE_MAX(at)  FMOVD F0, at
#else
#define WIDTH 16
#define LOAD(at, r)   FMOVQ at, F(r)
#define SAVE(r, at)   FMOVQ F(r), at
#define SPREAD(at, r) FMOVD at, F(r); NEON(0x4e080400, 0, r, r) // DUP
#define SAVE_MAX(at)  NEON(0x7e70f800, 0, 0, 0); FMOVD F0, at   // FMAXP
#endif

#define COPY(x, r) B_OR(x, x, r)
#define CLEAR(r)   NEON(0x6f00e400, 0, 0, r) // MOVI

#define F_ADD(x, y, r)    NEON(0x4e60d400, x, y, r) // FADD
#define F_SUB(x, y, r)    NEON(0x4ee0d400, x, y, r) // FSUB
#define F_MUL(x, y, r)    NEON(0x6e60dc00, x, y, r) // FMUL
#define F_DIV(x, y, r)    NEON(0x6e60fc00, x, y, r) // FDIV
#define F_ADDMUL(x, y, r) NEON(0x4e60cc00, x, y, r) // FMLA
#define F_MULADD(x, y, r) COPY(y, SPARE); F_ADDMUL(x, r, SPARE); COPY(SPARE, r)
#define F_SQRT(r)         NEON(0x6ee1f800, 0, r, r) // FSQRT

#define F_MAX(x, y, r)         NEON(0x4e60f400, x, y, r) // FMAX
#define F_MIN(x, y, r)         NEON(0x4ee0f400, x, y, r) // FMIN
#define F_MAX_NUM(x, y, r)     NEON(0x4e60c400, x, y, r) // FMAXNM
#define F_MIN_NUM(x, y, r)     NEON(0x4ee0c400, x, y, r) // FMINNM
#define F_MAX_BOTH(x, r, temp) F_MAX(x, r, r)

#define B_AND(x, y, r) NEON(0x4e201c00, x, y, r)       // AND
#define B_OR(x, y, r)  NEON(0x4ea01c00, x, y, r)       // ORR
#define B_XOR(x, y, r) NEON(0x6e201c00, x, y, r)       // EOR
#define B_ADD(x, y, r) NEON(0x4ee08400, x, y, r)       // ADD
#define B_SUB(x, y, r) NEON(0x6ee08400, x, y, r)       // SUB
#define B_SHL(n, x, r) NEON(0x4f005400, 64+n, x, r)  // SHL
#define B_SHR(n, x, r) NEON(0x6f000400, 128-n, x, r) // USHR

#define AT(OP, at, y, r) LOAD(at, FETCHED); OP(FETCHED, y, r)

#define MUL_BY(at, y, r)    SPREAD(at, S); F_MUL(S, y, r)
#define ADD_BY(at, y, r)    SPREAD(at, S); F_ADD(S, y, r)
#define ADDMUL_BY(at, y, r) FACTOR(at, S); F_ADDMUL_BY(y, S, r)

// FMLA adds to its destination, so two steps in turn save the copy.
#define TERM(at, x, r)           LOAD(at, FETCHED); F_ADDMUL(x, r, FETCHED); COPY(FETCHED, r)
#define TERMS(first, next, x, r) LOAD(first, FETCHED); F_ADDMUL(x, r, FETCHED); LOAD(next, r); F_ADDMUL(x, FETCHED, r)

#define FACTOR(at, r)        FMOVD at, F(r)
#define F_ADDMUL_BY(x, y, r) NEON(0x4fc01000, y, x, r) // FMLA by element

#define ABOVE(x, y)   NEON(0x6ee0e400, x, y, MARKS) // FCMGT
#define EQUAL(x, y)   NEON(0x4e60e400, x, y, MARKS) // FCMEQ
#define SIGNS         NEON(0x4ee0a800, 0, Q, MARKS) // CMLT
#define PICK(x, r)    NEON(0x6ea01c00, MARKS, x, r) // BIT
#define IF_ANY(label) NEON(0x5ef1b800, 0, MARKS, MARKS); FMOVD F(MARKS), R7; CBNZ R7, label // ADDP

#define EACH_1(F) F(0, 0)
#define EACH_2(F) EACH_1(F); F(1, 8)
#define EACH_3(F) EACH_2(F); F(2, 16)
#define EACH_4(F) EACH_3(F); F(3, 24)

#define SPREAD_1(at, r) FMOVD at, F(S)
#define ADDSA_1(r, o)   FMOVD o(AX), F(T); FMADDD F(T), F(r), F(S), F(r)
#define MULSADD_1(r, o) FMOVD o(AX), F(T); FMADDD F(r), F(T), F(S), F(r)
#define MULS_1(r, o)    FMULD F(S), F(r)
#define STORE_1(r, o)   FMOVD F(r), o(AX)

// The kernels call the general registers and their arithmetic as amd64 does.
#define AX R0
#define BX R1
#define CX R2
#define DX R3
#define SI R4
#define DI R5

#define MOVQ MOVD
#define ADDQ ADD
#define SUBQ SUB
#define SHLQ LSL
#define SHRQ LSR

#define BYTES_ON(base, i) (base)(i)
#define WORDS_ON(base, i) (base)(i<<3)
#define TWICE_ON(base, i) (base)(R6)
#define PREPARE_TWICE(i)  ADD i, i, R6

#define OFFSET(base, i, times, r) MOVD $times, R7; MADD i, base, R7, r
#define LOAD_ON(base, i, r)       ADD i, base, R7; LOAD((R7), r)
#define NEGATE(r)                 NEG r, r
#define ADD_FROM(at, r)           MOVD at, R7; ADD R7, r
#define SUB_FROM(at, r)           MOVD at, R7; SUB R7, r
#define IF_LESS(a, b, label)      CMP b, a; BLT label
#define IF_ZERO(r, label)         CBZ r, label
#define IF_ZERO_AT(at, label)     MOVD at, R7; CBZ R7, label
#define UNLESS_AT(at, n, label)   MOVD at, R7; CMP $(n), R7; BNE label
#define COUNT(n, r, label)        ADDS $(n), r; BNE label
#define AT_ADDRESS(OP, r)         OP (r)
#define FINISH                    RET

#ifndef LINKED
#define FETCH    LDP (SI), (R10, R11)
#define HANDLER  FETCH; AND $255, R10, CX; MOVD (R8)(CX<<3), CX
#define DISPATCH HANDLER; JMP (CX)
#define ENTER    HANDLER; CALL (CX)

#define OPERAND(i, r) UBFX $(8+8*i), R10, $8, r; MOVD (DI)(r<<3), r

#define AT_A  OPERAND(0, AX); LSR $32, R10, DX; ADD DX<<3, AX
#define AT_B  OPERAND(1, BX); ADD R11.UXTW<<3, BX
#define AT_S  OPERAND(2, CX); LSR $32, R11, DX; ADD DX<<3, CX
#define AT_BS AT_B; AT_S
#endif
