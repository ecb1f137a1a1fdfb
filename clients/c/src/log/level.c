#include "log/level.h"

#include <stdlib.h>
#include <string.h>

#include "log/wire.h"

void level_clear(level *state) {
    for (size_t i = 0; i < MVD_MAX_CONFIGSTRINGS; i++) {
        free(state->values[i]);
    }
    memset(state, 0, offsetof(level, slots));
    slots_clear(&state->slots);
}

void level_free(level *state) {
    level_clear(state);
    slots_free(&state->slots);
}

span level_configstring(const level *state, size_t index) {
    return (span){state->values[index], state->lengths[index]};
}

bool level_set_configstring(level *state, uint64_t index, span value) {
    if (index >= MVD_MAX_CONFIGSTRINGS || value.size > MVD_MAX_CONFIGSTRING_LENGTH) {
        return false;
    }
    if (value.size > state->lengths[index]) {
        uint8_t *larger = realloc(state->values[index], value.size);
        if (!larger) {
            return false;
        }
        state->values[index] = larger;
    }
    if (value.size) {
        memcpy(state->values[index], value.data, value.size);
    }
    state->lengths[index] = (uint16_t)value.size;
    return true;
}

void level_describe(const level *state, buffer *out) {
    pb_bytes(out, STATE_MAP, span_of(state->map));
    pb_number(out, STATE_FPS, state->fps);
    pb_number(out, STATE_MAX_CLIENTS, state->max_clients);
    for (uint32_t i = 0; i < MVD_MAX_CONFIGSTRINGS; i++) {
        span value = level_configstring(state, i);
        uint8_t *at = value.size ? buffer_room(out, PB_PAIR_OVERHEAD + value.size) : NULL;
        if (at) {
            out->size += (size_t)(pb_put_pair(at, STATE_CONFIGSTRINGS, i, value) - at);
        }
    }
}

static bool apply_configstring(level *state, span message) {
    uint64_t index;
    span value;
    return pb_read_pair(message, &index, &value) && level_set_configstring(state, index, value);
}

bool level_load(level *state, span game_state) {
    level_clear(state);
    pb_reader in = {.rest = game_state};
    while (pb_next(&in)) {
        if (in.field == STATE_MAP && in.bytes.size <= MAP_NAME_LIMIT) {
            memcpy(state->map, in.bytes.data, in.bytes.size);
        } else if (in.field == STATE_FPS) {
            state->fps = (uint32_t)in.value;
        } else if (in.field == STATE_MAX_CLIENTS) {
            state->max_clients = (uint32_t)in.value;
        } else if (in.field == STATE_CONFIGSTRINGS) {
            in.malformed = !apply_configstring(state, in.bytes);
        }
    }
    return !in.malformed;
}

bool level_apply(level *state, span frame, int32_t *server_time) {
    *server_time = 0;
    pb_reader in = {.rest = frame};
    while (pb_next(&in)) {
        if (in.field == FRAME_SERVER_TIME) {
            *server_time = (int32_t)in.value;
        } else if (in.field == FRAME_ENTITIES) {
            in.malformed = !slots_apply_entities(&state->slots, in.bytes);
        } else if (in.field == FRAME_PLAYERS) {
            in.malformed = !slots_apply_players(&state->slots, in.bytes);
        } else if (in.field == FRAME_CONFIGSTRINGS) {
            in.malformed = !apply_configstring(state, in.bytes);
        }
    }
    return !in.malformed;
}
