/* The console commands sv_mvdrecord, sv_mvdstop and sv_mvdstatus. */
#include <inttypes.h>

#include "client/client.h"
#include "game/run.h"

/* Reports whether there is a log for a command to act on, and says so if not. */
static bool is_ready(mvd_game *game) {
    if (!game) {
        return false;
    }
    if (!game->loaded) {
        game_print(game, "no map is running");
        return false;
    }
    run_check_cvars(game);
    bool ready = run_prepare_map(game);
    game_print_notices(game);
    if (game->client && client_has_failed(game->client)) {
        game_print(game, "recording is off until the next map or restart: %s",
                   mvd_error(game->client));
        return false;
    }
    if (!ready) {
        game_print(game, "recording is off: %s", game->last_error.text);
    }
    return ready;
}

/* Prints the outcome of a start or a stop. With a connection, the service prints its own. */
static void report(mvd_game *game, mvd_result result) {
    mvd_status status;
    mvd_get_status(game->client, &status);
    if (result != MVD_OK) {
        game_print(game, "%s", mvd_error(game->client));
    } else if (*status.error.text) {
        game_print(game, "noted; it counts from now, once the service takes the stream again");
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
        game_print(game, "connection: %s as %s", status.address.text,
                   client_server_id(game->client));
        game_print(game, "match: %s", *status.match_id.text ? status.match_id.text : "none");
    } else {
        game_print(game, "connection: none (%s)",
                   *status.error.text ? status.error.text : "connecting");
        game_print(game, "match: unknown without a connection");
    }
    game_print(
        game, "backlog: %zu entries, %zu KiB in memory, %" PRIu64 " KiB spilled, %zu earlier runs",
        status.backlog, status.buffer_used >> 10, status.spill_used >> 10, status.earlier_runs);
    game_print(game, "frames lost: %" PRIu64, status.lost_frames);
}
