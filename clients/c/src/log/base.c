#include "log/base.h"

bool base_apply(base *state, const entry *item) {
    state->sequence++;
    switch (item->kind) {
    case KIND_GAME_STATE:
        if (state->map_sequence && !pb_find_number(item->body, STATE_SAME_MAP)) {
            starts_end_map(&state->starts);
        }
        state->map_sequence = state->sequence;
        state->has_frame = false;
        return level_load(&state->level, item->body);
    case KIND_MAP_END:
        state->map_sequence = 0;
        starts_end_map(&state->starts);
        return true;
    case KIND_START:
        return starts_add(&state->starts, state->sequence, item);
    case KIND_STOP:
        starts_stop(&state->starts);
        return true;
    case KIND_FRAME:
        state->has_frame = true;
        return level_apply(&state->level, item->body, &state->server_time);
    default:
        return true;
    }
}

void base_describe(const base *state, buffer *hello) {
    pb_number(hello, HELLO_FIRST_SEQUENCE, state->sequence + 1);
    starts_describe(&state->starts, hello);
    if (!state->map_sequence) {
        return;
    }
    size_t whole = pb_open(hello);
    size_t part = pb_open(hello);
    level_describe(&state->level, hello);
    pb_close(hello, BASE_GAME_STATE, part);
    pb_number(hello, BASE_GAME_STATE_SEQUENCE, state->map_sequence);
    if (state->has_frame) {
        part = pb_open(hello);
        slots_describe(&state->level.slots, state->server_time, hello);
        pb_close(hello, BASE_FRAME, part);
    }
    pb_close(hello, HELLO_BASE, whole);
}

static bool load_map(base *state, span message) {
    pb_reader in = {.rest = message};
    while (pb_next(&in)) {
        if (in.field == BASE_GAME_STATE) {
            in.malformed = !level_load(&state->level, in.bytes);
        } else if (in.field == BASE_GAME_STATE_SEQUENCE) {
            state->map_sequence = in.value;
        } else if (in.field == BASE_FRAME) {
            state->has_frame = true;
            in.malformed = !level_apply(&state->level, in.bytes, &state->server_time);
        }
    }
    return !in.malformed;
}

bool base_load(base *state, span hello) {
    pb_reader in = {.rest = hello};
    while (pb_next(&in)) {
        if (in.field == HELLO_FIRST_SEQUENCE) {
            state->sequence = in.value - 1;
        } else if (in.field == HELLO_BASE) {
            in.malformed = !load_map(state, in.bytes);
        } else if (in.field == HELLO_OPEN_STARTS) {
            in.malformed = !starts_load(&state->starts, in.bytes);
        }
    }
    return !in.malformed;
}

void base_free(base *state) {
    level_free(&state->level);
    starts_free(&state->starts);
}
