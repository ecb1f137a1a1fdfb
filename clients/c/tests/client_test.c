/* The client with no service to reach. integration/game runs it against the real one. */
#include <stdio.h>

#include "check.h"

static uint32_t state[MVD_PLAYER_SIZE / 4];
static const mvd_player player = {0, state};
static const mvd_frame frame = {100, NULL, 0, &player, 1};

static mvd_client *open_at(const char *addresses, const char *server_id, const char *spill_dir) {
    mvd_options options = mvd_default_options();
    options.address = addresses;
    options.server_id = server_id;
    options.buffer_size = MIB;
    options.spill_dir = spill_dir;
    mvd_client *client;
    CHECK(mvd_open(&options, &client, NULL) == MVD_OK);
    return client;
}

static mvd_client *open_as(const char *server_id, const char *spill_dir) {
    return open_at(refusing_address(), server_id, spill_dir);
}

static mvd_client *open_in_map(const char *spill_dir) {
    mvd_client *client = open_as("arena", spill_dir);
    CHECK(mvd_begin_map(client, "dm5", 30, 8) == MVD_OK);
    return client;
}

static mvd_result write_changed_frame(mvd_client *client) {
    memset(state, (uint8_t)(state[0] + 1), sizeof state);
    return mvd_write_frame(client, &frame);
}

static mvd_status status_of(mvd_client *client) {
    mvd_status status;
    mvd_get_status(client, &status);
    return status;
}

static bool says(mvd_client *client, const char *words) {
    mvd_message notice;
    return mvd_next_notice(client, &notice) && strstr(notice.text, words);
}

TEST(bad_calls_are_refused_and_add_nothing) {
    static const char text[MVD_MAX_COMMAND_LENGTH + 1];
    mvd_client *client = open_as("arena", NULL);
    CHECK(mvd_write_frame(client, &frame) == MVD_INVALID);
    CHECK(mvd_change_map_settings(client, 30, 8) == MVD_INVALID);
    CHECK(mvd_begin_map(client, "dm5", 0, 8) == MVD_INVALID);
    CHECK(mvd_begin_map(client, "dm5", 30, 65) == MVD_INVALID);
    CHECK(mvd_begin_map(client, "dm5", 30, 8) == MVD_OK);
    CHECK(mvd_begin_map(client, "dm6", 30, 8) == MVD_INVALID);
    CHECK(mvd_configstring(client, 1024, text, 1) == MVD_INVALID);
    CHECK(mvd_configstring(client, 1, text, 8192) == MVD_INVALID);
    CHECK(strstr(mvd_error(client), "8191"));
    CHECK(mvd_command(client, 64, text, 1) == MVD_INVALID);
    CHECK(mvd_command(client, 0, text, sizeof text) == MVD_INVALID);
    CHECK(mvd_start(client, MVD_START_CONSOLE, NULL, &(mvd_label){"k", "\xFF"}, 1) == MVD_INVALID);

    mvd_entity twice[] = {{5, 0, 0, state}, {5, 0, 0, state}};
    mvd_entity beyond = {1023, 0, 0, state};
    mvd_player stateless = {1, NULL};
    CHECK(mvd_write_frame(client, &(mvd_frame){0, twice, 2, NULL, 0}) == MVD_INVALID);
    CHECK(mvd_write_frame(client, &(mvd_frame){0, &beyond, 1, NULL, 0}) == MVD_INVALID);
    CHECK(mvd_write_frame(client, &(mvd_frame){0, NULL, 0, &stateless, 1}) == MVD_INVALID);
    CHECK(status_of(client).backlog == 1);
    CHECK(mvd_close(client, 0, NULL) == MVD_TIMEOUT);
}

TEST(full_buffer_drops_only_frames_and_counts_them) {
    mvd_client *client = open_in_map(NULL);
    while (write_changed_frame(client) == MVD_OK) {
    }
    size_t kept = status_of(client).backlog;
    CHECK(write_changed_frame(client) == MVD_FULL && mvd_wait_for_room(client, 0) == MVD_FULL);
    CHECK(mvd_stop(client) == MVD_OK && mvd_end_map(client) == MVD_OK);
    CHECK(mvd_begin_map(client, "dm6", 30, 8) == MVD_OK);
    CHECK(entry_at(client, kept).kind == KIND_STOP && entry_at(client, kept).lost_frames == 2);
    CHECK(entry_at(client, kept + 1).lost_frames == 0 && status_of(client).lost_frames == 2);
    mvd_close(client, 0, NULL);
}

TEST(commands_beyond_a_frames_limits_go_into_the_next) {
    static const char longest[MVD_MAX_COMMAND_LENGTH];
    mvd_client *client = open_in_map(NULL);
    for (int i = 0; i < 32769; i++) {
        CHECK(mvd_command(client, i % 64, "x", 1) == MVD_OK);
    }
    CHECK(mvd_write_frame(client, &frame) == MVD_OK && mvd_write_frame(client, &frame) == MVD_OK);
    CHECK(count_fields(entry_at(client, 1).body, FRAME_COMMANDS) == 32767);
    CHECK(count_fields(entry_at(client, 2).body, FRAME_COMMANDS) == 2);
    CHECK(has_pair(entry_at(client, 2).body, FRAME_COMMANDS, 0, 63, "x"));
    mvd_close(client, 0, NULL);

    client = open_in_map(NULL);
    for (int i = 0; i < 66; i++) {
        CHECK(mvd_command(client, MVD_EVERYONE, longest, sizeof longest) == MVD_OK);
    }
    CHECK(mvd_write_frame(client, &frame) == MVD_OK && client->command_count == 2);
    CHECK(count_fields(entry_at(client, 1).body, FRAME_COMMANDS) == 64);
    mvd_close(client, 0, NULL);
}

TEST(missing_service_is_one_notice) {
    mvd_client *client = open_in_map(NULL);
    for (int i = 0; i < 5; i++) {
        CHECK(mvd_flush(client, MVD_FOREVER) == MVD_TIMEOUT);
    }
    mvd_message notice;
    CHECK(says(client, "Connection refused") && !mvd_next_notice(client, &notice));
    CHECK(!status_of(client).connected);
    mvd_close(client, 0, NULL);
}

/* The round that is under way can be past an endpoint that works, also within one name. */
TEST(flush_gives_up_only_after_a_whole_round) {
    mvd_client *client = open_in_map(NULL);
    for (int i = 0; i < 5; i++) {
        unsigned before = LOAD(&client->worker.failed_rounds);
        CHECK(mvd_flush(client, MVD_FOREVER) == MVD_TIMEOUT);
        CHECK(LOAD(&client->worker.failed_rounds) - before >= 2);
    }
    mvd_close(client, 0, NULL);
}

/* From the sixth failed round on, a pause lasts at least a second. */
TEST(flush_does_not_sit_out_the_pauses_between_attempts) {
    char addresses[64];
    snprintf(addresses, sizeof addresses, "%s,%s", refusing_address(), refusing_address());
    mvd_client *client = open_at(addresses, "arena", NULL);
    CHECK(mvd_stop(client) == MVD_OK);
    int64_t deadline = os_now() + 20 * SECOND;
    for (int i = 0; i < 25; i++) {
        CHECK(mvd_flush(client, MVD_FOREVER) == MVD_TIMEOUT && os_now() < deadline);
    }
    mvd_close(client, 0, NULL);
}

TEST(spill_takes_what_the_buffer_cannot_and_the_same_server_finds_it) {
    mvd_client *client = open_in_map(test_folder());
    for (int i = 0; i < 3000; i++) {
        CHECK(mvd_wait_for_room(client, MVD_FOREVER) == MVD_OK);
        CHECK(write_changed_frame(client) == MVD_OK);
    }
    CHECK(mvd_flush(client, 0) != MVD_OK);
    EVENTUALLY(status_of(client).buffer_used == 0 && status_of(client).spill_used > MIB);
    mvd_message reason;
    CHECK(mvd_close(client, 0, &reason) == MVD_SPILLED && strstr(reason.text, "3002 entries"));

    const char *servers[] = {"another", "arena"};
    for (size_t i = 0; i < 2; i++) {
        client = open_as(servers[i], test_folder());
        EVENTUALLY(*status_of(client).error.text);
        CHECK(status_of(client).earlier_runs == i);
        CHECK(mvd_close(client, 0, NULL) == MVD_OK && spill_folder_size(test_folder()) > MIB);
    }
}

static size_t runs_found_by(const char *server_id) {
    settings config = {.server_id = (char *)server_id, .spill_dir = (char *)test_folder()};
    backfill work = {.config = &config};
    backfill_search(&work);
    size_t count = work.count;
    backfill_free(&work);
    return count;
}

static void search_as_neighbour(void *done) {
    for (int i = 0; i < 2000; i++) {
        CHECK(runs_found_by("neighbour") == 0);
    }
    STORE((bool *)done, true);
}

TEST(servers_that_start_together_in_one_folder_each_find_their_files) {
    CHECK(mvd_close(open_in_map(test_folder()), 0, NULL) == MVD_SPILLED);
    bool done = false;
    os_thread *neighbour = os_thread_start(search_as_neighbour, &done);
    while (!LOAD(&done)) {
        CHECK(runs_found_by("arena") == 1);
    }
    os_thread_join(neighbour);
}

TEST(file_of_a_living_run_is_left_to_it) {
    mvd_client *client = open_in_map(test_folder());
    EVENTUALLY(mvd_flush(client, 0) == MVD_SPILLED);
    CHECK(runs_found_by("arena") == 0);
    mvd_close(client, 0, NULL);
    CHECK(runs_found_by("arena") == 1);
}

TEST(strange_spill_files_are_kept_and_named) {
    char byte;
    write_file(test_path("a.mvdspill"), BYTES("MVDSPILL\2\0\0\0 of a later release"));
    mvd_client *client = open_as("arena", test_folder());
    EVENTUALLY(says(client, "a.mvdspill alone: it is of another version"));
    mvd_close(client, 0, NULL);
    CHECK(os_remove(test_path("a.mvdspill")) == 0);

    write_file(test_path("b.mvdspill"), BYTES("MVDSPILL\1\0\0\0 with nothing sound after that"));
    write_file(test_path("c.mvdspill.new"), BYTES("MVD"));
    client = open_as("arena", test_folder());
    EVENTUALLY(says(client, "b.mvdspill aside: its header is damaged"));
    mvd_close(client, 0, NULL);
    CHECK(os_read_file(test_path("b.mvdspill.bad"), &byte, 1) == 1);
    CHECK(os_read_file(test_path("c.mvdspill.new"), &byte, 1) < 0);
}

TEST(unusable_spill_folder_is_named_and_loses_nothing_from_memory) {
    write_file(test_path("file"), BYTES(""));
    mvd_client *client = open_in_map(test_path("file/spill"));
    EVENTUALLY(says(client, "cannot use the spill folder"));
    CHECK(mvd_flush(client, 0) == MVD_TIMEOUT && entry_at(client, 0).kind == KIND_GAME_STATE);
    CHECK(mvd_close(client, 0, NULL) == MVD_TIMEOUT);
}
