#include "check.h"

static uint32_t entity_states[MVD_MAX_ENTITIES][MVD_ENTITY_SIZE / 4];
static uint32_t player_states[MVD_MAX_CLIENTS][MVD_PLAYER_SIZE / 4];
static mvd_entity entities[MVD_MAX_ENTITIES];
static mvd_player players[MVD_MAX_CLIENTS];
static uint8_t encoded[300 << 10];
static level sender;
static level receiver;

static span advance(const mvd_frame *frame) {
    CHECK(slots_grow(&sender.slots, MVD_MAX_ENTITIES));
    span written = {encoded, (size_t)(slots_advance(&sender.slots, frame, encoded) - encoded)};
    CHECK(written.size <= slots_bound(frame));
    return written;
}

static bool changes_are(span frame, span entity_changes, span player_changes) {
    return same_bytes(field_at(frame, FRAME_ENTITIES, 0).bytes, entity_changes) &&
           same_bytes(field_at(frame, FRAME_PLAYERS, 0).bytes, player_changes);
}

TEST(changes_have_the_documented_layout) {
    uint32_t entity[52] = {[9] = 0x04030201};
    uint32_t player[117] = {[116] = 7};
    uint32_t zeros[52] = {0};
    mvd_entity listed[] = {{3, 0, 0, zeros}, {1022, 0x20, -1, entity}};
    mvd_frame frame = {-5, listed, 2, &(mvd_player){63, player}, 1};
    level_clear(&sender);

    span first = advance(&frame);
    CHECK((int64_t)field_at(first, FRAME_SERVER_TIME, 0).value == -5);
    CHECK(changes_are(first,
                      BYTES("\3\0\0"
                            "\xFE\3\x42\2\x30\1\2\3\4\x20\0\0\0\xFF\xFF\xFF\xFF"),
                      BYTES("\x3F\0\x40\x10\7\0\0\0")));
    CHECK(changes_are(advance(&frame), BYTES(""), BYTES("")));
    CHECK(changes_are(advance(&(mvd_frame){0}), BYTES("\3\x80\xFE\x83"), BYTES("\xBF")));
}

static void scramble(uint32_t *words, uint32_t count, uint32_t changes) {
    while (changes--) {
        words[random_below(count)] = random_below(3) ? random_below(UINT32_MAX) : 0;
    }
}

static mvd_frame random_frame(void) {
    mvd_frame frame = {(int32_t)random_below(UINT32_MAX), entities, 0, players, 0};
    uint32_t density = random_below(11);
    uint32_t changes = random_below(8) ? 3 : 400;
    for (int slot = 0; slot < MVD_MAX_ENTITIES; slot++) {
        if (random_below(10) < density) {
            scramble(entity_states[slot], 52, random_below(changes));
            entities[frame.entity_count++] =
                (mvd_entity){slot, random_below(2), -(int32_t)random_below(2), entity_states[slot]};
        }
        if (slot < MVD_MAX_CLIENTS && random_below(10) < density) {
            scramble(player_states[slot], 117, random_below(changes));
            players[frame.player_count++] = (mvd_player){slot, player_states[slot]};
        }
    }
    return frame;
}

static void check_holds(const slots *state, const mvd_frame *frame) {
    static slots expected;
    slots_free(&expected);
    CHECK(slots_grow(&expected, MVD_MAX_ENTITIES));
    for (size_t i = 0; i < frame->entity_count; i++) {
        int slot = entities[i].slot;
        expected.active_entities[slot / 64] |= (uint64_t)1 << slot % 64;
        memcpy(expected.entities[slot], entities[i].state, MVD_ENTITY_SIZE);
        expected.entities[slot][52] = entities[i].sv_flags;
        expected.entities[slot][53] = (uint32_t)entities[i].single_client;
    }
    for (size_t i = 0; i < frame->player_count; i++) {
        expected.active_players |= (uint64_t)1 << players[i].slot;
        memcpy(expected.players[players[i].slot], players[i].state, MVD_PLAYER_SIZE);
    }
    CHECK(!memcmp(state->active_entities, expected.active_entities, sizeof state->active_entities));
    CHECK(state->active_players == expected.active_players);
    CHECK(!memcmp(state->players, expected.players, sizeof state->players));
    CHECK(!state->entities || !memcmp(state->entities, expected.entities,
                                      state->entity_rows * sizeof *state->entities));
}

TEST(changes_and_descriptions_rebuild_random_frames) {
    level_clear(&sender);
    level_clear(&receiver);
    for (int i = 0; i < 60; i++) {
        mvd_frame frame = random_frame();
        int32_t time;
        CHECK(level_apply(&receiver, advance(&frame), &time) && time == frame.server_time);
        check_holds(&receiver.slots, &frame);

        buffer whole = {0};
        slots_describe(&receiver.slots, time, &whole);
        level_free(&receiver);
        CHECK(level_apply(&receiver, buffer_span(&whole), &time));
        check_holds(&receiver.slots, &frame);
        buffer_free(&whole);
    }
}

TEST(malformed_changes_are_refused) {
    CHECK(!slots_apply_entities(&receiver.slots, BYTES("\1")));
    CHECK(!slots_apply_entities(&receiver.slots, BYTES("\xFF\3\0")));
    CHECK(!slots_apply_entities(&receiver.slots, BYTES("\1\0\1")));
    CHECK(!slots_apply_entities(&receiver.slots, BYTES("\1\0\1\1abc")));
    CHECK(!slots_apply_entities(&receiver.slots, BYTES("\1\0\x40\x40wxyz")));
    CHECK(!slots_apply_players(&receiver.slots, BYTES("\x40\0\0")));
    CHECK(!slots_apply_players(&receiver.slots, BYTES("\1\0\x80\1wxyz")));
}
