#define _GNU_SOURCE

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "check.h"

#define NO_LIMIT UINT64_MAX

static ring queue;
static journal *live;

static void add(uint32_t kind, span body) {
    uint8_t *at = ring_reserve(&queue, body.size, true);
    CHECK(at);
    memcpy(at, body.data, body.size);
    ring_commit(&queue, &(entry){kind, 0, (int64_t)queue.count + 1, {at, body.size}});
}

/* A frame's server time, and its capture time, are its sequence number. */
static void add_frames(size_t count) {
    static const uint8_t padding[300];
    while (count--) {
        buffer body = {0};
        pb_number(&body, FRAME_SERVER_TIME, queue.count + 1);
        pb_bytes(&body, FRAME_COMMANDS, (span){padding, 4 + random_below(sizeof padding - 4)});
        add(KIND_FRAME, buffer_span(&body));
        buffer_free(&body);
    }
}

static void begin(void) {
    CHECK(ring_init(&queue, MIB));
    live = journal_new("arena", &queue, os_now());
    add(KIND_GAME_STATE, BYTES("\x0A\3dm5\x10\x1E\x18\x08\x22\5\x08\7\x12\1x"));
}

static void finish(void) {
    journal_free(live);
    ring_free(&queue);
}

static size_t send_up_to(journal *log, size_t limit) {
    size_t count = 0;
    for (entry item; count < limit && journal_next(log, &item); count++) {
        CHECK((uint64_t)item.captured == log->sent);
        CHECK(item.kind != KIND_FRAME ||
              field_at(item.body, FRAME_SERVER_TIME, 0).value == log->sent);
    }
    CHECK(!log->broken);
    return count;
}

TEST(journal_keeps_order_through_any_mix_of_spilling_and_resending) {
    begin();
    for (int step = 0; step < 1500; step++) {
        uint32_t action = random_below(20);
        if (action < 6) {
            add_frames(random_below(6));
        } else if (action < 13) {
            send_up_to(live, random_below(20));
        } else if (action < 17) {
            journal_forget(live, live->base.sequence + random_below(12));
        } else if (action < 19) {
            CHECK(journal_spill(live, test_folder(), NO_LIMIT, random_below(2000)) == 0);
        } else {
            journal_rewind(live);
        }
        CHECK(live->base.sequence < 2 || (uint64_t)live->base.server_time == live->base.sequence);
    }
    send_up_to(live, SIZE_MAX);
    journal_forget(live, UINT64_MAX);
    CHECK(live->base.sequence == queue.count && !journal_kept(live));
    CHECK(spill_folder_size(test_folder()) == 0);
    finish();
}

/* Leaves a file whose base is after entry 3, and that has entries 4 to 6 and the map's end. */
static span spilled_run(void) {
    static uint8_t content[4096];
    begin();
    add_frames(5);
    add(KIND_MAP_END, BYTES(""));
    send_up_to(live, 3);
    journal_forget(live, 3);
    CHECK(journal_spill(live, test_folder(), NO_LIMIT, 0) == 0);
    spill *second;
    CHECK(spill_open(live->file->path, &second) == SPILL_OPENED && !spill_claim(second));
    spill_close(second);
    int size = os_read_file(live->file->path, content, sizeof content);
    finish();
    return (span){content, (size_t)size};
}

static journal *adopt(span content) {
    spill *file;
    write_file(test_path("copy"), content);
    journal *log = spill_open(test_path("copy"), &file) == SPILL_OPENED && spill_claim(file)
                       ? journal_adopt("arena", file)
                       : NULL;
    if (!log) {
        spill_close(file);
    }
    return log;
}

TEST(next_run_reads_a_spill_file_back) {
    journal *log = adopt(spilled_run());
    CHECK(log && !log->incomplete && !log->damaged && strlen(log->run_id) == 32);
    CHECK(log->base.sequence == 3 && log->base.map_sequence == 1 && log->base.server_time == 3);
    CHECK(!strcmp(log->base.level.map, "dm5") && log->base.level.fps == 30);
    CHECK(same_bytes(level_configstring(&log->base.level, 7), BYTES("x")));
    CHECK(journal_kept(log) == 4 && send_up_to(log, SIZE_MAX) == 4 && journal_clock(log) >= 7);
    journal_free(log);
}

/* Adds an entry for each letter: a Map, the Same map, its End, a stop (X), a Withdrawal, and an
 * Automatic, a Console or a Precise start. */
static void add_spelled(const char *letters) {
    const struct {
        char letter;
        uint32_t kind;
        span body;
    } entries[] = {
        {'M', KIND_GAME_STATE, BYTES("\x10\x1E\x18\x08")},
        {'S', KIND_GAME_STATE, BYTES("\x10\x1E\x18\x08\x28\1")},
        {'E', KIND_MAP_END, BYTES("")},
        {'X', KIND_STOP, BYTES("")},
        {'W', KIND_START, BYTES("\x08\2\x20\1")},
        {'A', KIND_START, BYTES("\x08\2")},
        {'C', KIND_START, BYTES("\x08\1\x12\1m")},
        {'P', KIND_START, BYTES("\x08\3\x12\1m")},
    };
    for (; *letters; letters++) {
        for (size_t i = 0; i < COUNT(entries); i++) {
            if (entries[i].letter == *letters) {
                add(entries[i].kind, entries[i].body);
            }
        }
    }
}

/* Checks a Hello's open starts against their sequence numbers, given as digits. */
static void check_open_starts(const journal *log, const char *digits) {
    buffer hello = {0};
    journal_describe(log, &hello);
    CHECK(count_fields(buffer_span(&hello), HELLO_OPEN_STARTS) == strlen(digits));
    for (size_t i = 0; digits[i]; i++) {
        span start = field_at(buffer_span(&hello), HELLO_OPEN_STARTS, i).bytes;
        CHECK(pb_find_number(start, ENTRY_SEQUENCE) == (uint64_t)(digits[i] - '0'));
        CHECK(pb_find_number(start, ENTRY_CAPTURED) == (uint64_t)(digits[i] - '0'));
        span body = field_at(start, KIND_START, 0).bytes;
        CHECK(pb_find_number(body, START_KIND) == MVD_START_AUTOMATIC ||
              same_bytes(field_at(body, START_MATCH_ID, 0).bytes, BYTES("m")));
    }
    buffer_free(&hello);
}

TEST(starts_in_force_are_in_the_hello_of_this_run_and_of_the_next) {
    static const char *const cases[][2] = {
        {"A", "2"},   {"AA", "3"},   {"AC", "23"},  {"CA", "23"}, {"CP", "3"},    {"AW", ""},
        {"ACW", "3"}, {"AX", ""},    {"ACX", "2"},  {"CAX", "3"}, {"ACXX", ""},   {"ACE", ""},
        {"ACM", ""},  {"ACS", "23"}, {"APEM", "3"}, {"PMX", ""},  {"EACM", "34"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        begin();
        add_spelled(cases[i][0]);
        journal_forget(live, send_up_to(live, SIZE_MAX));
        check_open_starts(live, cases[i][1]);

        uint8_t content[4096];
        add_spelled("X");
        CHECK(journal_spill(live, test_folder(), NO_LIMIT, 0) == 0);
        int size = os_read_file(live->file->path, content, sizeof content);
        finish();
        journal *adopted = adopt((span){content, (size_t)size});
        CHECK(adopted);
        check_open_starts(adopted, cases[i][1]);
        journal_free(adopted);
    }
}

/* A file that version 1 wrote, spelled out so that no change of the code can alter it. */
TEST(version_1_stays_readable) {
    journal *log = adopt(BYTES("MVDSPILL\1\0\0\0"
                               "\375\355\276W\23\0\0\0\0\0\0\0\0\0\0\0"
                               "\0\100\36\30\44\12\6\0"
                               "\12\5arena\22\10run-\60\60\60\61\30\11"
                               "w\175\137\44\2\0\0\0\7\0\0\0\2\0\0\0"
                               "\350\3\0\0\0\0\0\0"
                               "\10\1"));
    CHECK(log && !log->damaged && !strcmp(log->run_id, "run-0001") && log->base.sequence == 8);
    entry item;
    CHECK(journal_next(log, &item) && item.kind == KIND_START && item.lost_frames == 2);
    CHECK(item.captured == 1000 && same_bytes(item.body, BYTES("\x08\1")));
    CHECK(!journal_next(log, &item));
    journal_free(log);
}

TEST(cut_or_flipped_file_gives_only_sound_entries_and_never_passes_for_whole) {
    span whole = spilled_run();
    uint8_t content[4096];
    size_t kept_before = 0;
    for (size_t at = 0; at < whole.size; at += 1 + random_below(6)) {
        memcpy(content, whole.data, whole.size);
        journal *cut = adopt((span){content, at});
        size_t kept = cut ? send_up_to(cut, SIZE_MAX) : 0;
        CHECK(kept >= kept_before && (!cut || cut->incomplete));
        kept_before = kept;
        journal_free(cut);

        content[at] ^= (uint8_t)(1U << random_below(8));
        journal *flipped = adopt((span){content, whole.size});
        CHECK(!flipped || (flipped->damaged && send_up_to(flipped, SIZE_MAX) == kept));
        journal_free(flipped);
    }
    CHECK(kept_before == 3);
}

TEST(spill_folder_stays_within_its_limit) {
    static const uint8_t other[3000];
    write_file(test_path("old.mvdspill.bad"), (span){other, sizeof other});
    begin();
    add_frames(200);
    CHECK(journal_spill(live, test_folder(), 3000, 0) == JOURNAL_AT_LIMIT && !live->file);
    CHECK(journal_spill(live, test_folder(), 9000, 0) == JOURNAL_AT_LIMIT);
    CHECK(spill_folder_size(test_folder()) <= 9000 && spill_folder_size(test_folder()) > 8600);
    CHECK(send_up_to(live, SIZE_MAX) == 201);
    finish();
}

TEST(short_write_loses_nothing) {
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    begin();
    add_frames(500);
    int results[2];
    for (size_t i = 0; i < 2; i++) { /* within the header, then within the entries */
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){i ? 5000 : 20, usual.rlim_max}) == 0);
        results[i] = journal_spill(live, test_folder(), NO_LIMIT, 0);
    }
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(results[0] < 0 && results[1] < 0 && spill_folder_size(test_folder()) < 200);
    CHECK(journal_spill(live, test_folder(), NO_LIMIT, 0) == 0 && ring_used(&queue) == 0);
    CHECK(send_up_to(live, SIZE_MAX) == 501);
    finish();
}
