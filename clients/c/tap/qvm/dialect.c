#include "qvm/dialect.h"

#include <string.h>

#include "qvm/instruction.h"

#define NAN_IS_EQUAL_AND_LESS (1U << OP_EQF | 1U << OP_LTF | 1U << OP_LEF)

qvm_dialect qvm_dialect_of(const char *version) {
    if (strstr(version, "Q3 1.32e")) { /* Quake3e */
        return (qvm_dialect){
            .negates_by_subtracting = true, .returns_destination = true, .has_private_cvars = true};
    }
    if (strstr(version, "CNQ3")) {
        return (qvm_dialect){.jumps_on_nan = NAN_IS_EQUAL_AND_LESS, .negates_by_subtracting = true};
    }
    if (strstr(version, " urt ")) { /* Urban Terror's */
        return (qvm_dialect){.jumps_on_nan = 1U << OP_NEF};
    }
    return (qvm_dialect){.jumps_on_nan = NAN_IS_EQUAL_AND_LESS};
}
