#include "game/state.h"

#include <stdio.h>
#include <string.h>

void game_print(const mvd_game *game, const char *format, ...) {
    mvd_message message;
    va_list arguments;
    va_start(arguments, format);
    message_set_list(&message, format, arguments);
    va_end(arguments);
    char line[sizeof message.text + sizeof "mvd: \n"];
    snprintf(line, sizeof line, "mvd: %s\n", message.text);
    game->engine.print(line);
}

bool game_check(mvd_game *game, mvd_result result) {
    if (result != MVD_OK && result != MVD_FAILED &&
        strcmp(mvd_error(game->client), game->last_error.text) != 0) {
        message_set(&game->last_error, "%s", mvd_error(game->client));
        game_print(game, "%s", game->last_error.text);
    }
    return result == MVD_OK;
}

void game_print_notices(mvd_game *game) {
    for (mvd_message notice; game->client && mvd_next_notice(game->client, &notice);) {
        game_print(game, "%s", notice.text);
    }
}
