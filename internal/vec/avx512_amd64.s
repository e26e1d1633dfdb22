#include "textflag.h"

// A row is six registers of eight lanes.
#define EACH(F) \
	F(Z0, 0); F(Z1, 64); F(Z2, 128); F(Z3, 192); F(Z4, 256); F(Z5, 320)

#define S Z12
#define T Z13
#define U Z14
#define V Z15

#define COMBINE ·combineAVX512
#define SCALED_SQUARES ·scaledSquaresAVX512
#define RUN ·runAVX512

#include "kernels_amd64.h"
