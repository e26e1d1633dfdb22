#define YMM
#include "isa_amd64.h"

#define EACH(F) EACH_48(F)
#define MACHINE ·machineBasic
#include "machine.h"

#define COMBINE ·combineBasic
#include "combine.h"

#define STAGES ·stagesBasic
#include "stages.h"

#define SQUARED_ERRORS ·squaredErrorsBasic
#include "norm.h"

#define LARGEST ·largestBasic
#include "largest.h"

#define COLLOCATE ·collocateBasic
#include "collocate.h"

#define MULTIPLY ·multiplyBasic
#include "product.h"

#define ELIMINATE ·eliminateBasic
#include "eliminate.h"
