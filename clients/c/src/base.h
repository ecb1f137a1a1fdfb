/* What the forgotten entries of a log have built, and so what a new stream opens with. All zero
 * is the base of a new log. */
#ifndef MVD_BASE_H
#define MVD_BASE_H

#include "level.h"
#include "starts.h"

typedef struct base {
    uint64_t sequence;     /* of the last entry folded in */
    uint64_t map_sequence; /* of the running map's game state, or 0 between maps */
    bool has_frame;
    int32_t server_time;
    level level;
    open_starts starts;
} base;

/* Applies the log's next entry. After false the base is of no more use. */
bool base_fold(base *state, const entry *item);

/* These write and read a Hello's first_sequence, base and open_starts. */
void base_describe(const base *state, buffer *hello);
bool base_load(base *state, span hello);

void base_free(base *state);

#endif
