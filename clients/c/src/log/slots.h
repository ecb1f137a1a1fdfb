/* The entities and players of one frame, and the changed-words form that docs/stream.md defines. */
#ifndef MVD_SLOTS_H
#define MVD_SLOTS_H

#include "log/pb.h"
#include "mvd.h"

/* An entity's state is followed by svFlags and singleClient. Rows are padded with zeros to whole
 * groups of eight words. */
enum {
    ENTITY_WORDS = 54,
    ENTITY_ROW = 56,
    PLAYER_WORDS = 117,
    PLAYER_ROW = 120
};

/* All zero is empty. The row of an inactive slot is all zero. */
typedef struct slots {
    uint64_t active_entities[16];
    uint64_t active_players;
    uint32_t (*entities)[ENTITY_ROW];
    size_t entity_rows;
    uint32_t players[MVD_MAX_CLIENTS][PLAYER_ROW];
} slots;

/* Makes rows for the entity slots below count. Most games use only the lowest few. */
bool slots_grow(slots *state, size_t count);
/* Both make every slot inactive. */
void slots_clear(slots *state);
void slots_free(slots *state);

/* The most that slots_advance can write for a frame. */
size_t slots_bound(const mvd_frame *frame);

/* Updates state to a checked frame, writes the difference as the first four fields of a Frame, and
 * returns the end. state must have a row for every entity slot. */
uint8_t *slots_advance(slots *state, const mvd_frame *frame, uint8_t *at);

/* Writes those fields for the difference between nothing and state. */
void slots_describe(const slots *state, int32_t server_time, buffer *out);

/* These apply a Frame's field, and return false if it is malformed or memory ran out. */
bool slots_apply_entities(slots *state, span changes);
bool slots_apply_players(slots *state, span changes);

#endif
