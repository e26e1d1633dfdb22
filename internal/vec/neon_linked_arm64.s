#define LINKED
#include "isa_arm64.h"

#define EACH(F) EACH_8(F)
#define MACHINE ·machineBasicLinked
#include "machine.h"
