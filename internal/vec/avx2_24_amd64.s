#define YMM
#include "isa_amd64.h"

#define EACH(F) EACH_24(F)
#define MACHINE ·machineBasicx24
#include "machine.h"
