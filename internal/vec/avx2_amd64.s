#include "textflag.h"

// A row is twelve registers of four lanes.
#define EACH(F) \
	F(Y0, 0); F(Y1, 32); F(Y2, 64); F(Y3, 96); F(Y4, 128); F(Y5, 160); \
	F(Y6, 192); F(Y7, 224); F(Y8, 256); F(Y9, 288); F(Y10, 320); F(Y11, 352)

#define S Y12
#define T Y13
#define U Y14
#define V Y15

#define COMBINE ·combineAVX2
#define SCALED_SQUARES ·scaledSquaresAVX2
#define RUN ·runAVX2

#include "kernels_amd64.h"
