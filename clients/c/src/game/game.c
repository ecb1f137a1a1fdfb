/* Follows an engine's maps, frames, configstrings and commands, for the tap and the glue alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "game/fixed.h"
#include "game/run.h"

/* Offsets in sharedEntity_t. */
enum {
    LINKED_AT = 416,
    SV_FLAGS_AT = 424,
    SINGLE_CLIENT_AT = 428,
    SHARED_ENTITY_SIZE = 432
};

#define SVF_NOCLIENT 1U
#define UNLOAD_WAIT_MS 1000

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
    run_end_map(game);
    game->loaded = true;
    fixed_restore_cvars(game);
    if (game->client && (run_has_new_cvars(game) || client_has_failed(game->client))) {
        if (!flushed) {
            mvd_flush(game->client, UNLOAD_WAIT_MS);
        }
        run_close(game);
    }
    if (!game->client) {
        run_open(game);
    }
}

void mvd_game_unload(mvd_game *game) {
    if (!game || !game->loaded) {
        return;
    }
    run_end_map(game);
    game->loaded = false;
    fixed_read_cvars(game); /* game_restart is about to delete them */
    if (game->client) {
        mvd_result result = mvd_flush(game->client, UNLOAD_WAIT_MS);
        game_print_notices(game);
        if (result == MVD_SPILLED) {
            game_print(game, "%s", mvd_error(game->client));
        }
    }
}

void mvd_game_shutdown(mvd_game *game) {
    if (game) {
        mvd_game_unload(game);
        run_close(game);
    }
}

void mvd_game_free(mvd_game *game) {
    mvd_game_shutdown(game);
    free(game);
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
    game->dropping |= result == MVD_FULL;
    if (game_check(game, result) && game->dropping && client_has_room(game->client)) {
        mvd_status status;
        mvd_get_status(game->client, &status);
        game_print(game, "the buffer has room again; %" PRIu64 " frames were lost in this run",
                   status.lost_frames);
        *game->last_error.text = 0;
        game->dropping = false;
    }
}

void mvd_game_frame(mvd_game *game, int32_t server_time, const mvd_world *world) {
    if (!game || !game->loaded) {
        return;
    }
    if (--game->frames_to_check < 0) {
        game->frames_to_check = 32;
        run_check_cvars(game);
    }
    run_renew_if_failed(game);
    if (run_prepare_map(game)) {
        write_frame(game, server_time, world);
    }
    game_print_notices(game);
}

void mvd_game_configstring(mvd_game *game, int index, const char *value) {
    if (!game || !game->map_begun || index < 0 || index >= MVD_MAX_CONFIGSTRINGS) {
        return;
    }
    span now = span_of(value);
    span before = client_configstring(game->client, index);
    if (now.size != before.size || (now.size && memcmp(now.data, before.data, now.size) != 0)) {
        game_check(game, mvd_configstring(game->client, index, value, now.size));
    }
}

/* The engine repeats each configstring to each client as a command. The frame has it already. */
static bool is_configstring_echo(const char *text) {
    return !strncmp(text, "cs ", 3) ||
           (!strncmp(text, "bcs", 3) && text[3] >= '0' && text[3] <= '2' && text[4] == ' ');
}

void mvd_game_command(mvd_game *game, int client, const char *text) {
    if (!game || !game->client || !game->loaded || !text || client < -1 ||
        client >= MVD_MAX_CLIENTS || (client >= 0 && is_configstring_echo(text))) {
        return;
    }
    game_check(game,
               mvd_command(game->client, client < 0 ? MVD_EVERYONE : client, text, strlen(text)));
}
