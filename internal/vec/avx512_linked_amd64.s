#define ZMM
#define LINKED
#include "isa_amd64.h"

#define EACH(F) EACH_8(F)
#define MACHINE ·machineAVX512Linked
#include "machine.h"
