/* The base is the game's state just before the oldest entry that the client still keeps. A new
 * stream opens with it. All zero is the base of a new log. */
#ifndef MVD_BASE_H
#define MVD_BASE_H

#include "log/level.h"
#include "log/starts.h"

typedef struct base {
    uint64_t sequence;     /* of the last entry applied */
    uint64_t map_sequence; /* of the running map's game state, or 0 between maps */
    bool has_frame;
    int32_t server_time;
    level level;
    open_starts starts;
} base;

/* Applies the log's next entry. If it returns false, the base is invalid from then on. */
bool base_apply(base *state, const entry *item);

/* These write and read a Hello's first_sequence, base and open_starts. */
void base_describe(const base *state, buffer *hello);
bool base_load(base *state, span hello);

void base_free(base *state);

#endif
