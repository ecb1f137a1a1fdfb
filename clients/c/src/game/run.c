#include "game/run.h"

#include <string.h>

#include "client/client.h"
#include "game/fixed.h"

#define GOODBYE_WAIT_MS 100

void run_open(mvd_game *game) {
    mvd_message reason = game->fixed_fault;
    game->in_use = game->latest;
    game->client = *reason.text ? NULL : cvars_open_client(&game->engine, &game->in_use, &reason);
    if (game->client) {
        *game->last_error.text = 0;
        game->dropping = false;
    } else if (strcmp(reason.text, game->last_error.text) != 0) {
        game->last_error = reason;
        game_print(game, "recording is off: %s", reason.text);
    }
}

void run_close(mvd_game *game) {
    if (!game->client) {
        return;
    }
    mvd_status status;
    mvd_message reason;
    game_print_notices(game);
    mvd_get_status(game->client, &status);
    int wait = status.connected && !status.backlog ? GOODBYE_WAIT_MS : 0;
    if (mvd_close(game->client, wait, &reason) == MVD_TIMEOUT) {
        game_print(game, "%s, and are given up", reason.text);
    }
    game->client = NULL;
    game->map_begun = game->automatic = false;
}

bool run_has_new_cvars(const mvd_game *game) {
    return memcmp(&game->latest, &game->in_use, sizeof game->in_use) != 0;
}

void run_check_cvars(mvd_game *game) {
    cvars before = game->latest;
    fixed_read_cvars(game);
    if (!memcmp(&before, &game->latest, sizeof before)) {
        return;
    }
    if (!game->client) {
        run_open(game);
    } else if (run_has_new_cvars(game) && !client_has_failed(game->client)) {
        game_print(game, "the new settings take effect when the next map loads");
    }
}

void run_renew_if_failed(mvd_game *game) {
    if (game->client && client_has_ended(game->client) &&
        (!game->renewed || run_has_new_cvars(game))) {
        run_close(game);
        run_open(game);
        game->renewed = true;
        game_print(game,
                   "a new run begins; a match that the console started must be started again");
    }
}

static void begin_map(mvd_game *game) {
    char value[MVD_MAX_CONFIGSTRING_LENGTH + 1];
    for (int i = 0; i < MVD_MAX_CONFIGSTRINGS; i++) {
        game->engine.get_configstring(i, value, sizeof value);
        if (*value) {
            game_check(game, mvd_configstring(game->client, i, value, strlen(value)));
        }
    }
    game->engine.get_cvar("mapname", value, CVAR_SIZE);
    game->map_begun =
        game_check(game, mvd_begin_map(game->client, value, game->fps, game->max_clients));
}

bool run_prepare_map(mvd_game *game) {
    if (!game->client) {
        return false;
    }
    int fps = cvars_number(&game->engine, "sv_fps");
    bool changed = fps != game->fps;
    game->fps = fps;
    if (!game->map_begun) {
        /* The engine loads the map anew for another sv_maxclients. */
        game->max_clients = cvars_number(&game->engine, "sv_maxclients");
        begin_map(game);
    } else if (changed) {
        game_check(game, mvd_change_map_settings(game->client, fps, game->max_clients));
    }
    bool automatic = game->map_begun && cvars_number(&game->engine, "sv_mvdauto");
    if (automatic && !game->automatic) {
        game_check(game, mvd_start(game->client, MVD_START_AUTOMATIC, NULL, NULL, 0));
    } else if (!automatic && game->automatic) {
        game_check(game, mvd_withdraw_automatic(game->client));
    }
    game->automatic = automatic;
    return game->map_begun;
}

void run_end_map(mvd_game *game) {
    if (game->client) {
        game_check(game, mvd_end_map(game->client));
    }
    game->map_begun = game->automatic = false;
}
