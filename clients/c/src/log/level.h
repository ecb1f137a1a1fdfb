/* A running map: its settings, configstrings, entities and players. All zero is empty. */
#ifndef MVD_LEVEL_H
#define MVD_LEVEL_H

#include "log/slots.h"

#define MAP_NAME_LIMIT 255

typedef struct level {
    char map[MAP_NAME_LIMIT + 1];
    uint32_t fps;
    uint32_t max_clients;
    uint8_t *values[MVD_MAX_CONFIGSTRINGS];
    uint16_t lengths[MVD_MAX_CONFIGSTRINGS];
    slots slots;
} level;

/* Both empty it. Clearing keeps the rows of its entities. */
void level_clear(level *state);
void level_free(level *state);

span level_configstring(const level *state, size_t index);
/* Returns false, with nothing changed, if a limit is exceeded or memory ran out. */
bool level_set_configstring(level *state, uint64_t index, span value);

/* These write and read a GameState's fields. */
void level_describe(const level *state, buffer *out);
bool level_load(level *state, span game_state);

/* Applies a Frame in the changed-words form. */
bool level_apply(level *state, span frame, int32_t *server_time);

#endif
