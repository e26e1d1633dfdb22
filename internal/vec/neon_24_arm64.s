#include "isa_arm64.h"

#define EACH(F) EACH_24(F)
#define MACHINE ·machineBasicx24
#include "machine.h"
