// The loop over stages, on combine.h. The file that includes this one defines the name
// STAGES.

// func(s *Stages, a *[]float64, left int, code *instruction, m *Memory, machine *machine) (rest, stop int)
TEXT STAGES(SB), NOSPLIT, $0-64
	MOVQ s+0(FP), R14

stage:
	MOVQ (Stages_walks+walk_segment)(R14), DI
	MOVQ (DI), DI
	MOVQ Stages_Y(R14), DX
	MOVQ a+8(FP), AX
	MOVQ (AX), SI
	MOVQ 8(AX), R10
	ADDQ $24, AX
	MOVQ AX, a+8(FP)
	MOVQ Stages_K(R14), R8
	MOVQ Stages_N(R14), R9
	MOVQ R9, R11
	SPREAD(Stages_H(R14), Q)
	CALL combine<>(SB)

	MOVQ code+24(FP), SI
	MOVQ m+32(FP), DI
	MOVQ machine+40(FP), R8
	MOVQ ·table(SB), R9
	ENTER
	MOVQ left+16(FP), R12
	SUBQ $1, R12
	IF_ZERO(R12, done)
	MOVQ R12, left+16(FP)
	FETCH
	SHLQ $56, R10 // the operation, which is 0 unless the machine has left one to Go
	IF_ZERO(R10, walks)

done:
	MOVQ R12, rest+48(FP)
	SUB_FROM(code+24(FP), SI)
	SHRQ $4, SI
	MOVQ SI, stop+56(FP)
	RET

walks:
	MOVQ R14, AX
	MOVQ Stages_count(R14), CX

walk:
	MOVQ (Stages_walks+walk_segment)(AX), BX
	MOVQ (Stages_walks+walk_stride)(AX), DX
	SHLQ $3, DX
	ADD_FROM((BX), DX)
	MOVQ DX, (BX)
	ADDQ $walk__size, AX
	COUNT(-1, CX, walk)
	JMP  stage
