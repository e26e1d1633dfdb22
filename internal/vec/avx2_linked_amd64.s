#define YMM
#define LINKED
#include "isa_amd64.h"

#define EACH(F) EACH_8(F)
#define MACHINE ·machineBasicLinked
#include "machine.h"
