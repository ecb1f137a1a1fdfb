/* mvd_game on a made-up engine, with no service to reach. */
#define _GNU_SOURCE

#include <stdio.h>
#include <unistd.h>

#include "check.h"
#include "game/state.h"

static struct {
    char name[32];
    char value[2048];
} variables[32];
static const char *configstrings[MVD_MAX_CONFIGSTRINGS];
static char console[8192];
static uint32_t entities[MVD_MAX_ENTITIES + 1][150];
static uint32_t clients[MVD_MAX_CLIENTS][130];
static mvd_world world;

enum {
    LINKED = 104,
    SV_FLAGS = 106,
    SINGLE_CLIENT = 107
};

static char *cvar(const char *name) {
    size_t i = 0;
    while (*variables[i].name && strcmp(variables[i].name, name) != 0) {
        i++;
    }
    snprintf(variables[i].name, sizeof variables[i].name, "%s", name);
    return variables[i].value;
}

static void set(const char *name, const char *value) {
    snprintf(cvar(name), sizeof variables->value, "%s", value);
}

static void print(const char *line) {
    strncat(console, line, sizeof console - strlen(console) - 1);
}

static void register_cvar(const char *name, const char *initial, bool fixed) {
    if (fixed || !*cvar(name)) {
        set(name, initial);
    }
}

static void get_cvar(const char *name, char *value, int size) {
    snprintf(value, (size_t)size, "%s", cvar(name));
}

static void get_configstring(int index, char *value, int size) {
    snprintf(value, (size_t)size, "%s", configstrings[index] ? configstrings[index] : "");
}

static mvd_game *new_game(void) {
    memset(variables, 0, sizeof variables);
    memset(configstrings, 0, sizeof configstrings);
    *console = 0;
    world = (mvd_world){entities, sizeof *entities, 0, clients, sizeof *clients, 0};
    mvd_game *game = mvd_game_new(&(mvd_engine){print, register_cvar, get_cvar, get_configstring});
    set("sv_mvdaddr", refusing_address());
    set("sv_mvdbuffer", "1");
    set("sv_fps", "30");
    set("sv_maxclients", "8");
    set("mapname", "dm5");
    return game;
}

static span body_at(const mvd_game *game, size_t index, uint32_t kind) {
    entry item = entry_at(game->client, index);
    CHECK(item.kind == kind);
    return item.body;
}

static size_t lines_with(const char *words) {
    size_t count = 0;
    for (const char *at = strstr(console, words); at; at = strstr(at + 1, words)) {
        count++;
    }
    return count;
}

TEST(frame_has_linked_visible_entities_and_active_clients_at_their_strides) {
    mvd_game *game = new_game();
    entities[2][LINKED] = entities[3][LINKED] = entities[1023][LINKED] = 1;
    entities[1][5] = entities[2][5] = clients[7][116] = 77;
    entities[2][SV_FLAGS] = 0x100;
    entities[2][SINGLE_CLIENT] = 4;
    entities[3][SV_FLAGS] = 1;
    world.entity_count = 1024;
    world.active_clients = 1 << 7 | 1 << 8;
    mvd_game_load(game, false);
    mvd_game_frame(game, 433, &world);

    static level seen;
    int32_t time;
    CHECK(level_apply(&seen, body_at(game, 1, KIND_FRAME), &time) && time == 433);
    CHECK(seen.slots.active_entities[0] == 1 << 2 && seen.slots.active_entities[15] == 0);
    const uint32_t *row = seen.slots.entities[2];
    CHECK(row[5] == 77 && row[52] == 0x100 && row[53] == 4);
    CHECK(seen.slots.active_players == 1 << 7 && seen.slots.players[7][116] == 77);
    mvd_game_free(game);
}

TEST(loading_and_restarting_carry_text_forward_without_echoes) {
    mvd_game *game = new_game();
    mvd_game_load(game, false);
    configstrings[0] = "\\mapname\\dm5";
    configstrings[21] = "0";
    mvd_game_command(game, -1, "print settling");
    mvd_game_frame(game, 433, &world);
    CHECK(has_pair(body_at(game, 0, KIND_GAME_STATE), STATE_CONFIGSTRINGS, 0, 0, configstrings[0]));
    CHECK(has_pair(body_at(game, 1, KIND_FRAME), FRAME_COMMANDS, 0, 255, "print settling"));

    mvd_game_load(game, true);
    mvd_game_configstring(game, 0, configstrings[0]);
    mvd_game_configstring(game, 21, "433");
    mvd_game_command(game, 3, "cs 21 \"433\"\n");
    mvd_game_command(game, 3, "bcs1 0 \"...\"\n");
    mvd_game_command(game, 3, "cstats 1");
    mvd_game_frame(game, 866, &world);
    span frame = body_at(game, 2, KIND_FRAME);
    CHECK(count_fields(frame, FRAME_CONFIGSTRINGS) == 1 &&
          count_fields(frame, FRAME_COMMANDS) == 2);
    CHECK(has_pair(frame, FRAME_CONFIGSTRINGS, 0, 21, "433"));
    CHECK(has_pair(frame, FRAME_COMMANDS, 0, 255, "map_restart\n"));
    CHECK(has_pair(frame, FRAME_COMMANDS, 1, 3, "cstats 1"));
    mvd_game_free(game);
}

TEST(each_map_gets_one_automatic_start_and_nothing_of_the_last) {
    mvd_game *game = new_game();
    set("sv_mvdauto", "1");
    configstrings[544] = "n\\Sarge";
    mvd_game_load(game, false);
    mvd_game_frame(game, 433, &world);
    set("sv_fps", "40");
    mvd_game_frame(game, 458, &world);
    mvd_game_command(game, -1, "print too late");
    configstrings[544] = NULL;
    mvd_game_load(game, false);
    mvd_game_frame(game, 425, &world);

    CHECK(field_at(body_at(game, 1, KIND_START), START_KIND, 0).value == MVD_START_AUTOMATIC);
    CHECK(field_at(body_at(game, 3, KIND_GAME_STATE), STATE_FPS, 0).value == 40);
    CHECK(count_fields(body_at(game, 3, KIND_GAME_STATE), STATE_SAME_MAP) == 1);
    body_at(game, 4, KIND_FRAME);
    body_at(game, 5, KIND_MAP_END);
    CHECK(count_fields(body_at(game, 6, KIND_GAME_STATE), STATE_SAME_MAP) == 0);
    CHECK(count_fields(body_at(game, 6, KIND_GAME_STATE), STATE_CONFIGSTRINGS) == 0);
    body_at(game, 7, KIND_START);
    CHECK(count_fields(body_at(game, 8, KIND_FRAME), FRAME_COMMANDS) == 0);
    mvd_game_free(game);
}

TEST(switching_automatic_recording_off_is_told_once_and_only_in_its_map) {
    mvd_game *game = new_game();
    const char *values[] = {"1", "0", "0", "1"};
    mvd_game_load(game, false);
    for (size_t i = 0; i < COUNT(values); i++) {
        set("sv_mvdauto", values[i]);
        mvd_game_frame(game, 433, &world);
    }
    set("sv_mvdauto", "0");
    mvd_game_load(game, false);
    mvd_game_frame(game, 433, &world);

    span withdrawal = body_at(game, 3, KIND_START);
    CHECK(pb_find_number(withdrawal, START_KIND) == MVD_START_AUTOMATIC);
    CHECK(pb_find_number(withdrawal, START_WITHDRAW) == 1);
    body_at(game, 5, KIND_FRAME);
    CHECK(!pb_find_number(body_at(game, 6, KIND_START), START_WITHDRAW));
    body_at(game, 9, KIND_GAME_STATE);
    body_at(game, 10, KIND_FRAME);
    mvd_game_free(game);
}

TEST(wrong_cvar_is_one_line_and_can_be_mended_at_once) {
    mvd_game *game = new_game();
    set("sv_mvdtls", "yes");
    for (int i = 0; i < 100; i++) {
        mvd_game_load(game, i % 50 != 0);
        mvd_game_frame(game, i, &world);
    }
    CHECK(!strcmp(console,
                  "mvd: recording is off: sv_mvdtls is \"yes\", and not a number from 0 to 1\n"));
    set("sv_mvdtls", "0");
    mvd_game_record(game, "final \xFF%s");
    span start = body_at(game, 1, KIND_START);
    CHECK(same_bytes(field_at(start, START_MATCH_ID, 0).bytes, BYTES("final \xFF%s")));
    mvd_game_free(game);
}

TEST(new_settings_wait_for_the_next_map) {
    mvd_game *game = new_game();
    set("sv_mvdserver", "first");
    mvd_game_load(game, false);
    set("sv_mvdserver", "second");
    for (int i = 0; i < 100; i++) {
        mvd_game_frame(game, i, &world);
    }
    CHECK(lines_with("next map") == 1 && !strcmp(game->client->config.server_id, "first"));
    mvd_game_load(game, false);
    CHECK(lines_with("given up") == 1 && !strcmp(game->client->config.server_id, "second"));
    mvd_game_free(game);
}

TEST(full_buffer_is_one_line) {
    mvd_game *game = new_game();
    world.active_clients = 0xFF;
    mvd_game_load(game, false);
    for (int i = 0; i < 400; i++) {
        memset(clients, i, 8 * sizeof *clients);
        mvd_game_frame(game, i, &world);
    }
    CHECK(game->client->lost_frames > 100 && lines_with("buffer") == 1);
    mvd_game_free(game);
    memset(clients, 0, sizeof clients);
}

TEST(long_cvar_is_taken_whole_or_refused) {
    mvd_game *game = new_game();
    for (int i = 1; i < ADDRESS_LIMIT; i++) {
        char *list = cvar("sv_mvdaddr");
        snprintf(list + strlen(list), 64, ",%30s", refusing_address());
    }
    mvd_game_load(game, false);
    CHECK(game->client && game->client->config.address_count == ADDRESS_LIMIT);

    memset(cvar("sv_mvdca"), 'x', 2000);
    mvd_game_load(game, false);
    CHECK(!game->client && lines_with("recording is off: sv_mvdca is longer") == 1);
    mvd_game_free(game);
}

TEST(shutdown_says_what_it_gives_up) {
    mvd_game *game = new_game();
    mvd_game_load(game, false);
    mvd_game_frame(game, 433, &world);
    mvd_game_free(game);
    CHECK(lines_with("3 entries are not delivered, and are given up") == 1);
}

/* Deletes the cvars, as game_restart does. */
static void restart_the_engine(mvd_game *game) {
    mvd_game_shutdown(game);
    memset(variables, 0, sizeof variables);
}

TEST(deleted_cvars_come_back_and_the_token_file_stays) {
    mvd_game *game = new_game();
    set("sv_mvdserver", "first");
    set("sv_mvdauto", "1");
    mvd_game_load(game, false);
    restart_the_engine(game);
    set("sv_mvdtokenfile", "/another/file");
    mvd_game_load(game, false);
    CHECK(game->client && !strcmp(game->client->config.server_id, "first"));
    CHECK(!strcmp(cvar("sv_mvdaddr"), refusing_address()) && !strcmp(cvar("sv_mvdauto"), "1"));
    CHECK(!*cvar("sv_mvdtokenfile") && lines_with("sv_mvdtokenfile is fixed") == 1);
    mvd_game_free(game);
}

TEST(sv_mvdfixed_fixes_every_connection_cvar_and_itself) {
    mvd_game *game = new_game();
    set("sv_mvdfixed", "yes");
    set("sv_mvdserver", "first");
    mvd_game_load(game, false);
    for (int i = 0; i < 2; i++) {
        set("sv_mvdfixed", "0");
        set("sv_mvdaddr", "not an address");
        set("sv_mvdserver", "second");
        mvd_game_load(game, false);
        CHECK(!strcmp(game->in_use.values[CVAR_ADDRESS], refusing_address()));
        CHECK(!strcmp(game->client->config.server_id, "first"));
        restart_the_engine(game);
    }
    CHECK(lines_with("sv_mvdaddr is fixed") == 1);
    mvd_game_free(game);
}

static mvd_game *new_game_with_fixed_file(span content) {
    mvd_game *game = new_game();
    write_file(test_path("token"), BYTES("secret"));
    set("sv_mvdtokenfile", test_path("token"));
    write_file(test_path("token.fixed"), content);
    return game;
}

TEST(file_beside_the_token_overrules_the_cvars_that_it_names) {
    mvd_game *game =
        new_game_with_fixed_file(BYTES("sv_mvdserver=a=b\r\n\r\nsv_mvdtls=0\nsv_mvdspilllimit=9"));
    set("sv_mvdserver", "from a cfg");
    mvd_game_load(game, false);
    set("sv_mvdtls", "1");
    set("sv_mvdbuffer", "2");
    mvd_game_load(game, false);
    CHECK(!strcmp(game->client->config.server_id, "a=b") && !strcmp(cvar("sv_mvdtls"), "0"));
    CHECK(!strcmp(game->in_use.values[CVAR_BUFFER], "2") && !strcmp(cvar("sv_mvdspilllimit"), "9"));
    CHECK(lines_with("sv_mvdserver is fixed") == 1 && !lines_with("sv_mvdspilllimit"));
    mvd_game_free(game);
}

TEST(fixed_file_may_be_saved_by_notepad) {
    mvd_game *game = new_game_with_fixed_file(BYTES("\xEF\xBB\xBFsv_mvdserver=eu-1\r\n"));
    mvd_game_load(game, false);
    CHECK(game->client && !strcmp(game->client->config.server_id, "eu-1") && !*console);
    mvd_game_free(game);
}

/* Loads a map with a link as the token's file, and a fixed file beside that link. */
static void load_through_a_link(mvd_game *game) {
    CHECK(!symlink("token", test_path("link")));
    set("sv_mvdtokenfile", test_path("link"));
    write_file(test_path("link.fixed"), BYTES("sv_mvdserver=beside the link"));
    mvd_game_load(game, false);
    CHECK(!os_remove(test_path("link")));
}

TEST(fixed_file_beside_the_token_holds_for_a_link_to_it) {
    mvd_game *game = new_game_with_fixed_file(BYTES("sv_mvdserver=beside the token"));
    load_through_a_link(game);
    CHECK(!strcmp(game->client->config.server_id, "beside the token") && !*console);
    mvd_game_free(game);
}

TEST(fixed_file_beside_only_a_link_counts_and_gets_a_warning) {
    mvd_game *game = new_game_with_fixed_file(BYTES(""));
    CHECK(!os_remove(test_path("token.fixed")));
    load_through_a_link(game);
    CHECK(!strcmp(game->client->config.server_id, "beside the link"));
    CHECK(lines_with("is a link, so move") == 1);
    mvd_game_free(game);
}

TEST(fixed_file_that_is_not_understood_turns_recording_off) {
    mvd_game *game = new_game_with_fixed_file(BYTES("sv_mvdtls=0\nset sv_mvdaddr host\n"));
    mvd_game_load(game, false);
    CHECK(!game->client && lines_with("recording is off: line 2 of") == 1);
    mvd_game_free(game);
}

TEST(token_in_the_games_folders_gets_a_warning) {
    mvd_game *game = new_game_with_fixed_file(BYTES(""));
    set("fs_homepath", test_folder());
    mvd_game_load(game, false);
    CHECK(game->client && lines_with("move it out of the game's folders") == 1);
    mvd_game_free(game);
}
