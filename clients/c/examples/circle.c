/* Records ten seconds of a player who runs in a circle, as a match of the given name.
 *
 *     cc circle.c $(pkg-config --cflags --libs mvd) -lm -o circle
 *     ./circle 127.0.0.1:7960 my-first-match */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <mvd.h>

enum {
    FPS = 20,
    CS_PLAYERS = 544,
    ORIGIN_WORD = 5
};

static mvd_result play(mvd_client *client, const char *match_id) {
    const char *runner = "n\\Runner\\t\\0";
    const mvd_label label = {"source", "example"};
    mvd_result result = mvd_configstring(client, CS_PLAYERS, runner, strlen(runner));
    result = result ? result : mvd_begin_map(client, "circle", FPS, 8);
    result = result ? result : mvd_start(client, MVD_START_EXACT, match_id, &label, 1);

    float state[MVD_PLAYER_SIZE / 4] = {0}; /* an engine passes its playerState_t */
    mvd_player player = {.slot = 0, .state = state};
    for (int i = 0; i < 10 * FPS && !result; i++) {
        state[ORIGIN_WORD] = 200 * cosf((float)i / FPS);
        state[ORIGIN_WORD + 1] = 200 * sinf((float)i / FPS);
        mvd_frame frame = {.server_time = i * 1000 / FPS, .players = &player, .player_count = 1};
        result = mvd_write_frame(client, &frame);
    }
    return result ? result : mvd_stop(client);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: circle ADDRESS MATCH\n");
        return 2;
    }
    mvd_options options = mvd_default_options();
    options.address = argv[1];
    options.server_id = "circle";

    mvd_client *client;
    mvd_message reason;
    if (mvd_open(&options, &client, &reason) != MVD_OK) {
        fprintf(stderr, "%s\n", reason.text);
        return 1;
    }
    if (play(client, argv[2]) != MVD_OK) {
        fprintf(stderr, "%s\n", mvd_error(client));
        mvd_close(client, 0, NULL);
        return 1;
    }
    if (mvd_close(client, 30000, &reason) != MVD_OK) {
        fprintf(stderr, "%s\n", reason.text);
        return 1;
    }
    printf("recorded %s\n", argv[2]);
    return 0;
}
