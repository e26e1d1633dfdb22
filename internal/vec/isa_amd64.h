// The vocabulary of the kernels, which isa_arm64.h has too. The file that includes
// this one defines ZMM, YMM or SCALAR for the size of a register. Sources come
// first and the destination last.

#include "go_asm.h"
#include "textflag.h"

// V0 to V11 hold sums, and S, T, U and Q are free beside a row. EACH_n applies
// F(register, byte offset) across n numbers, and WITH_96 keeps code that needs 96.
#ifdef ZMM
#define WIDTH 64
#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11
#define S Z12
#define T Z13
#define U Z14
#define Q Z15
#define EACH_8(F)  F(Z0, 0)
#define EACH_16(F) EACH_8(F); F(Z1, 64)
#define EACH_24(F) EACH_16(F); F(Z2, 128)
#define EACH_32(F) EACH_24(F); F(Z3, 192)
#define EACH_48(F) EACH_32(F); F(Z4, 256); F(Z5, 320)
#define EACH_96(F) EACH_48(F); F(Z6, 384); F(Z7, 448); F(Z8, 512); F(Z9, 576); F(Z10, 640); F(Z11, 704)
#define EACH_192(F) EACH_96(F); \
	F(Z16, 768); F(Z17, 832); F(Z18, 896); F(Z19, 960); F(Z20, 1024); F(Z21, 1088); \
	F(Z22, 1152); F(Z23, 1216); F(Z24, 1280); F(Z25, 1344); F(Z26, 1408); F(Z27, 1472)
#define WITH_96(code) code
#endif

#ifdef YMM
#define WIDTH 32
#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11
#define S Y12
#define T Y13
#define U Y14
#define Q Y15
#define EACH_8(F)  F(Y0, 0); F(Y1, 32)
#define EACH_16(F) EACH_8(F); F(Y2, 64); F(Y3, 96)
#define EACH_24(F) EACH_16(F); F(Y4, 128); F(Y5, 160)
#define EACH_32(F) EACH_24(F); F(Y6, 192); F(Y7, 224)
#define EACH_48(F) EACH_32(F); F(Y8, 256); F(Y9, 288); F(Y10, 320); F(Y11, 352)
#define WITH_96(code)
#endif

// A row of one is the low lane of a register. Whatever may touch memory becomes
// its scalar twin, which rounds alike.
#ifdef SCALAR
#define WIDTH 8
#define V0 X0
#define V1 X1
#define V2 X2
#define V3 X3
#define V4 X4
#define V5 X5
#define V6 X6
#define V7 X7
#define V8 X8
#define V9 X9
#define V10 X10
#define V11 X11
#define S X12
#define T X13
#define U X14
#define Q X15
#define VMOVUPD VMOVSD
#define VBROADCASTSD VMOVSD
#define VADDPD VADDSD
#define VSUBPD VSUBSD
#define VMULPD VMULSD
#define VDIVPD VDIVSD
#define VFMADD132PD VFMADD132SD
#define VFMADD213PD VFMADD213SD
#define VFMADD231PD VFMADD231SD
#endif

#define LOAD(at, r)   VMOVUPD at, r
#define SAVE(r, at)   VMOVUPD r, at
#define SPREAD(at, r) VBROADCASTSD at, r
#define COPY(x, r)    VMOVAPD x, r
#define CLEAR(r)      VXORPD r, r, r

#define F_ADD(x, y, r)    VADDPD x, y, r
#define F_SUB(x, y, r)    VSUBPD x, y, r      // r = y − x
#define F_MUL(x, y, r)    VMULPD x, y, r
#define F_DIV(x, y, r)    VDIVPD x, y, r      // r = y/x
#define F_ADDMUL(x, y, r) VFMADD231PD x, y, r // r += x·y
#define F_MULADD(x, y, r) VFMADD132PD x, y, r // r = r·x + y
#define F_SQRT(r)         VSQRTPD r, r

// F_MAX and F_MIN keep a NaN of x, and F_MAX_BOTH one of either. The forms that end
// in NUM pass over a NaN of y.
#define F_MAX(x, y, r)         VMAXPD x, y, r
#define F_MIN(x, y, r)         VMINPD x, y, r
#define F_MAX_NUM(x, y, r)     VMAXPD x, y, r
#define F_MIN_NUM(x, y, r)     VMINPD x, y, r
#define F_MAX_BOTH(x, r, temp) VMAXPD r, x, temp; VMAXPD x, r, r; VORPD temp, r, r

// These take the lanes for integers.
#define B_AND(x, y, r) VANDPD x, y, r
#define B_OR(x, y, r)  VORPD x, y, r
#define B_XOR(x, y, r) VXORPD x, y, r
#define B_ADD(x, y, r) VPADDQ x, y, r
#define B_SUB(x, y, r) VPSUBQ x, y, r
#define B_SHL(n, x, r) VPSLLQ $n, x, r
#define B_SHR(n, x, r) VPSRLQ $n, x, r

// AT is an operation whose first operand is in memory.
#define AT(OP, at, y, r) OP(at, y, r)

// These take one number in memory for their first operand. They may use S.
#ifdef ZMM
#define MUL_BY(at, y, r)    VMULPD.BCST at, y, r
#define ADD_BY(at, y, r)    VADDPD.BCST at, y, r
#define ADDMUL_BY(at, y, r) VFMADD231PD.BCST at, y, r
#else
#define MUL_BY(at, y, r)    SPREAD(at, S); F_MUL(S, y, r)
#define ADD_BY(at, y, r)    SPREAD(at, S); F_ADD(S, y, r)
#define ADDMUL_BY(at, y, r) SPREAD(at, S); F_ADDMUL(S, y, r)
#endif

// TERM is a step of Horner's rule, r = r·x + the number at an address.
#define TERM(at, x, r)            VFMADD213PD at, x, r
#define TERMS(first, next, x, r) TERM(first, x, r); TERM(next, x, r)

// A factor is a number for F_ADDMUL_BY to take as y.
#define FACTOR(at, r)        SPREAD(at, r)
#define F_ADDMUL_BY(x, y, r) F_ADDMUL(x, y, r)

// ABOVE marks the lanes where y > x, EQUAL those where y = x, and SIGNS those where Q
// has its sign bit. They may overwrite Q, but SIGNS does not. PICK then sets r to x
// in the marked lanes, and IF_ANY jumps if there is one.
#ifdef ZMM
#define ABOVE(x, y)   VCMPPD $0x1e, x, y, K1
#define EQUAL(x, y)   VCMPPD $0, x, y, K1
#define SIGNS         VPMOVQ2M Q, K1
#define PICK(x, r)    VBLENDMPD x, r, K1, r
#define IF_ANY(label) KORTESTB K1, K1; JNE label
#else
#define ABOVE(x, y)   VCMPPD $0x1e, x, y, Q
#define EQUAL(x, y)   VCMPPD $0, x, y, Q
#define SIGNS
#define PICK(x, r)    VBLENDVPD Q, x, r, r
#define IF_ANY(label) VTESTPD Q, Q; JNE label
#endif

// SAVE_MAX stores the largest lane of V0.
#define FOLD_YMM VEXTRACTF128 $1, Y0, X1; VMAXPD X1, X0, X0; VUNPCKHPD X0, X0, X1; VMAXSD X1, X0, X0
#ifdef ZMM
#define SAVE_MAX(at) VEXTRACTF64X4 $1, Z0, Y1; VMAXPD Y1, Y0, Y0; FOLD_YMM; VMOVSD X0, at
#endif
#ifdef YMM
#define SAVE_MAX(at) FOLD_YMM; VMOVSD X0, at
#endif
#ifdef SCALAR
#define SAVE_MAX(at) VMOVSD X0, at
#endif

// Single numbers, whatever the size of a register. The scalar is where SPREAD_1 puts it.
#define EACH_1(F) F(X0, 0)
#define EACH_2(F) EACH_1(F); F(X1, 8)
#define EACH_3(F) EACH_2(F); F(X2, 16)
#define EACH_4(F) EACH_3(F); F(X3, 24)

#define SPREAD_1(at, r) VMOVSD at, X12
#define ADDSA_1(R, o)   VFMADD231SD o(AX), X12, R
#define MULSADD_1(R, o) VFMADD213SD o(AX), X12, R
#define MULS_1(R, o)    VMULSD X12, R, R
#define STORE_1(R, o)   VMOVSD R, o(AX)

// Addresses and control. TWICE_ON is for the index last given to PREPARE_TWICE.
#define BYTES_ON(base, i) (base)(i*1)
#define WORDS_ON(base, i) (base)(i*8)
#define TWICE_ON(base, i) (base)(i*2)
#define PREPARE_TWICE(i)

#define OFFSET(base, i, times, r) LEAQ (base)(i*times), r
#define LOAD_ON(base, i, r)       LOAD(BYTES_ON(base, i), r)
#define NEGATE(r)                 NEGQ r
#define ADD_FROM(at, r)           ADDQ at, r
#define SUB_FROM(at, r)           SUBQ at, r
#define IF_LESS(a, b, label)      CMPQ a, b; JLT label
#define IF_ZERO(r, label)         TESTQ r, r; JEQ label
#define IF_ZERO_AT(at, label)     CMPQ at, $0; JEQ label
#define UNLESS_AT(at, n, label)   CMPQ at, $(n); JNE label
#define COUNT(n, r, label)        ADDQ $(n), r; JNE label // until r is 0
#define AT_ADDRESS(OP, r)         OP r // for JMP and CALL
#define FINISH                    VZEROUPPER; RET

#ifndef LINKED
// Loads bound the speed of the machine, so it reads an instruction as two words,
// into R10 and R11, and takes them apart in registers. R12, R13 and R15 select the
// bytes of the three segments.
#define FETCH    MOVQ (SI), R10
#define HANDLER  FETCH; MOVBLZX R10, CX; MOVQ (R8)(CX*8), CX
#define DISPATCH HANDLER; JMP CX
#define ENTER    MOVL $0x808, R12; MOVL $0x810, R13; MOVL $0x818, R15; HANDLER; CALL CX

#define OPERAND(selector, index, R) BEXTRL selector, R10, R; MOVQ (DI)(R*8), R; LEAQ (R)(index*8), R

#define AT_A  MOVQ R10, DX; SHRQ $32, DX; OPERAND(R12, DX, AX)
#define AT_B  MOVQ 8(SI), R11; MOVL R11, DX; OPERAND(R13, DX, BX)
#define AT_S  MOVL 12(SI), DX; OPERAND(R15, DX, CX)
#define AT_BS AT_B; SHRQ $32, R11; OPERAND(R15, R11, CX)
#endif
