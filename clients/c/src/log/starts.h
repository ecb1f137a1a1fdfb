/* The Start entries of a log that are still in force, by the rule in docs/stream.md. All zero is
 * none. */
#ifndef MVD_STARTS_H
#define MVD_STARTS_H

#include "log/wire.h"

typedef struct open_start {
    uint64_t sequence; /* 0 if the slot is empty */
    int64_t captured;
    uint64_t kind;
    buffer body;
} open_start;

typedef struct open_starts {
    open_start automatic;
    open_start other; /* a console start or an exact one */
} open_starts;

/* Applies a Start entry. Returns false if memory ran out. */
bool starts_add(open_starts *starts, uint64_t sequence, const entry *item);
void starts_stop(open_starts *starts);
void starts_end_map(open_starts *starts);
void starts_free(open_starts *starts);

/* These write a Hello's open_starts, and read one of them. */
void starts_describe(const open_starts *starts, buffer *hello);
bool starts_load(open_starts *starts, span encoded_entry);

#endif
