/* What the game thread does: it checks, compares and copies into the ring. */
#include <string.h>

#include "client/state.h"

#define FPS_LIMIT 1000
#define FRAME_COMMAND_COUNT 32767
#define FRAME_COMMAND_BYTES ((size_t)2 << 20)
#define LABEL_LIMIT 32
#define NAME_LIMIT 1024

/* Returns room for an entry's body. Until the next commit, heartbeats repeat their last time. */
static uint8_t *reserve(mvd_client *client, size_t size, bool essential) {
    STORE(&client->ring.entry_pending, true);
    return ring_reserve(&client->ring, size, essential);
}

static void commit(mvd_client *client, uint32_t kind, span body) {
    entry item = {kind, client->undeclared, os_now() - client->epoch, body};
    ring_commit(&client->ring, &item);
    client->undeclared = 0;
    STORE(&client->ring.entry_pending, false);
}

/* Adds an entry that is not a frame, and frees its body. */
static mvd_result append(mvd_client *client, uint32_t kind, buffer *body) {
    mvd_result result = client_health(client);
    if (result == MVD_OK) {
        uint8_t *at = body->failed ? NULL : reserve(client, body->size, true);
        if (at) {
            commit(client, kind,
                   (span){body->size ? memcpy(at, body->data, body->size) : at, body->size});
        } else {
            result = client_fail(client, MVD_NO_MEMORY, "neither the buffer nor the heap has room");
        }
    }
    buffer_free(body);
    return result;
}

/* ---- Configstrings and commands ---- */

mvd_result mvd_configstring(mvd_client *client, int index, const char *value, size_t length) {
    if (index < 0 || index >= MVD_MAX_CONFIGSTRINGS) {
        return client_fail(client, MVD_INVALID, "configstring %d is outside 0 to %d", index,
                           MVD_MAX_CONFIGSTRINGS - 1);
    }
    if (length > MVD_MAX_CONFIGSTRING_LENGTH) {
        return client_fail(client, MVD_INVALID,
                           "configstring %d has %zu bytes, and the limit is %d", index, length,
                           MVD_MAX_CONFIGSTRING_LENGTH);
    }
    if (!level_set_configstring(&client->level, (uint64_t)index,
                                (span){(const uint8_t *)value, length})) {
        return client_fail(client, MVD_NO_MEMORY, "out of memory");
    }
    client->changed[index / 64] |= (uint64_t)1 << index % 64;
    return MVD_OK;
}

/* Returns an upper bound on the changed configstrings' size, and writes them unless at is NULL. */
static size_t put_configstrings(const mvd_client *client, uint8_t **at) {
    size_t bound = 0;
    for (uint32_t word = 0; word < MVD_MAX_CONFIGSTRINGS / 64; word++) {
        for (uint64_t rest = client->changed[word]; rest; rest &= rest - 1) {
            uint32_t index = 64 * word + (uint32_t)__builtin_ctzll(rest);
            span value = level_configstring(&client->level, index);
            bound += PB_PAIR_OVERHEAD + value.size;
            if (at) {
                *at = pb_put_pair(*at, FRAME_CONFIGSTRINGS, index, value);
            }
        }
    }
    return bound;
}

mvd_result mvd_command(mvd_client *client, int target, const char *text, size_t length) {
    if (target != MVD_EVERYONE && (target < 0 || target >= MVD_MAX_CLIENTS)) {
        return client_fail(client, MVD_INVALID, "the command's target %d is neither 0 to %d nor %d",
                           target, MVD_MAX_CLIENTS - 1, MVD_EVERYONE);
    }
    if (length > MVD_MAX_COMMAND_LENGTH) {
        return client_fail(client, MVD_INVALID, "a command has %zu bytes, and the limit is %d",
                           length, MVD_MAX_COMMAND_LENGTH);
    }
    if (client_health(client) != MVD_OK) {
        return MVD_FAILED;
    }
    buffer *commands = &client->commands;
    if (commands->size > client->ring.capacity + FRAME_COMMAND_BYTES) {
        return client_fail(client, MVD_FULL, "more commands wait than the buffer can hold");
    }
    uint8_t *at = buffer_room(commands, PB_PAIR_OVERHEAD + length);
    if (!at) {
        commands->failed = false;
        return client_fail(client, MVD_NO_MEMORY, "out of memory");
    }
    span bytes = {(const uint8_t *)text, length};
    commands->size += (size_t)(pb_put_pair(at, FRAME_COMMANDS, (uint32_t)target, bytes) - at);
    client->command_count++;
    return MVD_OK;
}

/* Returns the bytes and the count of the waiting commands that one frame may carry. */
static size_t commands_for_frame(const mvd_client *client, size_t *count) {
    size_t waiting = client->commands.size;
    *count = client->command_count;
    if (*count <= FRAME_COMMAND_COUNT && waiting <= FRAME_COMMAND_BYTES) {
        return waiting;
    }
    size_t size = 0;
    size_t text_bytes = 0;
    pb_reader in = {.rest = buffer_span(&client->commands)};
    for (*count = 0; *count < FRAME_COMMAND_COUNT && pb_next(&in); ++*count) {
        uint64_t target;
        span text;
        pb_read_pair(in.bytes, &target, &text);
        text_bytes += text.size;
        if (text_bytes > FRAME_COMMAND_BYTES) {
            break;
        }
        size = waiting - in.rest.size;
    }
    return size;
}

static void remove_commands(mvd_client *client, size_t size, size_t count) {
    buffer *commands = &client->commands;
    client->command_count -= count;
    commands->size -= size;
    if (commands->size) {
        memmove(commands->data, commands->data + size, commands->size);
    } else {
        buffer_clear(commands);
    }
}

/* ---- Maps ---- */

static mvd_result append_game_state(mvd_client *client, int sv_fps, int max_clients) {
    if (sv_fps < 1 || sv_fps > FPS_LIMIT) {
        return client_fail(client, MVD_INVALID, "sv_fps %d is outside 1 to %d", sv_fps, FPS_LIMIT);
    }
    if (max_clients < 1 || max_clients > MVD_MAX_CLIENTS) {
        return client_fail(client, MVD_INVALID, "max clients %d is outside 1 to %d", max_clients,
                           MVD_MAX_CLIENTS);
    }
    client->level.fps = (uint32_t)sv_fps;
    client->level.max_clients = (uint32_t)max_clients;
    buffer body = {0};
    level_describe(&client->level, &body);
    pb_number(&body, STATE_SAME_MAP, client->in_map);
    mvd_result result = append(client, KIND_GAME_STATE, &body);
    if (result == MVD_OK) {
        client->in_map = true;
        memset(client->changed, 0, sizeof client->changed);
        slots_clear(&client->level.slots);
    }
    return result;
}

mvd_result mvd_begin_map(mvd_client *client, const char *map, int sv_fps, int max_clients) {
    if (client->in_map) {
        return client_fail(client, MVD_INVALID, "a map is already running");
    }
    if (!map || strlen(map) > MAP_NAME_LIMIT) {
        return client_fail(client, MVD_INVALID, "the map's name is missing or over %d bytes",
                           MAP_NAME_LIMIT);
    }
    memcpy(client->level.map, map, strlen(map) + 1);
    return append_game_state(client, sv_fps, max_clients);
}

mvd_result mvd_change_map_settings(mvd_client *client, int sv_fps, int max_clients) {
    return client->in_map ? append_game_state(client, sv_fps, max_clients)
                          : client_fail(client, MVD_INVALID, "no map is running");
}

mvd_result mvd_end_map(mvd_client *client) {
    mvd_result result = client->in_map ? append(client, KIND_MAP_END, &(buffer){0}) : MVD_OK;
    if (result == MVD_OK) {
        client->in_map = false;
        level_clear(&client->level);
        remove_commands(client, client->commands.size, client->command_count);
    }
    return result;
}

/* ---- Frames ---- */

static mvd_result bad_slot(mvd_client *client, const char *kind, int slot, int limit) {
    return client_fail(client, MVD_INVALID,
                       "%s slot %d is outside 0 to %d, out of order or without a state", kind, slot,
                       limit - 1);
}

static mvd_result check_frame(mvd_client *client, const mvd_frame *frame) {
    if (!client->in_map) {
        return client_fail(client, MVD_INVALID, "no map is running");
    }
    int last = -1;
    for (size_t i = 0; i < frame->entity_count; i++) {
        const mvd_entity *entity = &frame->entities[i];
        if (entity->slot <= last || entity->slot >= MVD_MAX_ENTITIES || !entity->state) {
            return bad_slot(client, "entity", entity->slot, MVD_MAX_ENTITIES);
        }
        last = entity->slot;
    }
    last = -1;
    for (size_t i = 0; i < frame->player_count; i++) {
        const mvd_player *player = &frame->players[i];
        if (player->slot <= last || player->slot >= MVD_MAX_CLIENTS || !player->state) {
            return bad_slot(client, "player", player->slot, MVD_MAX_CLIENTS);
        }
        last = player->slot;
    }
    return MVD_OK;
}

mvd_result mvd_write_frame(mvd_client *client, const mvd_frame *frame) {
    mvd_result result = client_health(client);
    result = result == MVD_OK ? check_frame(client, frame) : result;
    if (result != MVD_OK) {
        return result;
    }
    size_t command_count;
    size_t command_size = commands_for_frame(client, &command_count);
    size_t bound = slots_bound(frame) + put_configstrings(client, NULL) + command_size;
    uint8_t *body = reserve(client, bound, false);
    if (body) {
        uint8_t *end = slots_advance(&client->level.slots, frame, body);
        put_configstrings(client, &end);
        memset(client->changed, 0, sizeof client->changed);
        if (command_size) {
            memcpy(end, client->commands.data, command_size);
        }
        commit(client, KIND_FRAME, (span){body, (size_t)(end - body) + command_size});
    } else {
        client->undeclared += client->undeclared < UINT32_MAX;
        client->lost_frames++;
        result = client_fail(client, MVD_FULL, "the buffer is full, so frames are being lost");
    }
    remove_commands(client, command_size, command_count);
    return result;
}

/* ---- Matches ---- */

static bool is_sendable(const char *label_text) {
    return span_of(label_text).size <= NAME_LIMIT && text_is_utf8(label_text);
}

/* Checks only what keeps a start small and decodable. The service judges the id and the labels. */
static const char *check_start(mvd_start_kind kind, const char *match_id, const mvd_label *labels,
                               size_t label_count) {
    if (kind < MVD_START_CONSOLE || kind > MVD_START_EXACT) {
        return "the start's kind is unknown";
    }
    if (strlen(match_id) > NAME_LIMIT) {
        return "a match's name has up to 1024 bytes";
    }
    if (label_count > LABEL_LIMIT) {
        return "a match has up to 32 labels";
    }
    for (size_t i = 0; i < label_count; i++) {
        if (!is_sendable(labels[i].key) || !is_sendable(labels[i].value)) {
            return "a label's key or value is not UTF-8, or has more than 1024 bytes";
        }
    }
    return NULL;
}

mvd_result mvd_start(mvd_client *client, mvd_start_kind kind, const char *match_id,
                     const mvd_label *labels, size_t label_count) {
    const char *fault = check_start(kind, match_id ? match_id : "", labels, label_count);
    if (fault) {
        return client_fail(client, MVD_INVALID, "%s", fault);
    }
    buffer body = {0};
    pb_number(&body, START_KIND, kind);
    pb_bytes(&body, START_MATCH_ID, span_of(match_id));
    for (size_t i = 0; i < label_count; i++) {
        size_t opened = pb_open(&body);
        pb_bytes(&body, LABEL_KEY, span_of(labels[i].key));
        pb_bytes(&body, LABEL_VALUE, span_of(labels[i].value));
        pb_close(&body, START_LABELS, opened);
    }
    return append(client, KIND_START, &body);
}

mvd_result mvd_withdraw_automatic(mvd_client *client) {
    buffer body = {0};
    pb_number(&body, START_KIND, MVD_START_AUTOMATIC);
    pb_number(&body, START_WITHDRAW, true);
    return append(client, KIND_START, &body);
}

mvd_result mvd_stop(mvd_client *client) {
    return append(client, KIND_STOP, &(buffer){0});
}
