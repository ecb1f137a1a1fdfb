/* The core that the tap and the engine glue share. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "cvars.h"

/* Offsets in sharedEntity_t. */
enum {
    LINKED_AT = 416,
    SV_FLAGS_AT = 424,
    SINGLE_CLIENT_AT = 428,
    SHARED_ENTITY_SIZE = 432
};

#define SVF_NOCLIENT 1U
#define UNLOAD_WAIT_MS 1000
#define GOODBYE_WAIT_MS 100

struct mvd_game {
    mvd_engine engine;
    mvd_client *client;    /* NULL while the cvars are wrong */
    cvars in_use;          /* what the client, or the failure to open one, came from */
    cvars noticed;         /* the latest reading */
    mvd_message complaint; /* the last one printed */
    bool loaded;
    bool announced; /* the client has begun the map */
    bool automatic; /* the log has an automatic start for this map, not withdrawn */
    bool losing;    /* frames were dropped, and the buffer has not recovered yet */
    bool renewed;   /* a failed log has been replaced since the last load or restart */
    int fps;
    int max_clients;
    int frames_to_check; /* until the connection cvars are read again */
    mvd_entity entities[MVD_MAX_ENTITIES];
    mvd_player players[MVD_MAX_CLIENTS];
};

static void PRINTF_LIKE(2) say(const mvd_game *game, const char *format, ...) {
    mvd_message message;
    va_list arguments;
    va_start(arguments, format);
    message_set_list(&message, format, arguments);
    va_end(arguments);
    char line[sizeof message.text + sizeof "mvd: \n"];
    snprintf(line, sizeof line, "mvd: %s\n", message.text);
    game->engine.print(line);
}

/* Prints a failure, unless it is the one printed last or the client has posted it itself. */
static bool check(mvd_game *game, mvd_result result) {
    if (result != MVD_OK && result != MVD_FAILED &&
        strcmp(mvd_error(game->client), game->complaint.text) != 0) {
        message_set(&game->complaint, "%s", mvd_error(game->client));
        say(game, "%s", game->complaint.text);
    }
    return result == MVD_OK;
}

static void print_notices(mvd_game *game) {
    for (mvd_message notice; game->client && mvd_next_notice(game->client, &notice);) {
        say(game, "%s", notice.text);
    }
}

/* ---- The client ---- */

const mvd_client *game_client(const mvd_game *game) {
    return game->client;
}

static void open_client(mvd_game *game) {
    mvd_message reason;
    game->in_use = game->noticed;
    game->client = cvars_open_client(&game->engine, &game->in_use, &reason);
    if (game->client) {
        *game->complaint.text = 0;
        game->losing = false;
    } else if (strcmp(reason.text, game->complaint.text) != 0) {
        game->complaint = reason;
        say(game, "recording is off: %s", reason.text);
    }
}

static void close_client(mvd_game *game) {
    if (!game->client) {
        return;
    }
    mvd_status status;
    mvd_message reason;
    print_notices(game);
    mvd_get_status(game->client, &status);
    int wait = status.connected && !status.backlog ? GOODBYE_WAIT_MS : 0;
    if (mvd_close(game->client, wait, &reason) == MVD_TIMEOUT) {
        say(game, "%s, and are given up", reason.text);
    }
    game->client = NULL;
}

/* A working client is never replaced in the middle of a map, which would cut its match. */
static void check_cvars(mvd_game *game) {
    cvars now;
    cvars_read(&game->engine, &now);
    if (!memcmp(&now, &game->noticed, sizeof now)) {
        return;
    }
    game->noticed = now;
    if (!game->client) {
        open_client(game);
    } else if (memcmp(&now, &game->in_use, sizeof now) != 0) {
        say(game, "the new settings take effect when the next map loads");
    }
}

/* Replaces a log that has failed for good with a new run, since the next map may never come. It
 * does so once until the next load or restart, as the new run may be refused too. The background
 * thread has ended by then, so closing does not wait. */
static void renew_failed_client(mvd_game *game) {
    if (game->client && !game->renewed && LOAD(&game->client->worker.ended)) {
        close_client(game);
        open_client(game);
        game->renewed = true;
        game->announced = game->automatic = false;
        say(game, "a new run begins; a match that the console started must be started again");
    }
}

/* ---- Maps ---- */

static void announce_map(mvd_game *game) {
    char value[MVD_MAX_CONFIGSTRING_LENGTH + 1];
    for (int i = 0; i < MVD_MAX_CONFIGSTRINGS; i++) {
        game->engine.get_configstring(i, value, sizeof value);
        if (*value) {
            check(game, mvd_configstring(game->client, i, value, strlen(value)));
        }
    }
    game->engine.get_cvar("mapname", value, CVAR_SIZE);
    game->announced = check(game, mvd_begin_map(game->client, value, game->fps, game->max_clients));
}

/* Brings the log up to date with the map and its cvars, and reports whether frames can follow. */
static bool prepare(mvd_game *game) {
    if (!game->client) {
        return false;
    }
    int fps = cvars_number(&game->engine, "sv_fps");
    bool changed = fps != game->fps;
    game->fps = fps;
    if (!game->announced) {
        /* The engine loads the map anew for another sv_maxclients. */
        game->max_clients = cvars_number(&game->engine, "sv_maxclients");
        announce_map(game);
    } else if (changed) {
        check(game, mvd_change_map_settings(game->client, fps, game->max_clients));
    }
    bool automatic = game->announced && cvars_number(&game->engine, "sv_mvdauto");
    if (automatic && !game->automatic) {
        check(game, mvd_start(game->client, MVD_START_AUTOMATIC, NULL, NULL, 0));
    } else if (!automatic && game->automatic) {
        check(game, mvd_withdraw_automatic(game->client));
    }
    game->automatic = automatic;
    return game->announced;
}

static void end_map(mvd_game *game) {
    if (game->client) {
        check(game, mvd_end_map(game->client));
    }
    game->announced = game->automatic = false;
}

mvd_game *mvd_game_new(const mvd_engine *engine) {
    mvd_game *game = calloc(1, sizeof *game);
    if (game) {
        game->engine = *engine;
        cvars_register(engine);
    }
    return game;
}

void mvd_game_load(mvd_game *game, bool restart) {
    if (!game) {
        return;
    }
    game->renewed = false;
    if (restart && game->loaded) {
        mvd_game_command(game, -1, "map_restart\n");
        return;
    }
    bool flushed = !game->loaded; /* by mvd_game_unload */
    end_map(game);
    game->loaded = true;
    cvars_read(&game->engine, &game->noticed);
    if (game->client && (memcmp(&game->noticed, &game->in_use, sizeof game->in_use) != 0 ||
                         client_health(game->client) != MVD_OK)) {
        if (!flushed) {
            mvd_flush(game->client, UNLOAD_WAIT_MS);
        }
        close_client(game);
    }
    if (!game->client) {
        open_client(game);
    }
}

void mvd_game_unload(mvd_game *game) {
    if (!game || !game->loaded) {
        return;
    }
    end_map(game);
    game->loaded = false;
    if (game->client) {
        mvd_result result = mvd_flush(game->client, UNLOAD_WAIT_MS);
        print_notices(game);
        if (result == MVD_SPILLED) {
            say(game, "%s", mvd_error(game->client));
        }
    }
}

void mvd_game_free(mvd_game *game) {
    if (game) {
        mvd_game_unload(game);
        close_client(game);
        free(game);
    }
}

/* ---- Frames ---- */

static uint32_t word_at(const uint8_t *entity, size_t offset) {
    uint32_t word;
    memcpy(&word, entity + offset, sizeof word);
    return word;
}

static size_t list_entities(mvd_game *game, const mvd_world *world) {
    size_t count = 0;
    if (!world->entities || world->entity_stride < SHARED_ENTITY_SIZE) {
        return 0;
    }
    for (int slot = 0; slot < world->entity_count && slot < MVD_MAX_ENTITIES; slot++) {
        const uint8_t *state =
            (const uint8_t *)world->entities + (size_t)slot * world->entity_stride;
        uint32_t flags = word_at(state, SV_FLAGS_AT);
        game->entities[count] =
            (mvd_entity){slot, flags, (int32_t)word_at(state, SINGLE_CLIENT_AT), state};
        count += word_at(state, LINKED_AT) && !(flags & SVF_NOCLIENT);
    }
    return count;
}

static size_t list_players(mvd_game *game, const mvd_world *world) {
    size_t count = 0;
    if (!world->clients || world->client_stride < MVD_PLAYER_SIZE) {
        return 0;
    }
    for (int slot = 0; slot < game->max_clients; slot++) {
        if (world->active_clients >> slot & 1) {
            const uint8_t *clients = world->clients;
            game->players[count++] =
                (mvd_player){slot, clients + (size_t)slot * world->client_stride};
        }
    }
    return count;
}

static void write_frame(mvd_game *game, int32_t server_time, const mvd_world *world) {
    mvd_frame frame = {server_time, game->entities, list_entities(game, world), game->players,
                       list_players(game, world)};
    mvd_result result = mvd_write_frame(game->client, &frame);
    const ring *queue = &game->client->ring;
    game->losing |= result == MVD_FULL;
    if (check(game, result) && game->losing && ring_used(queue) < ring_high_mark(queue)) {
        say(game, "the buffer has room again; %" PRIu64 " frames were lost in this run",
            game->client->lost_frames);
        *game->complaint.text = 0;
        game->losing = false;
    }
}

void mvd_game_frame(mvd_game *game, int32_t server_time, const mvd_world *world) {
    if (!game || !game->loaded) {
        return;
    }
    if (--game->frames_to_check < 0) {
        game->frames_to_check = 32;
        check_cvars(game);
    }
    renew_failed_client(game);
    if (prepare(game)) {
        write_frame(game, server_time, world);
    }
    print_notices(game);
}

void mvd_game_configstring(mvd_game *game, int index, const char *value) {
    if (!game || !game->announced || index < 0 || index >= MVD_MAX_CONFIGSTRINGS) {
        return;
    }
    span now = span_of(value);
    span before = level_configstring(&game->client->level, (size_t)index);
    if (now.size != before.size || (now.size && memcmp(now.data, before.data, now.size) != 0)) {
        check(game, mvd_configstring(game->client, index, value, now.size));
    }
}

/* The engine tells each client of each configstring, which the frame already has. */
static bool is_configstring_echo(const char *text) {
    return !strncmp(text, "cs ", 3) ||
           (!strncmp(text, "bcs", 3) && text[3] >= '0' && text[3] <= '2' && text[4] == ' ');
}

void mvd_game_command(mvd_game *game, int client, const char *text) {
    if (!game || !game->client || !game->loaded || !text || client < -1 ||
        client >= MVD_MAX_CLIENTS || (client >= 0 && is_configstring_echo(text))) {
        return;
    }
    check(game, mvd_command(game->client, client < 0 ? MVD_EVERYONE : client, text, strlen(text)));
}

/* ---- Console commands ---- */

/* Reports whether there is a log for a command to act on, and says so if not. */
static bool is_ready(mvd_game *game) {
    if (!game) {
        return false;
    }
    if (!game->loaded) {
        say(game, "no map is running");
        return false;
    }
    check_cvars(game);
    bool ready = prepare(game);
    print_notices(game);
    if (game->client && client_health(game->client) != MVD_OK) {
        say(game, "recording is off until the next map or restart: %s", mvd_error(game->client));
        return false;
    }
    if (!ready) {
        say(game, "recording is off: %s", game->complaint.text);
    }
    return ready;
}

/* The service itself answers a start or a stop, but only once it can be reached. */
static void report(mvd_game *game, mvd_result result) {
    mvd_status status;
    mvd_get_status(game->client, &status);
    if (result != MVD_OK) {
        say(game, "%s", mvd_error(game->client));
    } else if (*status.error.text) {
        say(game, "noted; it counts from now, once the service takes the stream again");
    }
}

void mvd_game_record(mvd_game *game, const char *name) {
    if (is_ready(game)) {
        report(game, mvd_start(game->client, MVD_START_CONSOLE, name, NULL, 0));
    }
}

void mvd_game_stop(mvd_game *game) {
    if (is_ready(game)) {
        report(game, mvd_stop(game->client));
    }
}

void mvd_game_status(mvd_game *game) {
    if (!is_ready(game)) {
        return;
    }
    mvd_status status;
    mvd_get_status(game->client, &status);
    if (status.connected) {
        say(game, "connection: %s as %s", status.address.text, game->client->config.server_id);
        say(game, "match: %s", *status.match_id.text ? status.match_id.text : "none");
    } else {
        say(game, "connection: none (%s)", *status.error.text ? status.error.text : "connecting");
        say(game, "match: unknown without a connection");
    }
    say(game, "backlog: %zu entries, %zu KiB in memory, %" PRIu64 " KiB spilled, %zu earlier runs",
        status.backlog, status.buffer_used >> 10, status.spill_used >> 10, status.earlier_runs);
    say(game, "frames lost: %" PRIu64, status.lost_frames);
}
