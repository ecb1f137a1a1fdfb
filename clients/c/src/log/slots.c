#include "log/slots.h"

#include <stdlib.h>
#include <string.h>

#include "log/wire.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* What differs between entities and players on the wire. */
typedef struct layout {
    size_t slot_bytes; /* whose top bit marks a removal */
    size_t group_bytes;
    size_t words;
    size_t row;
    size_t slot_count;
} layout;

static const layout entity_layout = {2, 1, ENTITY_WORDS, ENTITY_ROW, MVD_MAX_ENTITIES};
static const layout player_layout = {1, 2, PLAYER_WORDS, PLAYER_ROW, MVD_MAX_CLIENTS};

#define HEAD_BOUND (2 * PB_OVERHEAD + 2 * PB_OPEN_SIZE)
#define INLINE static inline __attribute__((always_inline))

INLINE size_t slot_bound(const layout *form) {
    return form->slot_bytes + form->group_bytes + form->row / 8 + 4 * form->words;
}

INLINE size_t removal_bit(const layout *form) {
    return (size_t)1 << (8 * form->slot_bytes - 1);
}

INLINE bool is_active(const uint64_t *active, size_t slot) {
    return active[slot / 64] >> slot % 64 & 1;
}

INLINE void activate(uint64_t *active, size_t slot) {
    active[slot / 64] |= (uint64_t)1 << slot % 64;
}

INLINE void deactivate(const layout *form, uint64_t *active, size_t slot, uint32_t *row) {
    active[slot / 64] &= ~((uint64_t)1 << slot % 64);
    memset(row, 0, 4 * form->row);
}

/* Returns the first active slot from slot on and before end, or else end. */
INLINE size_t next_active(const uint64_t *active, size_t slot, size_t end) {
    for (; slot < end; slot = (slot | 63) + 1) {
        uint64_t rest = active[slot / 64] >> slot % 64;
        if (rest) {
            slot += (size_t)__builtin_ctzll(rest);
            break;
        }
    }
    return slot < end ? slot : end;
}

/* Returns a bit for each of eight words that differs. */
INLINE unsigned compare_group(const uint32_t *a, const uint32_t *b) {
#ifdef __SSE2__
    const __m128i *x = (const void *)a;
    const __m128i *y = (const void *)b;
    __m128i low = _mm_cmpeq_epi32(_mm_loadu_si128(x), _mm_loadu_si128(y));
    __m128i high = _mm_cmpeq_epi32(_mm_loadu_si128(x + 1), _mm_loadu_si128(y + 1));
    __m128i same = _mm_packs_epi32(low, high);
    return ~(unsigned)_mm_movemask_epi8(_mm_packs_epi16(same, same)) & 0xFF;
#else
    unsigned mask = 0;
    for (unsigned i = 0; i < 8; i++) {
        mask |= (unsigned)(a[i] != b[i]) << i;
    }
    return mask;
#endif
}

/* Lists a slot, and makes its row equal to now. */
INLINE uint8_t *put_slot(const layout *form, uint8_t *at, size_t slot, uint32_t *row,
                         const uint32_t *now) {
    uint64_t changed[2] = {0, 0};
    size_t groups = 0;
    uint8_t *end = at + form->slot_bytes + form->group_bytes;
    for (size_t group = 0; group < form->row / 8; group++) {
        unsigned mask = compare_group(row + 8 * group, now + 8 * group);
        *end = (uint8_t)mask;
        end += mask != 0;
        groups |= (size_t)(mask != 0) << group;
        changed[group / 8] |= (uint64_t)mask << 8 * (group % 8);
    }
    memcpy(at, &slot, form->slot_bytes);
    memcpy(at + form->slot_bytes, &groups, form->group_bytes);
    for (size_t half = 0; half < 2; half++) {
        for (uint64_t rest = changed[half]; rest; rest &= rest - 1) {
            size_t word = 64 * half + (size_t)__builtin_ctzll(rest);
            row[word] = now[word];
            memcpy(end, &now[word], 4);
            end += 4;
        }
    }
    return end;
}

/* Removes the active slots from slot on and before end. */
INLINE uint8_t *put_removals(const layout *form, uint8_t *at, uint64_t *active, void *rows,
                             size_t slot, size_t end) {
    while ((slot = next_active(active, slot, end)) < end) {
        size_t head = slot | removal_bit(form);
        memcpy(at, &head, form->slot_bytes);
        at += form->slot_bytes;
        deactivate(form, active, slot, (uint32_t *)rows + slot * form->row);
    }
    return at;
}

static uint8_t *advance_entities(slots *state, const mvd_frame *frame, uint8_t *at) {
    const layout *form = &entity_layout;
    uint64_t *active = state->active_entities;
    uint32_t now[ENTITY_ROW] = {0};
    size_t next = 0;
    for (size_t i = 0; i < frame->entity_count; i++) {
        const mvd_entity *entity = &frame->entities[i];
        size_t slot = (size_t)entity->slot;
        uint32_t *row = state->entities[slot];
        at = put_removals(form, at, active, state->entities, next, slot);
        next = slot + 1;
        if (is_active(active, slot) && !memcmp(row, entity->state, MVD_ENTITY_SIZE) &&
            row[ENTITY_WORDS - 2] == entity->sv_flags &&
            row[ENTITY_WORDS - 1] == (uint32_t)entity->single_client) {
            continue;
        }
        memcpy(now, entity->state, MVD_ENTITY_SIZE);
        now[ENTITY_WORDS - 2] = entity->sv_flags;
        now[ENTITY_WORDS - 1] = (uint32_t)entity->single_client;
        activate(active, slot);
        at = put_slot(form, at, slot, row, now);
    }
    return put_removals(form, at, active, state->entities, next, form->slot_count);
}

static uint8_t *advance_players(slots *state, const mvd_frame *frame, uint8_t *at) {
    const layout *form = &player_layout;
    uint64_t *active = &state->active_players;
    uint32_t now[PLAYER_ROW] = {0};
    size_t next = 0;
    for (size_t i = 0; i < frame->player_count; i++) {
        const mvd_player *player = &frame->players[i];
        size_t slot = (size_t)player->slot;
        uint32_t *row = state->players[slot];
        at = put_removals(form, at, active, state->players, next, slot);
        next = slot + 1;
        if (is_active(active, slot) && !memcmp(row, player->state, MVD_PLAYER_SIZE)) {
            continue;
        }
        memcpy(now, player->state, MVD_PLAYER_SIZE);
        activate(active, slot);
        at = put_slot(form, at, slot, row, now);
    }
    return put_removals(form, at, active, state->players, next, form->slot_count);
}

size_t slots_bound(const mvd_frame *frame) {
    return HEAD_BOUND + frame->entity_count * slot_bound(&entity_layout) +
           frame->player_count * slot_bound(&player_layout) +
           entity_layout.slot_count * entity_layout.slot_bytes +
           player_layout.slot_count * player_layout.slot_bytes;
}

uint8_t *slots_advance(slots *state, const mvd_frame *frame, uint8_t *at) {
    at = pb_put_number(at, FRAME_SERVER_TIME, (uint64_t)(int64_t)frame->server_time);
    uint8_t *entities = pb_put_number(at, FRAME_FORM, FORM_CHANGES);
    uint8_t *players = advance_entities(state, frame, entities + PB_OPEN_SIZE);
    uint8_t *end = advance_players(state, frame, players + PB_OPEN_SIZE);
    pb_put_padded_length(entities, FRAME_ENTITIES, (size_t)(players - entities) - PB_OPEN_SIZE);
    pb_put_padded_length(players, FRAME_PLAYERS, (size_t)(end - players) - PB_OPEN_SIZE);
    return end;
}

static void describe(const layout *form, const uint64_t *active, const void *rows, int field,
                     buffer *out) {
    size_t opened = pb_open(out);
    size_t end = form->slot_count;
    for (size_t slot = 0; (slot = next_active(active, slot, end)) < end; slot++) {
        uint32_t nothing[PLAYER_ROW] = {0};
        uint8_t *at = buffer_room(out, slot_bound(form));
        if (at) {
            const uint32_t *row = (const uint32_t *)rows + slot * form->row;
            out->size += (size_t)(put_slot(form, at, slot, nothing, row) - at);
        }
    }
    pb_close(out, field, opened);
}

void slots_describe(const slots *state, int32_t server_time, buffer *out) {
    pb_number(out, FRAME_SERVER_TIME, (uint64_t)(int64_t)server_time);
    pb_number(out, FRAME_FORM, FORM_CHANGES);
    describe(&entity_layout, state->active_entities, state->entities, FRAME_ENTITIES, out);
    describe(&player_layout, &state->active_players, state->players, FRAME_PLAYERS, out);
}

static void clear(const layout *form, uint64_t *active, void *rows) {
    size_t end = form->slot_count;
    for (size_t slot = 0; (slot = next_active(active, slot, end)) < end;) {
        deactivate(form, active, slot, (uint32_t *)rows + slot * form->row);
    }
}

void slots_clear(slots *state) {
    clear(&entity_layout, state->active_entities, state->entities);
    clear(&player_layout, &state->active_players, state->players);
}

bool slots_grow(slots *state, size_t count) {
    if (count <= state->entity_rows) {
        return true;
    }
    size_t rows = (count + 63) / 64 * 64;
    void *larger = realloc(state->entities, rows * sizeof *state->entities);
    if (larger) {
        state->entities = larger;
        memset(state->entities + state->entity_rows, 0,
               (rows - state->entity_rows) * sizeof *state->entities);
        state->entity_rows = rows;
    }
    return larger != NULL;
}

void slots_free(slots *state) {
    free(state->entities);
    memset(state, 0, sizeof *state);
}

INLINE bool take(span *from, void *into, size_t size) {
    if (size > from->size) {
        return false;
    }
    memcpy(into, from->data, size);
    *from = (span){from->data + size, from->size - size};
    return true;
}

INLINE bool apply_words(const layout *form, span *changes, uint32_t *row) {
    unsigned groups = 0;
    uint8_t masks[16] = {0};
    if (!take(changes, &groups, form->group_bytes)) {
        return false;
    }
    for (unsigned rest = groups; rest; rest &= rest - 1) {
        if (!take(changes, &masks[__builtin_ctz(rest)], 1)) {
            return false;
        }
    }
    for (; groups; groups &= groups - 1) {
        size_t group = (size_t)__builtin_ctz(groups);
        for (unsigned mask = masks[group]; mask; mask &= mask - 1) {
            size_t word = 8 * group + (size_t)__builtin_ctz(mask);
            if (word >= form->words || !take(changes, &row[word], 4)) {
                return false;
            }
        }
    }
    return true;
}

/* Takes a slot's number, and whether that slot is removed. */
INLINE bool take_slot(const layout *form, span *changes, size_t *slot, bool *removed) {
    size_t head = 0;
    bool whole = take(changes, &head, form->slot_bytes);
    *slot = head & ~removal_bit(form);
    *removed = head != *slot;
    return whole && *slot < form->slot_count;
}

INLINE bool apply_slot(const layout *form, span *changes, uint64_t *active, size_t slot,
                       bool removed, uint32_t *row) {
    if (removed) {
        deactivate(form, active, slot, row);
        return true;
    }
    activate(active, slot);
    return apply_words(form, changes, row);
}

bool slots_apply_entities(slots *state, span changes) {
    const layout *form = &entity_layout;
    bool sound = true;
    bool removed;
    for (size_t slot; sound && changes.size;) {
        sound = take_slot(form, &changes, &slot, &removed) && slots_grow(state, slot + 1) &&
                apply_slot(form, &changes, state->active_entities, slot, removed,
                           state->entities[slot]);
    }
    return sound;
}

bool slots_apply_players(slots *state, span changes) {
    const layout *form = &player_layout;
    bool sound = true;
    bool removed;
    for (size_t slot; sound && changes.size;) {
        sound =
            take_slot(form, &changes, &slot, &removed) &&
            apply_slot(form, &changes, &state->active_players, slot, removed, state->players[slot]);
    }
    return sound;
}
