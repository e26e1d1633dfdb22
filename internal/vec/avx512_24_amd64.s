#define ZMM
#include "isa_amd64.h"

#define EACH(F) EACH_24(F)
#define MACHINE ·machineAVX512x24
#include "machine.h"
