#define ZMM
#include "isa_amd64.h"

#define EACH(F) EACH_48(F)
#define MACHINE ·machineAVX512
#include "machine.h"

#define COMBINE ·combineAVX512
#include "combine.h"

#define STAGES ·stagesAVX512
#include "stages.h"

#define SQUARED_ERRORS ·squaredErrorsAVX512
#include "norm.h"

#define LARGEST ·largestAVX512
#include "largest.h"

#define COLLOCATE ·collocateAVX512
#include "collocate.h"

#define MULTIPLY ·multiplyAVX512
#include "product.h"

#define ELIMINATE ·eliminateAVX512
#include "eliminate.h"
