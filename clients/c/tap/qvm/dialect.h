/* Engines' compilers disagree on a few results. A mod must run in the tap as it did before on the
 * same server, so the tap gives those of the engine that it is in. */
#ifndef MVD_DIALECT_H
#define MVD_DIALECT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct qvm_dialect {
    uint32_t jumps_on_nan;       /* a bit for each opcode that jumps if it compares a NaN */
    bool negates_by_subtracting; /* so that the negative of 0.0 is 0.0, and not -0.0 */
    bool returns_destination;    /* from memset and memcpy, and not 0 */
    bool has_private_cvars;
} qvm_dialect;

/* Takes the cvar "version". An unknown engine counts as ioquake3, from which most descend. */
qvm_dialect qvm_dialect_of(const char *version);

#endif
