// Stage sums and error norms, written once for every register width. Besides
// what machine_amd64.h needs and defines, they need a register's WIDTH in bytes,
// the registers V0 to V7, FOLD_MAX, and the names COMBINE and SQUARED_ERRORS.

#define ROW 384

// TERMS runs ADD for each nonzero coefficient, which is at (SI)(CX*8) and has
// its row at AX.
#define TERMS(ADD, loop, skip, done) \
	MOVQ  R8, AX; \
	XORQ  CX, CX; \
	TESTQ R10, R10; \
	JEQ   done; \
	PCALIGN $64; \
loop: \
	CMPQ (SI)(CX*8), $0; \
	JEQ  skip; \
	ADD; \
skip: \
	ADDQ R11, AX; \
	INCQ CX; \
	CMPQ CX, R10; \
	JLT  loop; \
done:

// ADVANCE moves the destination, the base and the rows on by n numbers.
#define ADVANCE(n) ADDQ $(8*n), DI; ADDQ $(8*n), DX; ADDQ $(8*n), R8; SUBQ $n, R9

#define ADD_ROW VBROADCASTSD (SI)(CX*8), S; EACH(ADDSA)

// A short state was just written number by number, and a load wider than the
// stores that feed it would stall. So the tail is read number by number too.
#define ADD_FOUR \
	VMOVSD      (SI)(CX*8), X12; \
	VFMADD231SD (AX), X12, X0; \
	VFMADD231SD 8(AX), X12, X1; \
	VFMADD231SD 16(AX), X12, X2; \
	VFMADD231SD 24(AX), X12, X3
#define ADD_ONE VMOVSD (SI)(CX*8), X12; VFMADD231SD (AX), X12, X0

// func(dst, base, coef, rows *float64, n, terms, stride int, h float64)
TEXT COMBINE(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ base+8(FP), DX
	MOVQ DX, R12            // zero if there is no base
	MOVQ coef+16(FP), SI
	MOVQ rows+24(FP), R8
	MOVQ n+32(FP), R9
	MOVQ terms+40(FP), R10
	MOVQ stride+48(FP), R11
	SHLQ $3, R11
	CMPQ R9, $48
	JLT  tail

row:
	EACH(ZERO)
	TERMS(ADD_ROW, rowLoop, rowSkip, rowDone)
	VBROADCASTSD h+56(FP), S
	TESTQ        R12, R12
	JEQ          rowScale
	MOVQ         DX, AX
	EACH(MULSADD)
	JMP          rowStore

rowScale:
	EACH(MULS)

rowStore:
	MOVQ DI, AX
	EACH(STORE)
	ADVANCE(48)
	CMPQ R9, $48
	JGE  row
	VZEROUPPER

tail:
	VMOVSD h+56(FP), X13
	CMPQ   R9, $4
	JLT    rest

four:
	VXORPD      X0, X0, X0
	VXORPD      X1, X1, X1
	VXORPD      X2, X2, X2
	VXORPD      X3, X3, X3
	TERMS(ADD_FOUR, fourLoop, fourSkip, fourDone)
	TESTQ       R12, R12
	JEQ         fourScale
	VFMADD213SD (DX), X13, X0
	VFMADD213SD 8(DX), X13, X1
	VFMADD213SD 16(DX), X13, X2
	VFMADD213SD 24(DX), X13, X3
	JMP         fourStore

fourScale:
	VMULSD X13, X0, X0
	VMULSD X13, X1, X1
	VMULSD X13, X2, X2
	VMULSD X13, X3, X3

fourStore:
	VMOVSD X0, (DI)
	VMOVSD X1, 8(DI)
	VMOVSD X2, 16(DI)
	VMOVSD X3, 24(DI)
	ADVANCE(4)
	CMPQ   R9, $4
	JGE    four

rest:
	TESTQ R9, R9
	JNE   one
	RET

one:
	VXORPD      X0, X0, X0
	TERMS(ADD_ONE, oneLoop, oneSkip, oneDone)
	TESTQ       R12, R12
	JEQ         oneScale
	VFMADD213SD (DX), X13, X0
	JMP         oneStore

oneScale:
	VMULSD X13, X0, X0

oneStore:
	VMOVSD X0, (DI)
	ADVANCE(1)
	JMP    rest

#define CONSTANT(bits, R) MOVQ $bits, AX; VMOVQ AX, X12; VBROADCASTSD X12, R

// func(dst, e, low, y0, y1, atol, rtol *float64, components int, share float64) float64
TEXT SQUARED_ERRORS(SB), NOSPLIT, $0-80
	MOVQ         dst+0(FP), DI
	MOVQ         e+8(FP), SI
	MOVQ         low+16(FP), R11
	MOVQ         y0+24(FP), BX
	MOVQ         y1+32(FP), DX
	MOVQ         atol+40(FP), R8
	MOVQ         rtol+48(FP), R9
	MOVQ         components+56(FP), R10
	VXORPD       V0, V0, V0             // the largest
	CONSTANT(0x7fffffffffffffff, V3)    // all but the sign
	CONSTANT(0x0010000000000000, V4)    // tiny
	CONSTANT(0x3ff0000000000000, V5)    // 1
	CONSTANT(0x7ff0000000000000, V6)    // +Inf
	VBROADCASTSD share+64(FP), V7
	MOVQ         share+64(FP), R13
	XORQ         R12, R12               // the offset within a row

lanes:
	VXORPD V1, V1, V1 // E
	VXORPD V2, V2, V2 // L
	MOVQ   R12, AX
	XORQ   CX, CX

component:
	VANDPD       (BX)(AX*1), V3, T
	VANDPD       (DX)(AX*1), V3, U
	VMAXPD       U, T, T
	VBROADCASTSD (R8)(CX*8), U
	VADDPD       V4, U, U
	VBROADCASTSD (R9)(CX*8), S
	VFMADD213PD  U, S, T
	VDIVPD       T, V5, T
	VMULPD       (SI)(AX*1), T, U
	VFMADD231PD  U, U, V1
	VMULPD       (R11)(AX*1), T, U
	VFMADD231PD  U, U, V2
	ADDQ         $ROW, AX
	INCQ         CX
	CMPQ         CX, R10
	JLT          component

	TESTQ       R13, R13
	JEQ         measured
	VADDPD      V4, V1, T
	VFMADD231PD V7, V2, T
	VDIVPD      T, V1, T
	VMULPD      T, V1, V1

measured:
	VMINPD      V6, V1, V1
	VMOVUPD     V1, (DI)(R12*1)
	VMAXPD      V1, V0, V0
	ADDQ        $WIDTH, R12
	CMPQ        R12, $ROW
	JLT         lanes

	FOLD_MAX
	VEXTRACTF128 $1, Y0, X1
	VMAXPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VMAXSD       X1, X0, X0
	VMOVSD       X0, ret+72(FP)
	VZEROUPPER
	RET
