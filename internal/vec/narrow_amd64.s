#include "textflag.h"

// The first sixteen lanes of a row are four AVX2 registers.
#define EACH(F) F(Y0, 0); F(Y1, 32); F(Y2, 64); F(Y3, 96)

#define S Y12
#define T Y13
#define U Y14

#define RUN ·runNarrow

#include "machine_amd64.h"
